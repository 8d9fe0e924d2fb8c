-- JSON. Nothing here blocks.
local native = require "skyloom.private.json"

local decode = native.decode

local ARRAY <const> = { is_json_array = true }

local json = {
  ---JSON's `null`. It is the same value in every service and node.
  null = native.null(),
  encode = native.encode,
}

---Marks a table as an array, so that it is encoded as `[]` while it is empty.
---@generic T: table
---@param items? T by default a new table
---@return T
function json.array(items)
  if items == nil then items = {} end
  local metatable = getmetatable(items)
  if type(items) ~= "table" or metatable ~= nil and metatable ~= ARRAY then
    error("json.array needs a table that has no other metatable", 2)
  end
  return setmetatable(items, ARRAY)
end

---Takes what RFC 8259 allows, except for unpaired surrogates and numbers too large for a float. A number with a point
---or an exponent, or beyond Lua's integers, is a float. Of a repeated key, the last is kept.
---@param text string
---@return any value nil only if the text is refused
---@return string? problem with the line and the column
function json.decode(text)
  if type(text) ~= "string" then error("json.decode needs a string, not " .. type(text), 2) end
  return decode(text, ARRAY)
end

return json
