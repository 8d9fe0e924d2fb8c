-- case: call and return hooks run as in stock Lua, though they share their test with interrupts
local check = require "check"

local function none() end
local function one() return 1 end
local function two() return 1, 2 end

check.case(function()
  local events = {}
  local function hook(event) events[#events + 1] = event .. " " .. debug.getinfo(2, "n").name end
  debug.sethook(hook, "cr")
  none() one() two() math.abs(1)
  debug.sethook()
  none() one() two()
  check.eq(table.concat(events, ", "), "return sethook, call none, return none, call one, return one, call two, "
    .. "return two, call abs, return abs, call sethook")
end)
