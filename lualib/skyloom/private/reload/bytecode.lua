-- Reads what `string.dump` gives, for the facts about a file's functions that the debug library does not tell.

---@class skyloom.Prototype
---@field line integer where it is defined
---@field code string four bytes for each instruction
---@field constants table<integer, string> the strings among them, from 0
---@field upvalues { name: string, is_local: boolean, index: integer }[] each is a register or an upvalue of the parent
---@field locals { name: string, first: integer, after: integer }[] with the instructions of their scopes, from 0
---@field nested skyloom.Prototype[]

local HEADER_BYTES <const> = 32
local NUMBER_TAGS <const> = { [3] = true, [19] = true }
local STRING_TAGS <const> = { [4] = true, [20] = true }

---@param chunk function
---@return skyloom.Prototype
return function(chunk)
  local dump, at = string.dump(chunk), HEADER_BYTES + 1

  local function byte()
    at = at + 1
    return dump:byte(at - 1)
  end

  local function integer()
    local value = 0
    repeat
      local part = dump:byte(at)
      value, at = value << 7 | part & 0x7f, at + 1
    until part >= 0x80
    return value
  end

  local function bytes(count)
    at = at + count
    return dump:sub(at - count, at - 1)
  end

  local function text()
    return bytes(math.max(integer() - 1, 0))
  end

  local function prototype()
    text()
    local read = { line = integer(), constants = {}, upvalues = {}, locals = {}, nested = {} }
    integer()
    at = at + 3
    read.code = bytes(4 * integer())
    for index = 0, integer() - 1 do
      local tag = byte()
      if STRING_TAGS[tag] then read.constants[index] = text() elseif NUMBER_TAGS[tag] then at = at + 8 end
    end
    for index = 1, integer() do
      read.upvalues[index] = { is_local = byte() == 1, index = byte() }
      at = at + 1
    end
    for index = 1, integer() do read.nested[index] = prototype() end
    bytes(integer())
    for _ = 1, 2 * integer() do integer() end
    for index = 1, integer() do read.locals[index] = { name = text(), first = integer(), after = integer() } end
    for index = 1, integer() do read.upvalues[index].name = text() end
    if read.upvalues[1] and read.upvalues[1].name == "" then
      error("it is stripped bytecode, which has no names to go by", 0)
    end
    return read
  end

  return prototype()
end
