-- case: what `top` is told of a service's coroutines has at most 200 groups, and 1,000 tracebacks of 4 KiB
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local describe = require "skyloom.private.debug.waiting"

if ... then return check.serve { hold = skynet.wait } end

local function crowd(count, body)
  local silent, threads = {}, {}
  for index = 1, 6 do silent[index] = check.spawn "silent" end
  for index = 1, count do threads[index] = skynet.fork(body(index), silent[index % 6 + 1], "lua", "hold") end
  skynet.yield()
  local total, groups = describe()
  check.ok(total >= count, "all are counted")
  for _, thread in ipairs(threads) do skynet.killthread(thread) end
  return groups
end

local function caller_of_its_own(index)
  return load("local call = ... return function(...) call(...) end", "=place" .. index)(skynet.call)
end

check.case(function()
  local traced = 0
  for _, group in ipairs(crowd(1200, function() return skynet.call end)) do
    if not group.traceback:find "too many" then traced = traced + group.count end
  end
  check.eq(traced, 1000)
  check.eq(#crowd(300, caller_of_its_own), 200)
  local name = ("n"):rep(5000)
  local source = ("local function %s(...) call(...) end return function(...) %s(...) end"):format(name, name)
  local long = load(source, "=long", "t", { call = skynet.call })()
  check.eq(#crowd(1, function() return long end)[1].traceback, 4096)
end)
