-- As `skynet.fork`, for work that must start. A second stop in one message makes the scheduler drop every fork that is
-- queued, in case the loop is a chain of them. So the work is listed here, and forked again if it is left over.
local skynet = require "skynet"

local WATCH_TICKS <const> = 10
local WIDTH <const> = 4

---@type any[] a function and three arguments for each
local waiting = {}
local taken, added = 0, 0
local is_watching = false

---Blocks if the work does.
local function start_next()
  local at = taken
  if at == added then return end
  local work, a, b, c = waiting[at + 1], waiting[at + 2], waiting[at + 3], waiting[at + 4]
  waiting[at + 1], waiting[at + 2], waiting[at + 3], waiting[at + 4] = false, false, false, false
  taken = at + WIDTH
  if taken == added then taken, added = 0, 0 end
  return work(a, b, c)
end

local function fork_left_over()
  is_watching = taken < added
  if is_watching then skynet.timeout(WATCH_TICKS, fork_left_over) end
  for _ = 1, (added - taken) // WIDTH do skynet.fork(start_next) end
end

---@param work function may block
return function(work, a, b, c)
  if not is_watching then
    is_watching = true
    skynet.timeout(WATCH_TICKS, fork_left_over)
  end
  local at = added
  waiting[at + 1], waiting[at + 2], waiting[at + 3], waiting[at + 4] = work, a, b, c
  added = at + WIDTH
  skynet.fork(start_next)
end
