-- case: a cancelled timer holds nothing, and setting one again and again leaves no timers in the kernel
-- timeout: 120
local skynet = require "skynet"
local timer = require "skyloom.timer"
local check = require "check"

local HOUR = 3600000

check.case(function()
  local held = setmetatable({}, { __mode = "v" })
  local function set()
    local argument = {}
    local function work() return argument end
    held.argument, held.work = argument, work
    return timer.after(HOUR, work, argument)
  end
  local long = set()
  collectgarbage()
  check.ok(held.argument and held.work)
  long:cancel()
  collectgarbage()
  check.eq(next(held), nil)

  -- Each of the kernel's timers is a waiting coroutine.
  for _, step in ipairs { 0, -3 } do
    for count = 1, 500000 do
      long:cancel()
      long = timer.after(HOUR + step * count, print)
      if count % 10000 == 0 then skynet.yield() end
    end
    check.ok(skynet.task() <= 4, skynet.task() .. " timers wait")
  end
  local ran = false
  timer.after(1, function() ran = true end)
  check.eventually(function() return ran end, "a short timer runs before the long ones")
end)
