-- case: a stopping actor finishes the commands in hand, refuses new ones, and runs its hook once
-- log: a stop hook failed: .*disk full
local skynet = require "skynet.manager"
local actor = require "skyloom.actor"
local check = require "check"

local fate = ...
if fate then
  local commands, gold = {}, 0
  function commands.deposit()
    actor.call(".case", "pause")
    gold = gold + 1
    return gold
  end
  function commands.poll() skynet.wait() end
  function commands.ping() end
  function commands.quit()
    actor.stop()
    return "bye"
  end
  local function start()
    if fate ~= "brief" then return end
    actor.stop()
    skynet.yield()
    gold = 7
  end
  return actor.start { commands = commands, start = start, stop = fate ~= "plain" and function()
    if fate == "raise" then error "disk full" end
    actor.call(".case", "save", gold)
  end or nil }
end

local function is_gone(address)
  return not pcall(skynet.call, address, "debug", "PING")
end

check.case(function()
  local saved, resume = {}, nil
  skynet.register ".case"
  skynet.dispatch("lua", function(_, _, name, gold)
    if name == "pause" then resume = skynet.response() return end
    saved[#saved + 1] = gold
    skynet.ret()
  end)

  local bank, deposited, stops = check.spawn "save", nil, {}
  skynet.name(".bank", bank)
  skynet.fork(function() deposited = actor.call(bank, "deposit") end)
  check.eventually(function() return resume end)
  skynet.fork(function() stops[1] = actor.stop(bank) end)
  skynet.fork(function() stops[2] = actor.stop ".bank" end)
  skynet.yield()
  check.ok(check.fails(actor.call, bank, "ping"):find "it is stopping")
  resume(true)
  check.eventually(function() return stops[1] and stops[2] end)
  check.eq({ deposited, saved, is_gone(bank) }, { 1, { 1 }, true })
  check.ok(check.fails(actor.stop, bank):find "call to invalid address")

  bank = check.spawn "save"
  actor.send(bank, "poll")
  check.eq(actor.call(bank, "quit"), "bye")
  check.eventually(function() return is_gone(bank) end)
  check.eq(saved, { 1, 0 }, "saved, though a command never ended")

  check.eq({ actor.stop(check.spawn "plain") }, { true })
  bank = check.spawn "raise"
  local ok, problem = actor.stop(bank)
  check.ok(not ok and problem:find "disk full" and is_gone(bank), problem)

  bank = check.spawn "brief"
  check.eventually(function() return is_gone(bank) end)
  check.eq(saved, { 1, 0, 7 }, "a stop waits for the start")
end)
