-- The paths of routes, such as "/players/:name" and "/files/*path".
local expect = require "skyloom.private.options".expect

---@alias skyloom.PathPattern { text: string?, name: string?, takes_rest: boolean? }[]

local patterns = {}

---Raises if it is malformed.
---@param text any
---@return skyloom.PathPattern
function patterns.compile(text)
  expect("web", type(text) == "string" and text:find "^/[^?]*$", "a path starts with / and has no ?, unlike %s", text)
  local pattern, names = {}, {}
  for segment in text:gmatch "/([^/]*)" do
    expect("web", not (pattern[1] and pattern[#pattern].takes_rest), "only the last part of %s can have a *", text)
    local sign, name = segment:match "^([:*])(.*)$"
    if sign then
      expect("web", name:find "^[%a_][%w_]*$" and not names[name], "each parameter of %s needs its own name", text)
      names[name] = true
    end
    pattern[#pattern + 1] = sign and { name = name, takes_rest = sign == "*" } or { text = segment }
  end
  return pattern
end

---@param pattern skyloom.PathPattern
---@param segments string[]
---@return table<string, string>? params nil unless it matches
function patterns.match(pattern, segments)
  local takes_rest = pattern[#pattern].takes_rest
  if #segments ~= #pattern and not (takes_rest and #segments >= #pattern - 1) then return nil end
  for index, part in ipairs(pattern) do
    if part.text and part.text ~= segments[index] then return nil end
    if part.name and not part.takes_rest and segments[index] == "" then return nil end
  end
  local params = {}
  for index, part in ipairs(pattern) do
    if part.name then params[part.name] = table.concat(segments, "/", index, part.takes_rest and #segments or index) end
  end
  return params
end

return patterns
