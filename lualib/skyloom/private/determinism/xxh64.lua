-- XXH64 with seed 0. Integers wrap, and `>>` fills with zeros, so they serve as unsigned.
local unpack, byte = string.unpack, string.byte

local PRIME_1 <const> = 0x9E3779B185EBCA87
local PRIME_2 <const> = 0xC2B2AE3D27D4EB4F
local PRIME_3 <const> = 0x165667B19E3779F9
local PRIME_4 <const> = 0x85EBCA77C2B2AE63
local PRIME_5 <const> = 0x27D4EB2F165667C5

---@param word integer
---@param bits integer
---@return integer
local function rotate(word, bits)
  return word << bits | word >> 64 - bits
end

---@param word integer
---@return integer
local function scramble(word)
  return rotate(word * PRIME_2, 31) * PRIME_1
end

---Takes in every whole 32 bytes. The rotations are written out, since this loop is nearly all of the time.
---@param bytes string
---@return integer
local function hash_stripes(bytes)
  local a, b, c, d = PRIME_1 + PRIME_2, PRIME_2, 0, -PRIME_1
  for at = 1, #bytes - 31, 32 do
    local word_a, word_b, word_c, word_d = unpack("<i8i8i8i8", bytes, at)
    a, b, c, d = a + word_a * PRIME_2, b + word_b * PRIME_2, c + word_c * PRIME_2, d + word_d * PRIME_2
    a = (a << 31 | a >> 33) * PRIME_1
    b = (b << 31 | b >> 33) * PRIME_1
    c = (c << 31 | c >> 33) * PRIME_1
    d = (d << 31 | d >> 33) * PRIME_1
  end
  local hash = rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18)
  for _, lane in ipairs { a, b, c, d } do hash = (hash ~ scramble(lane)) * PRIME_1 + PRIME_4 end
  return hash
end

---@param bytes string
---@return integer
return function(bytes)
  local size = #bytes
  local hash = (size >= 32 and hash_stripes(bytes) or PRIME_5) + size
  for at = (size & ~31) + 1, size - 7, 8 do
    hash = rotate(hash ~ scramble((unpack("<i8", bytes, at))), 27) * PRIME_1 + PRIME_4
  end
  if size & 4 ~= 0 then
    hash = rotate(hash ~ unpack("<I4", bytes, (size & ~7) + 1) * PRIME_1, 23) * PRIME_2 + PRIME_3
  end
  for at = (size & ~3) + 1, size do hash = rotate(hash ~ byte(bytes, at) * PRIME_5, 11) * PRIME_1 end
  hash = (hash ~ hash >> 33) * PRIME_2
  hash = (hash ~ hash >> 29) * PRIME_3
  return hash ~ hash >> 32
end
