-- The canonical encoding of a state, which docs/determinism.md specifies. Replays hold it, so it can never change.
local keys = require "skyloom.private.determinism.keys"

local byte, char, pack, unpack = string.byte, string.char, string.pack, string.unpack
local getmetatable, math_type, next, type = getmetatable, math.type, next, type

local MAX_BYTES <const> = 1 << 20
local MAX_DEPTH <const> = 64
local MAX_KEY_BYTES <const> = 255
-- Lua takes quadratic time to store integer keys that were chosen to collide.
local MAX_SCATTERED <const> = 16384

-- A byte below NIL is that integer, and NIL + n starts an integer of n bytes.
local NIL <const>, FALSE <const>, TRUE <const>, STRING <const> = 0xE0, 0xE9, 0xEA, 0xEB
local TABLE <const>, HAS_LIST <const>, HAS_SCATTERED <const>, HAS_FIELDS <const> = 0xF0, 1, 2, 4

local MAX_REMEMBERED_FIELDS <const> = 64
local MAX_REMEMBERED_NODES <const> = 2048
local MAX_SPARE_BYTES <const> = 16 << 10

local BYTES, INTEGER_FORMATS = {}, {}
for code = 0, 255 do BYTES[code] = char(code) end
for width = 1, 8 do INTEGER_FORMATS[width] = "<i" .. width end

local encoding = { MAX_BYTES = MAX_BYTES, MAX_DEPTH = MAX_DEPTH }

---What `getmetatable` gives for a table that belongs to a simulation's module.
encoding.CONSTANT = "constant"

---@param value integer
---@return string
local function encode_integer(value)
  if value >= 0 and value < NIL then return BYTES[value] end
  local magnitude = value < 0 and ~value or value
  if magnitude < 1 << 23 then
    if magnitude >= 1 << 15 then return pack("<i4", value << 8 | NIL + 3) end
    if magnitude >= 1 << 7 then return pack("<i3", value << 8 | NIL + 2) end
    return pack("<i2", value << 8 | NIL + 1)
  end
  if magnitude < 1 << 31 then return pack("<i5", value << 8 | NIL + 4) end
  local width = 5
  while magnitude >> 8 * width - 1 ~= 0 do width = width + 1 end
  return BYTES[NIL + width] .. pack(INTEGER_FORMATS[width], value)
end

---Raises for the first thing in `root` that cannot be encoded. Paths are built only here, to keep success fast.
---@param root any
function encoding.refuse(root)
  local paths = {}
  local function fail(path, problem, ...) error(("%s " .. problem):format(path, ...), 0) end
  local function visit(value, path, depth)
    local kind = math_type(value) or type(value)
    if kind == "integer" or kind == "string" or kind == "boolean" then return end
    if kind ~= "table" then fail(path, "is %s, not an integer, a string, a boolean or a table", keys.kind(value)) end
    if paths[value] then fail(path, "is the same table as %s: keep one, and refer to it by its key", paths[value]) end
    if getmetatable(value) == encoding.CONSTANT then fail(path, "is a constant of the game: store a state.copy") end
    if getmetatable(value) ~= nil then fail(path, "has a metatable, which a snapshot would lose") end
    if depth > MAX_DEPTH then fail(path, "is more than %d tables deep", MAX_DEPTH) end
    paths[value] = path
    local sorted, unordered = keys.sorted(value)
    if not sorted then
      return fail(path, "has %s as a key: keys are integers, strings and booleans", keys.kind(unordered))
    end
    local length, scattered = 0, 0
    for _, key in ipairs(sorted) do
      if key == length + 1 then
        length = key
      elseif type(key) ~= "string" then
        scattered = scattered + 1
      elseif #key > MAX_KEY_BYTES then
        fail(path, "has a key of more than %d bytes", MAX_KEY_BYTES)
      end
      visit(value[key], keys.path(path, key), depth + 1)
    end
    if scattered > MAX_SCATTERED then fail(path, "has more than %d integer keys outside its list", MAX_SCATTERED) end
  end
  visit(root, "state", 1)
  fail("state", "takes more than %d bytes", MAX_BYTES)
