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

---Blocks. A stage may take half of the time that is left, and the last all of it, so that none is starved.
function commands.stop()
  local deadline = skynet.now() + limit_ticks
  for stage, services in ipairs(stages) do
    local calls, late = skynet.request(), {}
    for service in pairs(services) do
      calls:add { service, "debug", "STOP", stage }
      late[service] = true
    end
    local ticks = math.max(1, (deadline - skynet.now()) // (stage == #stages and 1 or 2))
    for call in calls:select(ticks) do late[call[1]] = nil end
    for service in pairs(late) do
      skynet.error(("the stop hook of %s has not finished in its share of stop_ms"):format(skynet.address(service)))
    end
  end
  skynet.abort()
end

skynet.register ".skyloom_stop"
require("skyloom.private.commands").serve(commands)
