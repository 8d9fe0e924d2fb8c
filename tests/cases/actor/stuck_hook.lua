-- case: an actor whose stop hook never returns ends after stop_ms
-- config: stop_ms = 100
local skynet = require "skynet"
local actor = require "skyloom.actor"
local check = require "check"

if ... then return actor.start { stop = skynet.wait } end

check.case(function()
  local stuck = check.spawn "stuck"
  check.eq({ actor.stop(stuck) }, { false, "it did not finish within stop_ms" })
  check.ok(check.fails(skynet.call, stuck, "debug", "PING"):find "call to invalid address")
end)
