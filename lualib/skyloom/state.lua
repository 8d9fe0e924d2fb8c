-- Encodes, hashes, copies and compares the state of a simulation. Plain Lua 5.4; nothing here blocks.
local encoding = require "skyloom.private.determinism.encoding"
local keys = require "skyloom.private.determinism.keys"
local xxh64 = require "skyloom.private.determinism.xxh64"

local getmetatable, math_type, next, type = getmetatable, math.type, next, type

local MAX_DEPTH <const> = encoding.MAX_DEPTH
local MAX_DIFFERENCES <const> = 32
local IS_PLAIN <const> = { integer = true, string = true, boolean = true }

local state = {}

---@param bytes any
local function check_bytes(bytes)
  if type(bytes) ~= "string" then error("an encoded state is a string, not " .. keys.kind(bytes), 3) end
end

---Equal values give equal bytes, however they were built. Raises, with the path, for what a state cannot hold.
---@param value any
---@return string
function state.encode(value)
  return encoding.encode(value)
end

---Raises for any bytes that `encode` would not have given.
---@param bytes string
---@return any
function state.decode(bytes)
  check_bytes(bytes)
  return encoding.decode(bytes)
end

---XXH64 of the encoding. It finds accidents, and is no defence against forgery.
---@param value any
---@return integer hash all 64 bits, so it may be negative
function state.hash(value)
  return xxh64(encoding.encode(value))
end

---@param bytes string
---@return integer hash
function state.hash_encoded(bytes)
  check_bytes(bytes)
  return xxh64(bytes)
end

---A deep copy. Raises as `encode` does, but has no limits on size.
---@generic T
---@param root T
---@return T
function state.copy(root)
  local seen = {}
  local function copy(value, depth)
    if type(value) ~= "table" or seen[value] or depth > MAX_DEPTH or getmetatable(value) ~= nil then
      encoding.refuse(root)
    end
    seen[value] = true
    local result = {}
    for key, item in next, value do
      if type(key) ~= "string" and not IS_PLAIN[math_type(key) or type(key)] then encoding.refuse(root) end
      if not IS_PLAIN[math_type(item) or type(item)] then item = copy(item, depth + 1) end
      result[key] = item
    end
    return result
  end
  if root == nil or IS_PLAIN[math_type(root) or type(root)] then return root end
  return copy(root, 1)
end

---@class skyloom.Difference
---@field path string such as `state.units[3].hp`
---@field left any nil if only the right has it
---@field right any
---@field text string all three in a line of ASCII

---The first 32 places at which two states differ, in the order of their keys. Raises as `copy` does.
---@param left any
---@param right any
---@return skyloom.Difference[]
function state.differences(left, right)
  local found = {}
  local function compare(a, b, path)
    if type(a) ~= "table" or type(b) ~= "table" then
      local text = ("%s: %s ~= %s"):format(path, keys.show(a), keys.show(b))
      found[#found + 1] = { path = path, left = a, right = b, text = text }
      return
    end
    local suspects = {}
    for key, item in next, a do suspects[key] = item ~= b[key] or nil end
    for key, item in next, b do suspects[key] = item ~= a[key] or nil end
    for _, key in ipairs(assert(keys.sorted(suspects))) do
      if #found == MAX_DIFFERENCES then return end
      compare(a[key], b[key], keys.path(path, key))
    end
  end
  left, right = state.copy(left), state.copy(right)
  if left ~= right then compare(left, right, "state") end
  return found
end

return state
