-- case: a stop that finds only the runtime's own Lua running waits for the game's, or else for the next stop
-- config: endless_kill_ms = 1000
-- timeout: 60
local skynet = require "skynet"
local check = require "check"

if ... == "peer" then
  return check.serve {
    loop = function()
      local task = coroutine.running()
      local closer = setmetatable({}, { __close = function() skynet.wakeup(task) end })
      skynet.fork(load("local _ <close> = ... while true do end", "@skyloom:loop.lua"), closer)
      skynet.wait()
    end,
  }
end

check.case(function()
  local peer = check.spawn "peer"
  local began = skynet.hpc()
  skynet.call(peer, "lua", "loop")
  check.ok(skynet.hpc() - began > 1900 * 1000000, "it was stopped the first time")
end)
