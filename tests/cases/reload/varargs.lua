-- case: a reload leaves alone the frame of a vararg function that is under way, or that failed as it began
-- config: lua_path = scratch .. "/?.lua;" .. lua_path
local check = require "check"
local rig = require "rig"

local function under_a_hook()
  rig.write("waiter", "return { wait = function(...) coroutine.yield(); return 'old', ... end }")
  local thread, returned = coroutine.create(require("waiter").wait), nil
  debug.sethook(thread, function() returned = debug.getinfo(2, "u").nparams end, "r")
  check.ok(coroutine.resume(thread, 1, 2))
  rig.edit("waiter", "function(...)", "function(a, b, c, ...)", "'old'", "'new'")
  rig.reload "waiter"
  check.eq({ coroutine.resume(thread) }, { true, "old", 1, 2 })
  check.eq(returned, 0)
end

-- With one argument more than fits, the function is entered, and then finds no room to copy itself above them.
local function without_room()
  local wide = assert(load(("local _ "):rep(10)))
  local failed
  for arguments = 1000000, 999900, -1 do
    local thread = coroutine.create(function() wide(table.unpack({}, 1, arguments)) end)
    if coroutine.resume(thread) then break end
    failed = thread
  end
  check.eq(debug.getinfo(failed, 0, "f").func, wide)
  rig.write("other", "return { version = function() return 1 end }")
  local version = require("other").version
  rig.edit("other", "return 1", "return 2")
  rig.reload "other"
  check.eq(version(), 2)
  check.eq(debug.getinfo(failed, 0, "f").func, wide)
end

check.case(function()
  under_a_hook()
  without_room()
end)
