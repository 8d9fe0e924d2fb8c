-- case: a spare worker runs the node while C code holds the only one; that code is undisturbed, and the spare then goes
-- needs: native libraries
-- config: thread = 1
-- config: endless_warn_ms = 100
-- log: a spare one has started
local skynet = require "skynet"
local check = require "check"
local watch = require "watch"

if ... == "peer" then return check.serve { nap = require("hybrid").nap } end

local function threads()
  local status <close> = assert(io.open "/proc/self/status")
  return tonumber(status:read("a"):match "Threads:%s*(%d+)")
end

check.case(function()
  local before, sleeper, doomed = threads(), check.spawn "peer", check.spawn "peer"
  local nap = watch(skynet.call, sleeper, "lua", "nap", 2500)
  local begun = watch(skynet.call, doomed, "lua", "nap", 2500)
  local queued = watch(skynet.call, doomed, "debug", "PING")
  skynet.sleep(40)
  skynet.kill(doomed)
  queued:fails "a call behind a killed service's native code"
  begun:fails "the call that its native code is serving"
  check.eq(nap.result, nil, "all this ran while the first worker was held")
  check.eq(nap:returns("the nap", 5), true)
  check.eventually(function() return threads() == before end, "the spare workers end")
end)
