-- The checksummed blocks of a replay file.
local byte = string.byte

local HEAD_BYTES <const> = 11

local REMAINDERS <const> = {}
for index = 0, 255 do
  local remainder = index
  for _ = 1, 8 do remainder = remainder >> 1 ~ 0xEDB88320 * (remainder & 1) end
  REMAINDERS[index] = remainder
end

---@param content string
---@return integer
local function crc32(content)
  local sum = 0xFFFFFFFF
  for at = 1, #content do sum = REMAINDERS[(sum ~ byte(content, at)) & 0xFF] ~ sum >> 8 end
  return sum ~ 0xFFFFFFFF
end

local blocks = {}

---@param from skyloom.ByteReader
---@return integer? kind nil at the end of the file
---@return string body
---@return boolean is_whole if not, the file ends within it, and the body is unchecked
function blocks.read(from)
  -- After a power cut a file system may show zeros in place of what it had not yet written.
  if from:remaining() < HEAD_BYTES or not from.source:find("[^\0]", from.at) then return nil, "", false end
  local head = from:take(HEAD_BYTES)
  local kind, size, sum, head_sum = string.unpack("<BI4I4I2", head)
  if crc32(head:sub(1, -3)) & 0xFFFF ~= head_sum then error("a block's head does not match its checksum", 0) end
  if size > from:remaining() then return kind, from:take(from:remaining()), false end
  local body = from:take(size)
  if crc32(body) ~= sum then error("a block does not match its checksum", 0) end
  return kind, body, true
end

return blocks
