-- Work that a service does on SIGTERM or SIGINT, before the node ends. `skyloom_stop` asks for it.
local skynet = require "skynet"

local stop_hooks = {}

---The stages, in order. The hooks of one run side by side.
stop_hooks.CLIENTS, stop_hooks.SERVICES, stop_hooks.ENTITIES = 1, 2, 3

---@type table<integer, function[]>
local hooks = {}

---@return integer # `stop_ms`
function stop_hooks.limit_ticks()
  return math.max(1, math.tointeger(tonumber(skynet.getenv "stop_ms" or 30000)) // 10)
end

---@param problem string
function stop_hooks.log_failure(problem)
  skynet.error("a stop hook failed: " .. problem)
end

---Blocks if the hook does.
---@param hook fun()
---@return string? problem which has been logged
function stop_hooks.run(hook)
  local ok, traceback = xpcall(hook, debug.traceback)
  if ok then return nil end
  stop_hooks.log_failure(tostring(traceback))
  return tostring(traceback)
end

require("skyloom.private.debug.protocol").builtin.STOP = function(stage)
  -- It is asked again for those that are added meanwhile.
  local due = hooks[stage]
  hooks[stage] = {}
  for _, hook in ipairs(due) do stop_hooks.run(hook) end
  skynet.ret()
end

---Blocks.
---@param stage integer
---@param hook fun() may block
function stop_hooks.add(stage, hook)
  hooks[stage] = hooks[stage] or {}
  table.insert(hooks[stage], hook)
  skynet.call(skynet.uniqueservice "skyloom_stop", "lua", "add", stage, skynet.self())
end

return stop_hooks
