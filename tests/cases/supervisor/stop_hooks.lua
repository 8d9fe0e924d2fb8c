-- case: a supervisor lets its children stop in good order, the last first and all the way down, and then kills them
-- log: supervisor: killing \.slow: it did not stop within stop_timeout_ms
-- nolog: supervisor: killing \.[^s]
local skynet = require "skynet.manager"
local actor = require "skyloom.actor"
local supervisor = require "skyloom.supervisor"
local check = require "check"
local children = require "children"

local label, spec = ..., children.spec
local function tell(event) skynet.call(".case", "lua", event .. label) end
local function supervise(...) return supervisor.start { stop_timeout_ms = 60000, backoff_ms = 0, ... } end

if label == "middle" then return skynet.start(function() supervise(spec "x") supervise(spec "y") end) end
if label then
  return actor.start {
    start = function()
      tell "+"
      if label == "boss" then supervise(spec "z") end
    end,
    stop = function()
      skynet.sleep(1)
      tell "-"
      if label == "slow" then skynet.wait() end
      if label == "faulty" then error "on purpose" end
    end,
  }
end

children.case(function()
  local group = supervisor.start {
    spec "a", spec "faulty", spec "c", strategy = "one_for_all", stop_timeout_ms = 60000, backoff_ms = 0,
  }
  children.started()
  children.replaced(".c", skynet.kill)
  check.eq(children.started(), "-faulty -a +a +faulty +c")
  group:stop()
  check.eq(children.started(), "-c -faulty -a")

  group = supervise(spec "middle", spec "boss")
  children.started()
  check.fails(actor.stop, ".middle")
  children.replaced(".boss", actor.stop)
  check.eq(children.started(), "-boss -z +boss +z")
  group:stop()
  check.eq(children.started(), "-boss -z -y -x")

  check.fails(supervise, spec "a", { SERVICE_NAME, "b", init = error })
  check.eq(children.started(), "+a +b -b -a")

  supervisor.start { spec "slow", stop_timeout_ms = 50 }:stop()
  supervisor.start { spec "hasty", stop_timeout_ms = 0 }:stop()
  check.eq({ skynet.localname ".slow", skynet.localname ".hasty" }, {})
  check.ok(not children.started():find "%-hasty")
end)
