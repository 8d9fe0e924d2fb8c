-- case: timers run in order, repeat on their grid without overlapping, outlive errors, and can be cancelled
-- log: a repeating timer's error
local skynet = require "skynet"
local timer = require "skyloom.timer"
local check = require "check"

local function order()
  local ran, wanted, timers = {}, {}, {}
  for index = 1, 300 do
    local ms = index * 37 % 40
    timers[index] = timer.after(ms, function(...)
      check.eq(table.pack(...), { index, nil, n = 2 })
      ran[#ran + 1] = timer.now() >= timers[index].due and index
    end, index, nil)
  end
  for index, set in ipairs(timers) do
    if index % 3 == 0 then check.eq(set:cancel(), true) else wanted[#wanted + 1] = index end
  end
  table.sort(wanted, function(a, b) return timers[a].due * 1000 + a < timers[b].due * 1000 + b end)
  timer.sleep(50)
  check.eq(ran, wanted)
  check.eq({ timers[1]:cancel(), timers[3]:cancel() }, { false, false })
end

local function cancelling()
  local ran, second = false, nil
  timer.after(0, function() second:cancel() end)
  second = timer.after(0, function() ran = "after another cancelled it" end)
  do
    local _ <close> = timer.every(1, function() ran = "after it was closed" end)
  end
  local runs, repeating = 0, nil
  repeating = timer.every(1, function()
    runs = runs + 1
    repeating:cancel()
  end)
  timer.sleep(20)
  check.eq({ ran, runs }, { false, 1 })
end

local function overruns()
  local runs, repeating = {}, nil
  repeating = timer.every(10, function()
    local run = { due = repeating.due, began = timer.now() }
    runs[#runs + 1] = run
    if #runs % 2 == 0 then timer.sleep(25) end
    run.ended = timer.now()
    if #runs == 3 then error "a repeating timer's error" end
  end)
  local first = repeating.due
  check.eventually(function() return runs[8] end)
  repeating:cancel()
  for index = 2, 8 do
    local run, previous = runs[index], runs[index - 1]
    check.eq((run.due - first) % 10, 0, "the distance from the grid")
    check.ok(run.began >= run.due and run.due > previous.due, "it ran early, or twice")
    check.ok(run.due >= previous.ended, "a time that had passed was not skipped")
  end
end

check.case(function()
  order()
  cancelling()
  overruns()

  local spinning
  local function spin() spinning = timer.after(0, spin) end
  spin()
  skynet.call(".launcher", "debug", "PING")
  spinning:cancel()

  for _, bad in ipairs { -1, 1.5, "10", 0 / 0, math.huge, (1 << 40) + 1, {} } do
    check.ok(check.fails(timer.after, bad, print):find "a whole number of milliseconds from 0", tostring(bad))
  end
  check.ok(check.fails(timer.every, 0, print):find "from 1 to")
  check.ok(check.fails(timer.after, 1):find "expected a function, not nil")
end)
