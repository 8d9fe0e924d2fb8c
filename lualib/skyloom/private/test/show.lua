-- Values as a failed test shows them: like Lua source, on one line, and cut short.

local MAX_STRING_BYTES <const>, MAX_FIELDS <const>, MAX_DEPTH <const> = 200, 12, 3
local ESCAPES <const> = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ['"'] = '\\"', ["\\"] = "\\\\" }

local show = {}

---@param text string
---@param from? integer the first byte to show
---@return string
function show.string(text, from)
  from = from or 1
  local last = from + MAX_STRING_BYTES - 1
  local part = text:sub(from, last)
  local escaped = part:gsub(utf8.len(part) and '[%c"\\]' or '[%c"\\\128-\255]', function(byte)
    return ESCAPES[byte] or ("\\x%02x"):format(byte:byte())
  end)
  return ('%s"%s"%s'):format(from > 1 and "..." or "", escaped, #text > last and ("... (%d bytes)"):format(#text) or "")
end

---@param number number
---@return string # with as many digits as tell it from its neighbours
local function show_number(number)
  local short = tostring(number)
  return tonumber(short) == number and short or ("%.17g"):format(number)
end

---@param a any
---@param b any
---@return boolean
local function precedes(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "number" or type(a) == "string" then return a < b end
  return tostring(a) < tostring(b)
end

---@param ... table
---@return any[] # the keys that any of them has, in an order that is the same in every run
function show.sorted_keys(...)
  local keys, is_listed = {}, {}
  for _, fields in ipairs { ... } do
    for key in pairs(fields) do
      if not is_listed[key] then keys[#keys + 1], is_listed[key] = key, true end
    end
  end
  table.sort(keys, precedes)
  return keys
end

---@param key any
---@return string # `.name` or `[key]`
function show.key(key)
  if type(key) == "string" and #key <= MAX_STRING_BYTES and key:find "^[%a_][%w_]*$" then return "." .. key end
  return ("[%s]"):format(show.value(key, MAX_DEPTH))
end

---@param value any
---@param depth? integer how many tables it is inside
---@return string
function show.value(value, depth)
  depth = depth or 0
  if type(value) == "string" then return show.string(value) end
  if type(value) == "number" then return show_number(value) end
  local metatable = debug.getmetatable(value)
  if type(value) ~= "table" or metatable and rawget(metatable, "__tostring") then return tostring(value) end
  local keys, fields = show.sorted_keys(value), {}
  if #keys == 0 then return "{}" end
  if depth >= MAX_DEPTH then return "{...}" end
  for index = 1, math.min(#keys, MAX_FIELDS) do
    local key = keys[index]
    local label = key == index and "" or show.key(key):gsub("^%.", "") .. " = "
    fields[index] = label .. show.value(value[key], depth + 1)
  end
  if #keys > MAX_FIELDS then fields[#fields + 1] = ("... (%d more)"):format(#keys - MAX_FIELDS) end
  return "{ " .. table.concat(fields, ", ") .. " }"
end

return show
