-- What a service's timers wait in: a binary heap, so that any of them can be taken out, over a few of the kernel's
-- timers, which cannot.
local host = require "skyloom.private.host"

local now_ms = host.now_ms

local schedule = {}

---@class skyloom.Appointment
---@field due integer a millisecond of the node's clock
---@field order integer? breaks ties
---@field place integer? in the heap

---@type skyloom.Appointment[]
local heap = {}
local last_order = 0
---When the kernel's timers ring, the earliest last.
---@type integer[]
local alarms = {}

---@param a skyloom.Appointment
---@param b skyloom.Appointment
---@return boolean
local function precedes(a, b)
  return a.due < b.due or a.due == b.due and a.order < b.order
end

---Puts `entry` in the gap at `place`, and moves it to where it belongs.
---@param entry skyloom.Appointment
---@param place integer
local function settle(entry, place)
  while place > 1 and precedes(entry, heap[place // 2]) do
    local parent = heap[place // 2]
    heap[place], parent.place, place = parent, place, place // 2
  end
  while true do
    local child, sibling = heap[place * 2], heap[place * 2 + 1]
    if sibling and precedes(sibling, child) then child = sibling end
    if not child or precedes(entry, child) then break end
    heap[place], child.place, place = child, place, child.place --[[@as integer]]
  end
  heap[place], entry.place = entry, place
end

---Does nothing if it is not waiting.
---@param entry skyloom.Appointment
function schedule.remove(entry)
  local place = entry.place
  if not place then return end
  local last = table.remove(heap)
  if last ~= entry then settle(last, place) end
  entry.place = nil
end

local ring

---@param millisecond integer
local function set_alarm(millisecond)
  host.timeout_at(millisecond, ring, millisecond)
  alarms[#alarms + 1] = millisecond
end

---@param millisecond integer
function ring(millisecond)
  for index = #alarms, 1, -1 do
    if alarms[index] == millisecond then
      table.remove(alarms, index)
      break
    end
  end
  local now = now_ms()
  while heap[1] and heap[1].due <= now do
    local entry = heap[1]
    schedule.remove(entry)
    host.fork(entry --[[@as function]])
  end
  if heap[1] and heap[1].due < (alarms[#alarms] or math.maxinteger) then set_alarm(heap[1].due) end
end

---Has `entry` called, in a coroutine of its own, once it is due.
---@param entry skyloom.Appointment with a `__call` metamethod
function schedule.add(entry)
  last_order = last_order + 1
  entry.order = last_order
  settle(entry, #heap + 1)
  local earliest = alarms[#alarms]
  if not earliest then return set_alarm(entry.due) end
  -- At most halfway to the next alarm, so that a run of ever earlier deadlines sets a few dozen and not one each.
  if entry.due < earliest then set_alarm(math.min(entry.due, (now_ms() + earliest) // 2)) end
end

return schedule
