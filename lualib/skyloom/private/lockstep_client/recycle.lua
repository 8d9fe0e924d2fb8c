-- Copies a state into the tables of an old copy, so that a rollback leaves the collector little to do.
local states = require "skyloom.state"

local getmetatable, next, type = getmetatable, next, type

---@param old any
---@param value table
---@param used table<table, true> a wrong guess may have led a game to put one table in two places
---@return table copy
local function overwrite(old, value, used)
  if type(old) ~= "table" or used[old] or getmetatable(old) or getmetatable(value) then return states.copy(value) end
  used[old] = true
  for key in next, old do
    if value[key] == nil then old[key] = nil end
  end
  for key, item in next, value do
    old[key] = type(item) == "table" and overwrite(old[key], item, used) or item
  end
  return old
end

---@param old table? which shares no table with `state`, and is spoilt
---@param state table
---@return table copy
return function(old, state)
  local ok, copy = pcall(overwrite, old, state, {})
  -- This raises again, with the whole path.
  return ok and copy or states.copy(state)
end
