-- case: resuming, closing or yielding the scheduler's coroutines, or blocking in a plain one, is harmless and explained
-- log: coroutine.yield was called outside
local skynet = require "skynet"
local check = require "check"
local watch = require "watch"

check.case(function()
  local handler
  skynet.dispatch("lua", function(_, _, how)
    handler = coroutine.running()
    if how == "yield" then coroutine.yield() end
    skynet.sleep(5)
    skynet.retpack "answer"
  end)
  local me = skynet.self()
  local call = watch(skynet.call, me, "lua")
  skynet.yield()
  for _ = 1, 3 do check.eq({ coroutine.resume(call.thread, "forged"), coroutine.resume(handler) }, { true, true }) end
  check.eq(call:returns "a call whose coroutines were resumed", "answer")

  call = watch(skynet.call, me, "lua")
  skynet.yield()
  coroutine.close(handler)
  call:fails "a call whose handler was closed"
  watch(skynet.call, me, "lua", "yield"):fails "a handler that yields"

  local runs = 0
  coroutine.resume(skynet.fork(function() runs = runs + 1 end))
  coroutine.resume(skynet.fork(function() check.eq(skynet.killthread(coroutine.running()), nil); runs = runs + 1 end))
  skynet.yield()
  check.eq(runs, 2)

  check.ok(check.fails(coroutine.wrap(skynet.sleep), 1):find "skynet.coroutine", "blocking in a plain coroutine")
  check.ok(check.fails(string.gsub, "x", ".", skynet.yield):find "C%-call boundary")
  check.fails(skynet.dispatch_message, 10, nil, 0, 0, me)
  check.eq({ skynet.call(me, "lua"), skynet.task() }, { "answer", 0 })
end)
