-- Finds edits where the rule does not reach: inside a library's objects, and in the arguments of skipped calls.
local pairing = require "skyloom.private.reload.pairing"
local patterns = require "skyloom.private.reload.patterns"
local stand_ins = require "skyloom.private.reload.stand_ins"
local unknown = require "skyloom.private.reload.unknown"
local upvalues = require "skyloom.private.upvalues"

local real, makers = stand_ins.real, stand_ins.makers

---@param closure function
---@return any[]
local function upvalues_of(closure)
  local values = {}
  for index = 1, debug.getinfo(closure, "u").nups do values[index] = select(2, debug.getupvalue(closure, index)) end
  return values
end

---@param value userdata
---@return boolean
local function is_light(value)
  -- Only this function tells the two sorts apart, and no userdata has a value 0 for it to set.
  return not pcall(debug.setuservalue, value, nil, 0)
end

---Whether the two rehearsals' values differ in a way that the running service will not see.
---@param old_value any
---@param new_value any
---@param to_live skyloom.Pairing
---@return boolean
return function(old_value, new_value, to_live)
  local seen = {}
  local function is_alike(old, new)
    if rawequal(real[old] or old, real[new] or new) or old ~= old and new ~= new then return true end
    if unknown.origin(old) or unknown.origin(new) then return unknown.origin(old) == unknown.origin(new) end
    if real[old] or real[new] or type(old) ~= type(new) or pairing.is_plain(old) then return false end
    if seen[old] then return true end
    seen[old] = true
    if makers[old] or makers[new] then return is_alike(makers[old], makers[new]) end
    if patterns.is_pattern(old) then return patterns.are_alike(old, new, is_alike) end
    -- A light one is a handle, as an sproto schema's is. Of a full one nothing can be seen.
    if type(old) == "userdata" then return not is_light(old) end
    if type(old) == "function" then
      if to_live:identity(old) ~= to_live:identity(new) then return false end
      return upvalues.is_game_function(old) or is_alike(upvalues_of(old), upvalues_of(new))
    end
    -- A table of the game's that the service has follows the rule.
    if type(old) ~= "table" or to_live.partners[old] ~= nil and not to_live.sealed[old] then return true end
    for key, value in next, old do
      if pairing.is_plain(key) and not is_alike(value, rawget(new, key)) then return false end
    end
    for key in next, new do
      if pairing.is_plain(key) and rawget(old, key) == nil then return false end
    end
    return true
  end
  return not is_alike(old_value, new_value)
end
