-- case: a long message is reported with its service, its sender and its line, and then finishes unharmed
-- config: endless_warn_ms = 100
-- log: from \[ :\w{8} \(snlua report\) \] to \[ :\w{8} \(snlua report\) \] maybe in an endless loop
-- log: is running at \S*report\.lua:13\nstack traceback:\n\t\S*report\.lua:13: in \w+ 'grind'
-- log: in a coroutine that was resumed from this\nstack traceback:
local skynet = require "skynet"
local check = require "check"

if ... == "peer" then
  local function grind()
    local sum, turns, stop = 0, 0, skynet.hpc() + 5e8
    -- The monitor's traceback must point at the next line.
    repeat for i = 1, 10000 do sum = sum + i end turns = turns + 1 until skynet.hpc() > stop
    return sum == turns * 50005000
  end
  return check.serve {
    plain = function() return (grind()), skynet.endless() end,
    nested = function() return (coroutine.wrap(function() return (grind()) end)()) end,
    hooked = function()
      local hook = function() end
      debug.sethook(hook, "c")
      local right, kept = grind(), debug.gethook() == hook
      debug.sethook()
      return right, kept
    end,
  }
end

check.case(function()
  local peer = check.spawn "peer"
  check.eq({ skynet.call(peer, "lua", "plain") }, { true, true })
  check.eq(skynet.call(peer, "lua", "nested"), true)
  check.eq({ skynet.call(peer, "lua", "hooked") }, { true, true }, "the service's own debug hook is left alone")
end)
