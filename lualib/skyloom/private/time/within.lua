-- A time limit for a blocking function that has none of its own.
local skynet = require "skynet"

---As `pcall`, but it stops waiting after `ticks`. Blocks. The function goes on, so the caller must make it end.
---@param ticks integer
---@param work function may block
---@return boolean ok
---@return any result the first, or the error
return function(ticks, work, ...)
  local outcome = {}
  skynet.fork(function(...)
    outcome.ok, outcome.result = pcall(work, ...)
    skynet.wakeup(outcome)
  end, ...)
  skynet.sleep(ticks, outcome)
  if outcome.ok == nil then return false, ("no answer in %d ms"):format(ticks * 10) end
  return outcome.ok, outcome.result
end
