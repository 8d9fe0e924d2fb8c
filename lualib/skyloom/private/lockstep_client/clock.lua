-- A client's estimate of when the room seals each frame. A pong says how long before the next deadline its ping came,
-- so an input that is sent that much later than the ping was would just make that frame.
local SAMPLES <const>, MARGIN_MS <const> = 16, 5

---@class skyloom.RoomClock
---@field round_trip_ms number? smoothed
---@field package origins_ms integer[] by each recent pong, the time at which an input for frame 0 was due
---@field package origin_ms integer?
---@field package rate_hz integer
local Clock = {}
Clock.__index = Clock

---@return skyloom.RoomClock
function Clock.new()
  return setmetatable({ origins_ms = {}, rate_hz = 1 }, Clock)
end

---@param sample_ms integer
function Clock:time_round_trip(sample_ms)
  self.round_trip_ms = ((self.round_trip_ms or sample_ms) * 7 + sample_ms) / 8
end

---It allows for all but the slowest eighth of the pings, so that one lost packet does not move it.
---@param frame integer
---@param due_at_ms integer
---@param rate_hz integer
function Clock:observe(frame, due_at_ms, rate_hz)
  local origins_ms = self.origins_ms
  if #origins_ms == SAMPLES then table.remove(origins_ms, 1) end
  origins_ms[#origins_ms + 1] = due_at_ms - frame * 1000 // rate_hz
  local sorted = { table.unpack(origins_ms) }
  table.sort(sorted)
  self.origin_ms, self.rate_hz = sorted[#sorted // 8 + 1] - MARGIN_MS, rate_hz
end

---The room's frames count from a new moment.
function Clock:reset()
  self.origins_ms, self.origin_ms = {}, nil
end

---@param now_ms integer
---@return integer? frame the first that an input sent now should be in time for; nil while the room is not running
---@return number? since_ms the time at which it became the first
function Clock:first_open_frame(now_ms)
  if not self.origin_ms then return nil end
  local thousandths = (now_ms - self.origin_ms) * self.rate_hz
  local frame = (thousandths - math.fmod(thousandths, 1000)) // 1000 + 1
  if frame >> 32 ~= 0 then return nil end
  return frame, self.origin_ms + (frame - 1) * 1000 / self.rate_hz
end

return Clock
