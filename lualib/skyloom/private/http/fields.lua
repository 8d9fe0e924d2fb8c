-- Header tables.
local add_field = require "skyloom.private.http.codec".add_field

---@alias http.Header table<string, any> a value is text, or a list of the texts of a repeated field

local fields = {}

---Raises if a name or a value would break out of its line.
---@param header http.Header?
---@return string lines
function fields.lines(header)
  local lines = ""
  if not header then return lines end
  for name, value in pairs(header) do
    if type(value) == "table" then
      for _, item in ipairs(value) do lines = add_field(lines, name, item) end
    else
      lines = add_field(lines, name, value)
    end
  end
  return lines
end

---Looks a field up in a header that a program wrote, whose names may be in any case.
---@param header http.Header?
---@param name string in lower case
---@return any
function fields.find(header, name)
  if not header then return nil end
  for key, value in pairs(header) do
    if tostring(key):lower() == name then return value end
  end
end

---@param value string|string[]|nil a field that is a list with commas
---@return fun(): string?
function fields.items(value)
  return (type(value) == "table" and table.concat(value, ",") or value or "" --[[@as string]]):gmatch "[^,%s]+"
end

---@param value string|string[]|nil
---@param token string in lower case
---@return boolean
function fields.lists(value, token)
  if not value then return false end
  for item in fields.items(value) do
    if item:lower() == token then return true end
  end
  return false
end

return fields
