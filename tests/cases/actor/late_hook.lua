-- case: an actor that starts while the node is stopping has its hook run too, before the next step
local skynet = require "skynet.manager"
local actor = require "skyloom.actor"
local check = require "check"

local role = ...
if role then
  return actor.start { stop = function()
    if role == "early" then check.spawn "late" end
    actor.call(".case", role)
  end }
end

check.case(function()
  local stop_hooks, order = require "skyloom.private.stop.hooks", {}
  skynet.register ".case"
  skynet.dispatch("lua", function(_, _, name)
    order[#order + 1] = name
    skynet.ret()
  end)
  check.spawn "early"
  stop_hooks.add(stop_hooks.ENTITIES, function()
    order[#order + 1] = "entities"
    -- Keeps the node up for the verdict.
    skynet.wait()
  end)
  skynet.send(".skyloom_stop", "lua", "stop")
  check.eventually(function() return order[#order] == "entities" end)
  check.eq(order, { "early", "late", "entities" })
end)
