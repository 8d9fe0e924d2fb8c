-- case: a kick that reaches the gateway before the answer to the login still comes after the earlier pushes
-- config: entities = "hero"
local skynet = require "skynet"
local check = require "check"
local rig = require "rig"

check.case(function()
  local gate, address = rig.gate(), rig.spawn()
  local bare = rig.dial(address)
  bare:say("login", 1, "barred", "session-1", 1)
  gate.await()
  -- The notices have come by then, or this passes without trying the race.
  skynet.sleep(20)
  gate.release()
  check.eq(bare:hear()[1], "welcome")
  bare:expect("push", 1, "verdict")
  bare:ends("kicked", "go away")
end)
