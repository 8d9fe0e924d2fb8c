-- The one order of a table's keys, and how keys and values are shown in paths and messages.
local byte, sort, math_type = string.byte, table.sort, math.type
local setlocale = os and os.setlocale

local MAX_SHOWN_BYTES <const> = 40

local keys = {}

---Whether `a` comes before `b` by their bytes. Lua's own `<` follows the locale.
---@param a string
---@param b string
---@return boolean
function keys.bytes_before(a, b)
  if a == b then return false end
  local at = 1
  while byte(a, at) == byte(b, at) do at = at + 1 end
  return (byte(a, at) or -1) < (byte(b, at) or -1)
end

---@param strings string[]
local function sort_strings(strings)
  local is_bytewise = setlocale and setlocale(nil, "collate") == "C"
  sort(strings, not is_bytewise and keys.bytes_before or nil)
end

---Lists the keys: false, true, the integers upwards, then the strings by their bytes.
---@param from table
---@return any[]? sorted nil if a key is of another type
---@return any unordered that key
function keys.sorted(from)
  local sorted, count, is_ascending = {}, 0, true
  local strings, string_count = {}, 0
  for key in next, from do
    if math_type(key) == "integer" then
      if count > 0 and key < sorted[count] then is_ascending = false end
      count = count + 1
      sorted[count] = key
    elseif type(key) == "string" then
      string_count = string_count + 1
      strings[string_count] = key
    elseif type(key) ~= "boolean" then
      return nil, key
    end
  end
  if not is_ascending then sort(sorted) end
  if string_count > 1 then sort_strings(strings) end
  sorted = count == 0 and strings or table.move(strings, 1, string_count, count + 1, sorted)
  if rawget(from, true) ~= nil then table.insert(sorted, 1, true) end
  if rawget(from, false) ~= nil then table.insert(sorted, 1, false) end
  return sorted
end

---@param value any
---@return string kind such as "a float"
function keys.kind(value)
  local kind = math_type(value) or type(value)
  return kind == "nil" and kind or (kind == "integer" and "an " or "a ") .. kind
end

---@param char string
---@return string
local function escape(char)
  return (char == '"' or char == "\\") and "\\" .. char or ("\\x%02x"):format(byte(char))
end

---One short line of ASCII, whatever the value holds.
---@param value any
---@return string
function keys.show(value)
  if type(value) == "string" then
    local quoted = '"' .. value:sub(1, MAX_SHOWN_BYTES):gsub('[\0-\31"\\\127-\255]', escape) .. '"'
    return #value > MAX_SHOWN_BYTES and ("%s... (%d bytes)"):format(quoted, #value) or quoted
  end
  if type(value) == "boolean" or math_type(value) == "integer" then return tostring(value) end
  return keys.kind(value)
end

---@param path string
---@param key any
---@return string path one step longer, such as `state.units[3]`
function keys.path(path, key)
  local is_name = type(key) == "string" and #key <= MAX_SHOWN_BYTES and key:find "^[A-Za-z_][A-Za-z0-9_]*$"
  return is_name and path .. "." .. key or path .. "[" .. keys.show(key) .. "]"
end

return keys