end

---@class skyloom.StateShape: string[] a table's string keys, in order
---@field definition string their encoding

-- Tables that were built alike give their keys in the same order. Following those keys down this tree leads to their
-- shape, with no sorting and no test of a key's type.
local remembered, remembered_nodes = {}, 0
local SHAPE <const> = {}

---Sorts out the keys of a table that is not yet remembered, or has scattered keys.
---@param from table
---@return integer? length of its list; nil if a key is refused
---@return any[]? scattered
---@return skyloom.StateShape?
local function split_keys(from)
  local sorted = keys.sorted(from)
  if not sorted then return end
  local length, scattered, shape, names = 0, {}, {}, {}
  for _, key in ipairs(sorted) do
    if key == length + 1 then
      length = key
    elseif type(key) ~= "string" then
      scattered[#scattered + 1] = key
    elseif #key > MAX_KEY_BYTES then
      return
    else
      shape[#shape + 1], names[#names + 1] = key, pack("s1", key)
    end
  end
  if #scattered > MAX_SCATTERED then return end
  if #shape == 0 then return length, scattered[1] ~= nil and scattered or nil end
  shape.definition = encode_integer(#shape) .. table.concat(names)
  if #scattered > 0 then return length, scattered, shape end
  if #shape > MAX_REMEMBERED_FIELDS then return length, nil, shape end

  if remembered_nodes > MAX_REMEMBERED_NODES then remembered, remembered_nodes = {}, 0 end
  local node = remembered
  for key in next, from do
    if type(key) == "string" then
      if not node[key] then node[key], remembered_nodes = {}, remembered_nodes + 1 end
      node = node[key]
    end
  end
  node[SHAPE] = shape
  return length, nil, shape
end

-- The list of pieces is most of an encoding's garbage, so that of a small state serves again.
---@type string[]?
local spare_pieces

---@param root any
---@return string
function encoding.encode(root)
  if root == nil then return BYTES[NIL] end
  local pieces, count, string_bytes = spare_pieces or {}, 0, 0
  spare_pieces = nil
  local seen, shape_numbers, shape_count = {}, {}, 0

  local function put(value, depth)
    local at = count + 1
    count = at
    if math_type(value) == "integer" then
      pieces[at] = value < NIL and BYTES[value] or encode_integer(value)
      return
    end
    local kind = type(value)
    if kind == "boolean" then
      pieces[at] = BYTES[value and TRUE or FALSE]
      return
    elseif kind == "string" then
      pieces[at], pieces[at + 1], pieces[at + 2] = BYTES[STRING], encode_integer(#value), value
      count, string_bytes = at + 2, string_bytes + #value
      return
    elseif kind ~= "table" or seen[value] or depth > MAX_DEPTH or getmetatable(value) ~= nil then
      encoding.refuse(root)
    end
    seen[value], depth = true, depth + 1

    ---@type any, any[]?, any
    local length, scattered, node = 0, nil, remembered
    for key in next, value do
      if key == length + 1 then
        length = key
      else
        node = node[key]
        if not node then break end
      end
    end
    local shape = node and node[SHAPE]
    if not shape and node ~= remembered then
      length, scattered, shape = split_keys(value)
      if not length then return encoding.refuse(root) end
    end

    local parts = (length > 0 and HAS_LIST or 0) | (scattered and HAS_SCATTERED or 0) | (shape and HAS_FIELDS or 0)
    pieces[at] = BYTES[TABLE | parts]
    if length > 0 then
      count = count + 1
      pieces[count] = encode_integer(length)
      for index = 1, length do put(value[index], depth) end
    end
    if scattered then
      put(#scattered)
      for index = 1, #scattered do
        put(scattered[index])
        put(value[scattered[index]], depth)
      end
    end
    if shape then
      local number = shape_numbers[shape.definition]
      count = count + 1
      if number then
        pieces[count] = number
      else
        shape_count = shape_count + 1
        pieces[count], shape_numbers[shape.definition] = "\0" .. shape.definition, encode_integer(shape_count)
      end
      for index = 1, #shape do put(value[shape[index]], depth) end
    end
  end

  put(root, 1)
  -- One long string may be in the state many times, and joining those could take any amount of memory.
  local bytes = string_bytes <= MAX_BYTES and table.concat(pieces, "", 1, count) or ""
  if #bytes == 0 or #bytes > MAX_BYTES then encoding.refuse(root) end
  if #bytes <= MAX_SPARE_BYTES then spare_pieces = pieces end
  return bytes
end

---@param key boolean|integer
---@param previous boolean|integer|nil
---@return boolean
local function follows(key, previous)
  if previous == nil then return true end
  if type(key) == "boolean" then return key and previous == false end
  return type(previous) == "boolean" or key > previous
end

---@param bytes string
---@return any
function encoding.decode(bytes)
  if #bytes > MAX_BYTES then error(("invalid state: more than %d bytes"):format(MAX_BYTES), 0) end
  if bytes == BYTES[NIL] then return nil end
  local at, shapes, is_defined = 1, {}, {}
  local function fail(problem) error(("invalid state: %s, at byte %d"):format(problem, at - 1), 0) end

  ---@return integer start
  local function skip(size)
    if size > #bytes - at + 1 then fail "cut short" end
    at = at + size
    return at - size
  end

  ---@return boolean|integer|nil scalar nil for any other tag
  local function read_scalar(tag)
    if tag < NIL then return tag end
    if tag == FALSE or tag == TRUE then return tag == TRUE end
    local width = tag - NIL
    if width < 1 or width > 8 then return nil end
    local value = unpack(INTEGER_FORMATS[width], bytes, skip(width))
    local fits_fewer = width > 1 and (value < 0 and ~value or value) >> 8 * width - 9 == 0
    if fits_fewer or value >= 0 and value < NIL then fail "an integer is longer than it need be" end
    return value
  end

  ---@return integer
  local function read_count(least, most)
    local count = read_scalar(byte(bytes, skip(1)))
    if math_type(count) ~= "integer" or count < least or count > most then fail "a count is out of range" end
    return count --[[@as integer]]
  end

  ---@return string[]
  local function read_shape()
    local number = read_count(0, #shapes)
    if number > 0 then return shapes[number] end
    local start, shape = at, {}
    for index = 1, read_count(1, MAX_BYTES) do
      local size = byte(bytes, skip(1))
      shape[index] = bytes:sub(skip(size), at - 1)
      if index > 1 and not keys.bytes_before(shape[index - 1], shape[index]) then fail "keys are out of order" end
    end
    local definition = bytes:sub(start, at - 1)
    if is_defined[definition] then fail "a shape is defined twice" end
    is_defined[definition], shapes[#shapes + 1] = true, shape
    return shape
  end

  local function read(depth)
    local tag = byte(bytes, at) or fail "cut short"
    at = at + 1
    if tag < NIL then return tag end
    if tag == STRING then return bytes:sub(skip(read_count(0, MAX_BYTES)), at - 1) end
    if tag & ~7 ~= TABLE then
      local scalar = read_scalar(tag)
      if scalar == nil then fail "an unknown tag" end
      return scalar
    end
    if depth > MAX_DEPTH then fail "tables are too deep" end
    local result = {}
    local length = tag & HAS_LIST ~= 0 and read_count(1, MAX_BYTES) or 0
    for index = 1, length do result[index] = read(depth + 1) end
    if tag & HAS_SCATTERED ~= 0 then
      local previous
      for _ = 1, read_count(1, MAX_SCATTERED) do
        local key = read_scalar(byte(bytes, skip(1)))
        if key == nil then return fail "an unknown tag" end
        local belongs_in_list = type(key) == "number" and key >= 1 and key <= length + 1
        if belongs_in_list or not follows(key, previous) then fail "keys are out of order" end
        result[key], previous = read(depth + 1), key
      end
    end
    if tag & HAS_FIELDS ~= 0 then
      local shape = read_shape()
      for index = 1, #shape do result[shape[index]] = read(depth + 1) end
    end
    return result
  end

  local value = read(1)
  if at <= #bytes then fail "bytes follow the end" end
  return value
end

return encoding
