-- The numbers and strings that messages and replays are made of. A reader raises a bare text for what is malformed.
local byte, char, ult, unpack = string.byte, string.char, math.ult, string.unpack

local CUT_SHORT <const> = "it is cut short"
local TOO_LARGE <const> = "a number is too large"

---@class skyloom.ByteReader
---@field source string
---@field at integer the next byte
local Reader = {}
Reader.__index = Reader

---@return integer count of the bytes that are unread
function Reader:remaining()
  return #self.source - self.at + 1
end

---@return integer
function Reader:byte()
  local value = byte(self.source, self.at) or error(CUT_SHORT, 0)
  self.at = self.at + 1
  return value
end

---@param count integer unsigned
---@return string
function Reader:take(count)
  if ult(self:remaining(), count) then error(CUT_SHORT, 0) end
  self.at = self.at + count
  return self.source:sub(self.at - count, self.at - 1)
end

---@return integer bits all 64, so it may be negative
function Reader:number()
  local number = 0
  for shift = 0, 63, 7 do
    local part = self:byte()
    if shift == 63 and part > 1 then break end
    number = number | (part & 0x7f) << shift
    if part < 0x80 then return number end
  end
  error(TOO_LARGE, 0)
end

---@return integer number of up to 32 bits
function Reader:count()
  local number = self:number()
  if number >> 32 ~= 0 then error(TOO_LARGE, 0) end
  return number
end

---@return integer
function Reader:signed()
  local zigzag = self:number()
  return zigzag >> 1 ~ -(zigzag & 1)
end

---@return integer
function Reader:word()
  return (unpack("<i8", self:take(8)))
end

---@return string
function Reader:sized()
  return self:take(self:number())
end

---@return string
function Reader:text()
  local text = self:sized()
  if not utf8.len(text) then error("a text is not UTF-8", 0) end
  return text
end

local bytes = { CUT_SHORT = CUT_SHORT }

---@param source string
---@param at? integer
---@return skyloom.ByteReader
function bytes.reader(source, at)
  return setmetatable({ source = source, at = at or 1 }, Reader)
end

---@param number integer unsigned
---@return string
function bytes.number(number)
  if number >> 7 == 0 then return char(number) end
  return char(number & 0x7f | 0x80) .. bytes.number(number >> 7)
end

---@param number integer
---@return string
function bytes.signed(number)
  return bytes.number(number << 1 ~ -(number >> 63))
end

---@param word integer
---@return string
function bytes.word(word)
  return string.pack("<i8", word)
end

---@param content string
---@return string
function bytes.sized(content)
  return bytes.number(#content) .. content
end

return bytes
