-- Timers in milliseconds, which can repeat and be cancelled. See docs/lua-services.md.
local host = require "skyloom.private.host"
local schedule = require "skyloom.private.time.schedule"

local now_ms = host.now_ms

local MAX_MS <const> = 1 << 40

local timer = {}

---@class skyloom.Timer: skyloom.Appointment
---@field package work function? nil once it is cancelled or spent
---@field package arguments table?
---@field package period integer?
local Timer = {}
Timer.__index = Timer

---Stops the timer, and lets go of its function and arguments. A run that has begun goes on.
---A `<close>` variable does the same.
---@return boolean prevented whether a run was still to come
function Timer:cancel()
  local prevented = self.work ~= nil
  self.work, self.arguments = nil, nil
  schedule.remove(self)
  return prevented
end

Timer.__close = Timer.cancel

---A closer, so that the next run is set however this one ends.
local next_run = {
  __close = function(run)
    local self = run[1]
    if not self.work then return end
    local periods = math.max(1, -((self.due - now_ms()) // self.period))
    self.due = self.due + periods * self.period
    schedule.add(self)
  end,
}

local Running = { __index = Timer, __close = Timer.cancel }

---Blocks if the timer's function does.
---@param self skyloom.Timer
function Running.__call(self)
  local work, arguments = self.work, self.arguments
  -- One that was due at the same time may have cancelled it.
  if not work then return end
  local _ <close> = self.period and setmetatable({ self }, next_run)
  if not self.period then self.work, self.arguments = nil, nil end
  if arguments then work(table.unpack(arguments, 1, arguments.n)) else work() end
end

---Raises at the caller's caller.
---@param ms any
---@param least integer
---@return integer
local function whole_ms(ms, least)
  local whole = math.type(ms) and math.tointeger(ms)
  if whole and whole >= least and whole <= MAX_MS then return whole end
  error(("timer: the time must be a whole number of milliseconds from %d to 2^40, not %s"):format(least, ms), 3)
end

---@param ms integer
---@param period integer?
---@param work function
---@return skyloom.Timer
local function set(ms, period, work, ...)
  -- Level 2 is the public function's caller, since this is its tail call.
  if type(work) ~= "function" then error("timer: expected a function, not " .. type(work), 2) end
  local arguments = select("#", ...) > 0 and table.pack(...) or nil
  local self = setmetatable({ due = now_ms() + ms, period = period, work = work, arguments = arguments }, Running)
  schedule.add(self)
  return self
end

---Runs `work(...)` once, in a new coroutine.
---Timers with one deadline start in the order in which they were set.
---@param ms integer
---@param work function may block
---@return skyloom.Timer
function timer.after(ms, work, ...)
  return set(whole_ms(ms, 0), nil, work, ...)
end

---Runs `work(...)` at each multiple of `ms` from now. Those that pass before a run has ended are skipped. An error is
---logged, and the timer goes on.
---@param ms integer
---@param work function may block
---@return skyloom.Timer
function timer.every(ms, work, ...)
  ms = whole_ms(ms, 1)
  return set(ms, ms, work, ...)
end

---Blocks.
---@param ms integer
function timer.sleep(ms)
  local token = {}
  local _ <close> = set(whole_ms(ms, 0), nil, host.wakeup, token)
  host.wait(token)
end

---@return integer # milliseconds on the node's clock, which never goes back
function timer.now()
  return now_ms()
end

return timer
