-- case: a service's own file is reloaded, plain or an actor's, and nothing that its start did is done again
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
-- nolog: (?s)plain is loading.*plain is loading
local skynet = require "skynet"
local check = require "check"
local rig = require "rig"

local function plain()
  rig.write("events", [[
    local events = { handlers = {} }
    function events.on(name, handler) table.insert(events.handlers, { name, handler }) end
    return events
  ]])
  rig.write("plain", [[
    local skynet = require "skynet.manager"
    local events = require "events"
    local CMD, count, starts, forks = {}, 0, 0, 0
    local STEP = tonumber(...) + skynet.getenv "harbor"
    local log = io.open(skynet.getenv "scratch" .. "/plain.log", "w")
    skynet.error "plain is loading"
    skynet.register_protocol { name = "text", id = skynet.PTYPE_TEXT }
    skynet.register ".plain"
    skynet.fork(function() forks = forks + 1 end)
    skynet.init(function() starts = starts + 1 end)
    events.on("tick", function() return "tick 1" end)
    function CMD.add() count = count + STEP; log:write "x"; log:flush(); return count end
    function CMD.tell() return starts, forks, #events.handlers, events.handlers[1][2]() end
    skynet.start(function()
      starts = starts + 1
      local served = 0
      skynet.dispatch("lua", function(_, _, name, ...)
        served = served + 1
        skynet.retpack("v1", served, CMD[name](...))
      end)
    end)
  ]])
  local call = rig.start("plain", 3)
  check.eq({ call "add" }, { "v1", 1, 3 })
  rig.edit("plain", '"v1"', '"v2"', "tonumber(...)", "tonumber(...) * 10", "tick 1", "tick 2", "function CMD.tell", [[
    local json = require "skyloom.json"
    function CMD.show() return json.encode { count }, skynet.self() end
    skynet.timeout(0, function() forks = forks + 1 end)
    function CMD.tell]])
  rig.has(rig.reload "plain", "not called: skynet.timeout()")
  check.eq({ call "add" }, { "v2", 2, 33 })
  check.eq({ call "show" }, { "v2", 3, "[33]", skynet.localname ".plain" })
  check.eq({ call "tell" }, { "v2", 4, 2, 1, 1, "tick 2" })
  check.eq(assert(io.open(skynet.getenv "scratch" .. "/plain.log")):read "a", "xx")
end

local function actor()
  rig.write("prices", "return { sword = 1 }")
  rig.write("seller", [[
    local actor = require "skyloom.actor"
    local timer = require "skyloom.timer"
    local SWORD = require("prices").sword
    local commands, sold, starts, beat = {}, 0, 0, nil
    function commands.sell() sold = sold + SWORD; return sold, starts end
    function commands.beat() return beat end
    actor.start {
      commands = commands,
      start = function()
        starts = starts + 1
        timer.every(1, function() beat = "old" end)
      end,
    }
  ]])
  local call = rig.start "seller"
  check.eq({ call "sell" }, { 1, 1 })
  rig.write("discount", "return { off = 2 }")
  rig.edit("seller", '"old"', '"new"', "actor.start", [[
    local discount = require "discount"
    function commands.refund() sold = sold - discount.off; return sold end
    actor.start]])
  rig.edit("prices", "1", "5")
  rig.reload("seller", "prices")
  check.eq({ call "sell" }, { 6, 1 })
  check.eq(call "refund", 4)
  check.eventually(function() return call "beat" == "new" end)

  -- A module that a reload brought in is as any other, and what the main file copied from one follows it.
  rig.edit("discount", "2", "3")
  rig.edit("prices", "5", "7")
  rig.reload("discount", "prices")
  check.eq({ call "refund", (call "sell") }, { 1, 8 })
  check.eq({ rig.start "seller" "sell" }, { 7, 1 })

  rig.write("inline", [[
    require("skyloom.actor").start { commands = { one = function() return 1 end } }
  ]])
  call = rig.start "inline"
  rig.edit("inline", "return 1 end", "return 11 end, two = function() return 2 end")
  rig.reload "inline"
  check.eq({ call "one", (call "two") }, { 11, 2 })

  -- Its tables are found though they hold no function, and a first stop hook is one that a signal would run.
  rig.write("bare", 'require("skyloom.actor").start { commands = {} }')
  call = rig.start "bare"
  rig.edit("bare", "{}", [[{
    hears_signals = function() return package.loaded["skyloom.private.stop.hooks"] ~= nil end,
  }]])
  rig.reload "bare"
  check.eq(call "hears_signals", false)
  rig.edit("bare", "{ commands", "{ stop = function() end, commands")
  rig.reload "bare"
  check.eq(call "hears_signals", true)
end

-- The result of a call that is not made is kept if the service has it, and refused if not.
local function results_of_calls()
  rig.write("late", [[
    local skynet = require "skynet"
    local launcher = skynet.call(".launcher", "lua", "LIST") and skynet.uniqueservice "skyloom_reload"
    return { get = function() return launcher, 1 end }
  ]])
  local late = require "late"
  rig.edit("late", "launcher, 1", "launcher, 2")
  rig.reload "late"
  check.eq({ late.get() }, { skynet.uniqueservice "skyloom_reload", 2 })
  rig.edit("late", "return {", 'local db = skynet.newservice "db" return {', "launcher, 2", "launcher, db")
  rig.refuses('db would come from skynet.newservice("db")', "late")
end

check.case(function()
  plain()
  actor()
  results_of_calls()
end)
