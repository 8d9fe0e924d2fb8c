-- case: a supervisor backs off, gives up at its limit, forgets old restarts, and refuses bad options
-- log: restarting in 50 ms[\s\S]*restarting in 100 ms[\s\S]*restarting in 150 ms[\s\S]*giving up
local skynet = require "skynet.manager"
local supervisor = require "skyloom.supervisor"
local check = require "check"
local children = require "children"

if ... then return children.serve(...) end

local spec, started = children.spec, children.started

local function refused(problem, options)
  local raised = check.fails(supervisor.start, options)
  check.ok(raised:find(problem), raised)
end

children.case(function()
  local reason
  local function on_give_up(why) reason = why end
  supervisor.start {
    spec "a", spec "b", max_restarts = 3, backoff_ms = 50, max_backoff_ms = 150, on_give_up = on_give_up,
  }
  started()
  children.fates.b = { "raise", "raise", "raise" }
  skynet.kill ".b"
  check.eventually(function() return reason end)
  check.ok(reason:find "^%.b failed to start: .*no database.*, after 3 restarts in 60 s$", reason)
  check.ok(children.times[2] - children.times[1] >= 10 and children.times[3] - children.times[2] >= 15)
  check.eq({ started(), skynet.localname ".a" }, { "b b b" })

  reason = nil
  local group = supervisor.start { spec "a", max_restarts = 1, within_s = 0.1, backoff_ms = 0, on_give_up = on_give_up }
  for _ = 1, 3 do
    children.replaced(".a", skynet.kill)
    skynet.sleep(11)
  end
  check.eq({ started(), reason }, { "a a a a" })
  refused("%.a failed to start: its name belongs to :", { spec "a" })
  check.ok(children.is_gone(children.latest))
  group:stop()

  group = supervisor.start { spec "a", backoff_ms = 300 }
  started()
  skynet.kill ".a"
  skynet.sleep(5)
  group:stop()
  skynet.sleep(40)
  check.eq(skynet.localname ".a", nil, "a stop ends the back-off")

  started()
  refused("missing failed to start: .*no Lua service 'missing'", { spec "a", { "missing" }, spec "c" })
  check.eq({ started(), skynet.localname ".a" }, { "a" })
  refused("failed to start: .*bad init", { { SERVICE_NAME, "a", init = function() error "bad init" end } })
  check.ok(children.is_gone(children.latest))

  refused("needs a table with children", {})
  refused("there is no option restarts", { spec "a", restarts = 1 })
  refused("strategy must be", { spec "a", strategy = "all" })
  refused("within_s must be 0 or more", { spec "a", within_s = 0 / 0 })
  refused("backoff_ms must be a number", { spec "a", backoff_ms = "1" })
  refused("child 2: it must be a table", { spec "a", "bank" })
  refused("child 1: its arguments must be", { { "bank", {} } })
  refused("child 1: there is no option nmae", { { "bank", nmae = ".bank" } })
  refused("child 1: name must be a local one", { { "bank", name = "bank" } })
end)
