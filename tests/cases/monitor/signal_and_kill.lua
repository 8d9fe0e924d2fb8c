-- case: signal 0 alone, and kill alone, each end a loop of any shape
-- config: thread = 16
-- timeout: 30
local skynet = require "skynet"
local check = require "check"
local watch = require "watch"
local core = require "skynet.core"
local loops = require "loops"

if ... == "peer" then
  return check.serve { loop = function(shape, boss) skynet.send(boss, "lua"); loops[shape]() end }
end

check.case(function()
  local spinning
  skynet.dispatch("lua", function() spinning = true end)
  for _, signals in ipairs { true, false } do
    local calls = {}
    for shape in pairs(loops) do
      local peer = check.spawn "peer"
      spinning = false
      calls[peer] = watch(skynet.call, peer, "lua", "loop", shape, skynet.self())
      check.eventually(function() return spinning end)
      if signals then core.command("SIGNAL", skynet.address(peer)) else skynet.kill(peer) end
    end
    for peer, call in pairs(calls) do
      call:fails("a loop", 10)
      check.eq((pcall(skynet.call, peer, "debug", "PING")), signals, "a signal leaves the service alive")
    end
  end
end)
