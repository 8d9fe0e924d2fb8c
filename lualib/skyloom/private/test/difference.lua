-- The comparison behind `test.equal`.
local show = require "skyloom.private.test.show"

local MAX_DEPTH <const> = 200
---Strings that agree for longer than this are shown from shortly before they differ.
local CONTEXT_BYTES <const> = 40

---@param value table
---@return boolean
local function has_own_equality(value)
  local metatable = debug.getmetatable(value)
  return metatable ~= nil and rawget(metatable, "__eq") ~= nil
end

---@param actual any
---@param expected any
---@param path any[] the keys that lead here, to which those of the difference are added
---@param compared table<table, table<table, true>> the pairs met so far, so that cycles end
---@return boolean differs
---@return any actual
---@return any expected
local function find(actual, expected, path, compared)
  if actual == expected or actual ~= actual and expected ~= expected then return false end
  local are_tables = type(actual) == "table" and type(expected) == "table"
  if not are_tables or has_own_equality(actual) and has_own_equality(expected) then return true, actual, expected end
  compared[actual] = compared[actual] or {}
  if compared[actual][expected] then return false end
  compared[actual][expected] = true
  if #path == MAX_DEPTH then error(("test.equal cannot compare tables over %d deep"):format(MAX_DEPTH), 0) end
  for _, key in ipairs(show.sorted_keys(actual, expected)) do
    path[#path + 1] = key
    local differs, inner_actual, inner_expected = find(actual[key], expected[key], path, compared)
    if differs then return true, inner_actual, inner_expected end
    path[#path] = nil
  end
  return false
end

---@param whole_actual any
---@param whole_expected any
---@return string? # the first difference, in a few lines
return function(whole_actual, whole_expected)
  local path = {}
  local differs, actual, expected = find(whole_actual, whole_expected, path, {})
  if not differs then return nil end
  for index = 1, #path do path[index] = show.key(path[index]) end
  local heading = path[1] and "the tables differ at " .. table.concat(path):gsub("^%.", "") or "the values differ"
  local shown_actual, shown_expected = show.value(actual), show.value(expected)
  if type(actual) == "string" and type(expected) == "string" then
    local at = 1
    while actual:byte(at) == expected:byte(at) do at = at + 1 end
    if at > CONTEXT_BYTES then
      local from = at - CONTEXT_BYTES // 2
      heading = ("%s, from byte %d"):format(heading, at)
      shown_actual, shown_expected = show.string(actual, from), show.string(expected, from)
    end
  end
  local text = ("%s\n  expected: %s\n  actual:   %s"):format(heading, shown_expected, shown_actual)
  return path[1] and ("%s\n  in:       %s"):format(text, show.value(whole_actual)) or text
end
