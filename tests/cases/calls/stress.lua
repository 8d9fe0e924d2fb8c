-- case: while services are spawned, killed and exit, each call gets exactly one answer, in order for each sender
-- config: seed = 20240
-- variant: thread = 1
-- variant: thread = 2
-- variant: thread = 8
-- timeout: 60
-- nolog: out of order
local skynet = require "skynet"
local check = require "check"
local role, number = ...

local CALLERS, TARGETS, ROUNDS, BURST = 6, 8, 150, 20
-- The first three are answered in the turn that takes them, so their answers must keep their order.
local ACTIONS = { "echo", "raise", "forget", "sleep", "defer", "hang", "exit", "kill" }
local WEIGHTS = { 150, 5, 5, 20, 15, 3, 1, 1 }

local function pick()
  local roll = math.random(200)
  for index, weight in ipairs(WEIGHTS) do
    roll = roll - weight
    if roll <= 0 then return index end
  end
end

if role == "target" then
  local last = {}
  return skynet.start(function()
    skynet.dispatch("lua", function(_, source, action, sequence)
      if sequence <= (last[source] or 0) then skynet.error "a request came out of order" end
      last[source] = sequence
      if action == "raise" then error "on purpose" end
      if action == "forget" then return end
      if action == "hang" then skynet.wait() end
      if action == "exit" then skynet.exit() end
      if action == "sleep" then skynet.sleep(sequence % 2) end
      if action == "defer" then return skynet.fork(skynet.response(), true, sequence) end
      skynet.retpack(sequence)
    end)
  end)
end

if role == "caller" then
  math.randomseed(tonumber(skynet.getenv "seed"), tonumber(number))
  local tally = { made = 0, replies = 0, errors = 0, repeated = 0, disordered = 0, wrong = 0 }
  local answered, last_answer = {}, {}

  local function call(target, index)
    tally.made = tally.made + 1
    local sequence = tally.made
    local ok, result = pcall(skynet.call, target, "lua", ACTIONS[index], sequence)
    tally[ok and "replies" or "errors"] = tally[ok and "replies" or "errors"] + 1
    if ok and result ~= sequence then tally.wrong = tally.wrong + 1 end
    -- A call to an address that is already dead raises at once, and is no answer.
    if index <= 3 and (ok or result:find "call failed") then
      if sequence < (last_answer[target] or 0) then tally.disordered = tally.disordered + 1 end
      last_answer[target] = sequence
    end
  end

  local function run(boss)
    for _ = 1, ROUNDS do
      local target = skynet.call(boss, "lua", math.random(TARGETS))
      for _ = 1, BURST do
        local index = pick()
        if ACTIONS[index] == "kill" then skynet.fork(skynet.kill, target) else skynet.fork(call, target, index) end
      end
      skynet.sleep(math.random(0, 9) // 9)
    end
  end

  -- The filter sees every answer, including a second one, which the scheduler would drop.
  return skynet.filter(function(kind, message, size, session, source)
    if kind == skynet.PTYPE_RESPONSE or kind == skynet.PTYPE_ERROR then
      if answered[session] then tally.repeated = tally.repeated + 1 end
      answered[session] = true
    end
    return kind, message, size, session, source
  end, function()
    skynet.dispatch("lua", function(_, boss, command)
      if command == "run" then run(boss) end
      skynet.retpack(tally)
    end)
  end)
end

check.case(function()
  skynet.error("seed", skynet.getenv "seed")
  local targets, spawned, callers, finished = {}, {}, {}, 0
  skynet.dispatch("lua", function(_, _, slot)
    if not targets[slot] or not skynet.send(targets[slot], "debug", "PING") then
      local target = check.spawn "target"
      targets[slot], spawned[#spawned + 1] = target, target
    end
    skynet.retpack(targets[slot])
  end)
  for index = 1, CALLERS do
    callers[index] = check.spawn("caller", index)
    skynet.fork(function() skynet.call(callers[index], "lua", "run"); finished = finished + 1 end)
  end
  check.eventually(function() return finished == CALLERS end, "the callers finish", 50)
  check.ok(#spawned > 4 * TARGETS, "services ended and were replaced")
  for _, target in ipairs(spawned) do skynet.kill(target) end

  for _, caller in ipairs(callers) do
    check.eventually(function()
      local tally = skynet.call(caller, "lua")
      return tally.made == tally.replies + tally.errors
    end, "every call ends")
  end
  skynet.sleep(10)
  for _, caller in ipairs(callers) do
    local tally = skynet.call(caller, "lua")
    check.ok(tally.replies > 500 and tally.errors > 100, "both outcomes occur")
    check.eq({ tally.repeated, tally.disordered, tally.wrong }, { 0, 0, 0 }, "repeated, disordered and wrong answers")
  end
end)
