-- Runs the services' stop hooks, stage by stage, and then ends the node. The signal thread sends it "stop".
local skynet = require "skynet.manager"
local host = require "skyloom.private.host"

local limit_ticks = require("skyloom.private.stop.hooks").limit_ticks()

---@type table<integer, true>[] the services of each stage
local stages = { {}, {}, {} }
local until_pruning = 64

local function prune()
  until_pruning = 64
  for _, services in ipairs(stages) do
    for service in pairs(services) do
      if host.is_alive(service) then until_pruning = until_pruning + 1 else services[service] = nil end
    end
  end
end

local commands = {}

---@param stage integer
---@param service integer
function commands.add(stage, service)
  stages[stage][service], until_pruning = true, until_pruning - 1
  if until_pruning == 0 then prune() end
end

---Runs the hooks that have not been run, of this stage and those before it. Blocks.
---@param last_stage integer
---@param ticks integer
---@return boolean were_any
local function run_hooks(last_stage, ticks)
  local calls, late = skynet.request(), {}
  for stage = 1, last_stage do
    for service in pairs(stages[stage]) do
      local call = { service, "debug", "STOP", stage }
      calls:add(call)
      late[call] = service
    end
    stages[stage] = {}
  end
  if not next(late) then return false end
  for call in calls:select(ticks) do late[call] = nil end
  for _, service in pairs(late) do
    skynet.error(("the stop hook of %s has not finished in its share of stop_ms"):format(skynet.address(service)))
  end
  return true
end

---Blocks. A stage may take half of the time that is left, and the last all of it, so that none is starved.
function commands.stop()
  local deadline = skynet.now() + limit_ticks
  for stage = 1, #stages do
    local ticks = math.max(1, (deadline - skynet.now()) // (stage == #stages and 1 or 2))
    local stage_ends = skynet.now() + ticks
    -- Services go on starting meanwhile, and they too have something to save.
    while ticks > 0 and run_hooks(stage, ticks) do ticks = stage_ends - skynet.now() end
  end
  skynet.abort()
end

skynet.register ".skyloom_stop"
require("skyloom.private.commands").serve(commands)
