-- New closures for the old ones that no rehearsal makes: those of a start function, callbacks, the methods of objects.
local outline = require "skyloom.private.reload.outline"
local upvalues = require "skyloom.private.upvalues"

---@class skyloom.Succession
---@field old skyloom.Outline of the versions that are being replaced
---@field sites table<string, skyloom.Site> of the new ones, by key
---@field variables table<string, skyloom.Cell> the top-level locals, by key

local succession = {}

---@param plan skyloom.Succession
---@param closure any
---@return skyloom.Site? old
---@return skyloom.Site? new
local function sites_of(plan, closure)
  local old = plan.old:site_of(closure)
  return old, old and plan.sites[old.key]
end

---@param plan skyloom.Succession
---@param instances (function|table)[]
---@return table<string, true> # the keys of the top-level locals that their successors use
function succession.needs(plan, instances)
  local needed, seen = {}, {}
  for _, closure in ipairs(instances) do
    local _, new = sites_of(plan, closure)
    if new and not seen[new] then
      seen[new] = true
      for _, key in pairs(new.variables) do needed[key] = true end
    end
  end
  return needed
end

---@param plan skyloom.Succession
---@param closure function
---@param old skyloom.Site
---@param new skyloom.Site
---@return function? # none if it needs a local of an enclosing function that the old closure did not capture
local function succeed(plan, closure, old, new)
  local successor, places = outline.instantiate(new), {}
  for index, capture in ipairs(old.captures) do places[capture] = index end
  for index, capture in ipairs(new.captures) do
    local place, key = places[capture], new.variables[index]
    -- Of two top-level locals with one name, it may now mean the other.
    local is_other = place and key and old.variables[place] and old.variables[place] ~= key and plan.variables[key]
    if place and not is_other then
      debug.upvaluejoin(successor, index, closure, place)
    elseif plan.variables[key] then
      upvalues.join(successor, index, plan.variables[key])
    else
      return nil
    end
  end
  return successor
end

---Adds a successor for each closure that there is now, and that can have one.
---@param plan skyloom.Succession
---@param successors table<function, function>
function succession.complete(plan, successors)
  for _, closure in ipairs(plan.old:instances()) do
    local old, new = sites_of(plan, closure)
    if old and new and not successors[closure] then
      successors[closure] = succeed(plan, closure --[[@as function]], old, new)
    end
  end
end

return succession
