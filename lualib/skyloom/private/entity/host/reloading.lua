-- What a reload may change of the kinds of entity in a host. Their handlers change as any module's functions do.
local definitions = require "skyloom.private.entity.definitions"
local directory = require "skyloom.private.entity.directory"

---Stored rows, timers, outboxes and other nodes depend on these.
---@param live skyloom.Definition
---@param new skyloom.Definition
---@return string? change that needs a restart
local function find_refusal(live, new)
  if new.kind ~= live.kind then return "a change of its kind's name" end
  if new.version ~= live.version then return "a change of its version" end
  if new.shape ~= live.shape or not new.soft ~= not live.soft then return "a change of the fields of state or soft" end
  for method, sort in pairs(live.sorts) do
    if new.sorts[method] ~= sort then return ("removing %s.%s"):format(sort, method) end
  end
end

local function announce_methods()
  directory.publish_methods((definitions.describe()))
end

---Has the definitions merged as the rest is. Raises if a kind cannot take its new one.
---@param old_modules table<string, any>
---@param new_modules table<string, any>
---@param to_live skyloom.Pairing
---@param to_new skyloom.Pairing
---@return function? finish for after the commit
return function(old_modules, new_modules, to_live, to_new)
  local has_new_methods = false
  for _, live in pairs(definitions.by_kind) do
    -- A module that cannot be rehearsed is not one of those that are being reloaded.
    if old_modules[live.module] then
      local old = definitions.read(live.module, old_modules[live.module])
      local new = definitions.read(live.module, new_modules[live.module])
      local refusal = find_refusal(live, new)
      if refusal then error(("entity %s: %s needs a restart"):format(live.kind, refusal), 0) end
      for method in pairs(new.sorts) do has_new_methods = has_new_methods or not live.sorts[method] end
      to_live:fix(old, live)
      to_new:fix(old, new)
    end
  end
  return has_new_methods and announce_methods or nil
end
