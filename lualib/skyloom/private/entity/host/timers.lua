-- An entity's timers. Passing ones last while it is in memory. Scheduled commands are stored, and wake it.
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local intake = require "skyloom.private.entity.host.intake"
local journal = require "skyloom.private.entity.host.journal"

local MAX_SCHEDULED <const>, MAX_SCHEDULED_BYTES <const> = 1024, 1 << 20
local LONGEST_RETRY_MS <const> = 3600 * 1000

---@class skyloom.Scheduled
---@field due integer Unix time in milliseconds
---@field method string
---@field arguments string
---@field failures integer?

local timers = { MAX_PASSING = 1024 }

---Set under virtual time: hears of each moment at which the store may have a command that is due.
---@type fun(wake_at: integer)?
timers.expect = nil

---@return integer # Unix time in milliseconds
function timers.clock()
  return skynet.starttime() * 1000 + skynet.now() * 10
end

---- Passing ----

---@class skyloom.EntityTimer
---@field package resident skyloom.Resident
---@field package method string
---@field package arguments string
---@field package due number in ticks, with the fraction that keeps a period from drifting
---@field package period number?
---@field package is_cancelled boolean?
---@field package request skyloom.Request? its last firing
---@field package turn skyloom.Turn? whose success it waits for
local Timer = {}
Timer.__index = Timer

---A timer counts towards the limit from when it is made, though it starts only once its handler has succeeded.
---@param turn skyloom.Turn
---@param timer skyloom.EntityTimer
function timers.count_in(turn, timer)
  timer.turn, turn.new_timers = turn, (turn.new_timers or 0) + 1
end

---@param timer skyloom.EntityTimer
local function leave_turn(timer)
  local turn = timer.turn
  if turn then timer.turn, turn.new_timers = nil, turn.new_timers - 1 end
end

---Stops the timer, even if it has fired and its message is still queued.
function Timer:cancel()
  local resident = self.resident
  leave_turn(self)
  self.is_cancelled = true
  if self.request and self.request.stage == "queued" then self.request.is_done = true end
  agenda.cancel(math.ceil(self.due), self)
  if not resident.timers or not resident.timers[self] then return end
  resident.timers[self], resident.timer_count = nil, resident.timer_count - 1
end

---@param timer skyloom.EntityTimer
local function fire(timer)
  local resident, period = timer.resident, timer.period
  if timer.is_cancelled then return end
  if period then
    timer.due = timer.due + period * ((skynet.now() - timer.due) // period + 1)
    agenda.add(math.ceil(timer.due), timer, fire)
    if timer.request and not timer.request.is_done then return end
  else
    timer:cancel()
  end
  timer.request = intake.add_own(resident, timer.method, timer.arguments)
end

---@param resident skyloom.Resident
---@param ms number
---@param repeats boolean
---@param method string
---@param arguments string
---@return skyloom.EntityTimer
function timers.new(resident, ms, repeats, method, arguments)
  return setmetatable({
    resident = resident, method = method, arguments = arguments, due = skynet.now() + ms / 10,
    period = repeats and ms / 10 or nil,
  }, Timer)
end

---@param resident skyloom.Resident
---@param timer skyloom.EntityTimer
function timers.start(resident, timer)
  leave_turn(timer)
  if timer.is_cancelled then return end
  resident.timers, resident.timer_count = resident.timers or {}, (resident.timer_count or 0) + 1
  resident.timers[timer] = true
  agenda.add(math.ceil(timer.due), timer, fire)
end

---- Scheduled ----

---@param alarm { resident: skyloom.Resident, due: integer }
local function ring(alarm)
  local resident = alarm.resident
  if resident.alarm ~= alarm then return end
  resident.alarm = nil
  intake.add_own(resident, "@due")
end

---Sets the alarm for the earliest scheduled command.
---@param resident skyloom.Resident
function timers.arm(resident)
  local wake_at, old = resident.books.wake_at, resident.alarm
  if old then agenda.cancel(old.due, old) end
  if not wake_at then
    resident.alarm = nil
    return
  end
  if timers.expect then timers.expect(wake_at) end
  resident.alarm = { resident = resident, due = skynet.now() + math.max(0, (wake_at - timers.clock() + 9) // 10) }
  agenda.add(resident.alarm.due, resident.alarm, ring)
end

---@param resident skyloom.Resident
---@return string? name
---@return skyloom.Scheduled?
function timers.earliest(resident)
  local first, earliest
  for name, scheduled in pairs(resident.books.scheduled or {}) do
    if not earliest or scheduled.due < earliest.due then first, earliest = name, scheduled end
  end
  return first, earliest
end

---@param resident skyloom.Resident
---@param changes table<string, skyloom.Scheduled|false>
---@return string? # why they cannot be made
function timers.refusal(resident, changes)
  local count, bytes = 0, 0
  for _, list in ipairs { changes, resident.books.scheduled } do
    for name, scheduled in pairs(list) do
      if scheduled and (list == changes or changes[name] == nil) then
        count, bytes = count + 1, bytes + #scheduled.arguments + #name
      end
    end
  end
  if count <= MAX_SCHEDULED and bytes <= MAX_SCHEDULED_BYTES then return nil end
  return ("an entity may have %d scheduled commands, of %d bytes in all"):format(MAX_SCHEDULED, MAX_SCHEDULED_BYTES)
end

---@param resident skyloom.Resident
---@param changes table<string, skyloom.Scheduled|false>
function timers.change(resident, changes)
  local books = resident.books
  books.scheduled = books.scheduled or {}
  for name, scheduled in pairs(changes) do books.scheduled[name] = scheduled or nil end
  local _, earliest = timers.earliest(resident)
  books.wake_at, books.scheduled = earliest and earliest.due, earliest and books.scheduled
  journal.unit(resident).has_row = true
  timers.arm(resident)
end

---@param failed { method: string, arguments: string, failures: integer? }
---@return skyloom.Scheduled # its next try, after a pause that doubles
function timers.retry(failed)
  local failures = (failed.failures or 0) + 1
  local pause = math.min(250 << math.min(failures, 20), LONGEST_RETRY_MS)
  return { due = timers.clock() + pause, method = failed.method, arguments = failed.arguments, failures = failures }
end

---@param resident skyloom.Resident
function timers.stop_all(resident)
  for timer in pairs(resident.timers or {}) do timer:cancel() end
  if resident.alarm then agenda.cancel(resident.alarm.due, resident.alarm) end
  resident.alarm = nil
  if timers.expect and resident.books and resident.books.wake_at then timers.expect(resident.books.wake_at) end
end

return timers
