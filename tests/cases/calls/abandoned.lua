-- case: a wait for replies that is given up from outside ends, and leaves no coroutine
local skynet = require "skynet"
local actor = require "skyloom.actor"
local check = require "check"

if ... == "silent" then return skynet.start(function() skynet.dispatch("lua", function() skynet.wait() end) end) end
if ... == "mute" then return actor.start { commands = { wait = function() skynet.wait() end } } end

check.case(function()
  local mute = check.spawn "mute"
  for _, ticks in ipairs { false, 1000000 } do
    local calls, replies = skynet.request { mute, "debug", "LINK" }, nil
    skynet.fork(function()
      local count = 0
      for _ in calls:select(ticks or nil) do count = count + 1 end
      replies = count
    end)
    skynet.yield()
    calls:close()
    skynet.yield()
    check.eq({ replies, calls.timeout }, { 0 }, "a closed set's loop")
  end

  local problem = check.fails(actor.call_within, 0, check.spawn "silent", "buy\nforged")
  check.ok(problem:find "timeout: .*, to buy%?forged$", problem)

  -- The kernel's timer for this deadline outlasts the call, so it is set before the count.
  require("skyloom.timer").after(1000000, print)
  local before = skynet.task()
  local caller = skynet.fork(actor.call_within, 2000000, mute, "wait")
  skynet.yield()
  check.ok(skynet.killthread(caller), "it was waiting")
  check.eq(skynet.task(), before, "coroutines after a killed call_within")
end)
