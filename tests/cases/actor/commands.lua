-- case: an actor answers from its table of commands, and a call's deadline drops the late reply quietly
-- nolog: Unknown session|forgot response|\nforged
local skynet = require "skynet"
local actor = require "skyloom.actor"
local check = require "check"

local role = ...
if role == "broken" then return actor.start { start = function() error "no database" end } end
if role then
  local commands, words, held = { gold = 5 }, nil, {}
  function commands.echo(...) return ... end
  function commands.words() return words end
  function commands.raise() error "out of stock" end
  function commands.unpackable() return print end
  function commands.replace() commands.echo = function() return "new" end end
  function commands.hold() held[#held + 1] = skynet.response() end
  function commands.release(...)
    while held[1] do table.remove(held)(...) end
  end
  return actor.start({ commands = commands, start = function(...) words = { ... } end }, ...)
end

check.case(function()
  local shop = check.spawn("shop", "swords")
  check.eq(actor.call(shop, "words"), { "shop", "swords" })
  check.eq(table.pack(skynet.call(shop, "lua", "echo", 1, nil)), { 1, nil, n = 2 })
  check.eq(table.pack(actor.call_within(60000, shop, "echo", nil, 2, nil)), { nil, 2, nil, n = 3 })
  check.ok(check.fails(actor.call, shop, "raise"):find "out of stock")
  check.ok(check.fails(actor.call_within, 60000, shop, "raise"):find "^call failed: .*out of stock")
  for name, shown in pairs { sell = "sell", ECHO = "ECHO", gold = "gold", ["\nforged"] = "?forged", [7] = "7" } do
    check.ok(check.fails(actor.call, shop, name):find(('unknown command "%s"'):format(shown), 1, true), name)
  end
  check.eq({ actor.send(shop, "unpackable"), actor.send(".nobody", "echo") }, { true, false })

  local waiting = skynet.task()
  for _, late in ipairs { true, false } do
    local problem = check.fails(actor.call_within, 10, shop, "hold")
    check.ok(problem:find(("timeout: no reply in 10 ms from %s, to hold"):format(skynet.address(shop))), problem)
    actor.call(shop, "release", late, "late")
  end
  check.eq(skynet.task(), waiting, "waiting coroutines")
  check.ok(check.fails(actor.call_within, 10, ".nobody", "echo"):find "call to invalid address .nobody")
  check.ok(check.fails(actor.call_within, shop, "echo"))
  check.ok(check.fails(actor.call_within, -1, shop, "replace"):find "whole number of milliseconds")
  check.eq(actor.call(shop, "echo", "old"), "old")
  actor.call(shop, "replace")
  check.eq(actor.call(shop, "echo", "old"), "new")

  check.ok(check.fails(check.spawn, "broken"):find "no database")
  check.ok(check.fails(actor.start, { command = {} }):find "there is no option command")
  check.ok(check.fails(actor.stop):find "not an actor")
  check.ok(check.fails(actor.stop, ".launcher"):find "is not an actor")
end)
