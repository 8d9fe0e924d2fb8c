-- A game's side of a match: it runs the seat's frames through the simulation, and reports on them.
local frames = require "skyloom.private.lockstep_client.frames"
local options = require "skyloom.private.options"
local Seat = require "skyloom.private.lockstep_client.seat"
local start = require "skyloom.private.lockstep_client.start"
local states = require "skyloom.state"

local MAX_TICKET_BYTES <const> = 256
local OPTION_TYPES <const> = {
  ticket = "string", simulation = "table", check_code = "boolean", on_frame = "function", on_restore = "function",
  on_status = "function",
}
---Half the time between pings.
local IDLE_MS <const> = 125
---A frame is shown for this part of its time, so that the delay which a late one has caused drains away.
local HASTE <const> = 0.95

---The callbacks run within `update`, and must not call it or change what they are given.
---@class skyloom.MatchOptions
---@field ticket string
---@field simulation? skyloom.Simulation without one there is no state, and frames are only passed to `on_frame`
---@field check_code? boolean leave a match whose code hash is not the simulation's; true by default
---@field frames_per_update? integer the most that one `update` runs while it catches up; 64 by default
---@field session? integer tells this client from another with the same ticket; random by default
---@field on_frame? fun(frame: integer, inputs: integer[], state: table?)
---@field on_restore? fun(frame: integer, state: table?) a keyframe, perhaps an older one, has replaced the state
---@field on_status? fun(phase: string, missing: integer[]) with the slots that the room waits for

---@class skyloom.Match
---@field start skyloom.MatchStart? once the room has answered
---@field slot integer? nil for a spectator
---@field phase "connecting"|"waiting"|"running"|"paused"|"over"
---@field frame integer the newest that has been run
---@field state table? after that frame, to be read only
---@field confirmed_frame integer the last of the room's that has been run
---@field confirmed_state table?
---@field is_connected boolean whether the room has answered on this connection
---@field round_trip_ms number?
---Once it is over for this client. The code is the room's, "left", "mismatch" for another code hash, or "failed" if the
---simulation has raised or a keyframe was no state.
---@field ending { code: string, text: string }?
---@field wake function? for a driver: it is called when there is something new to send
---@field protected options skyloom.MatchOptions
---@field protected seat skyloom.Seat
---@field protected confirmed skyloom.Frame
---@field protected shown_at number when `state` began to be shown
---@field protected shown_ms number for how long
---@field private received_at integer when the last frame came
---@field private encoded string? the confirmed state
---@field private previous string|table|nil the state before it, encoded until `view` wants it
local Match = {}
Match.__index = Match

---@param now_ms any
---@return integer
local function whole_ms(now_ms)
  local whole = type(now_ms) == "number" and now_ms >= 0 and math.tointeger(now_ms // 1)
  return whole or error("the time must be a number of milliseconds, from 0 up", 3)
end

---@generic T
---@param class T
---@param given skyloom.MatchOptions
---@param numbers table<string, skyloom.Range> the class's own options, to which this adds
---@return T
function Match.new(class, given, numbers)
  numbers.frames_per_update, numbers.session = { 64, 1, 1 << 16 }, { math.random(0), math.mininteger, math.maxinteger }
  local read = options.read("match", given, OPTION_TYPES, numbers)
  options.expect("match", read.ticket and #read.ticket <= MAX_TICKET_BYTES, "a ticket of up to 256 bytes is needed")
  options.expect("match", not read.simulation or read.simulation.advance, "simulation must be what `load` gives")
  return setmetatable({
    options = read, seat = Seat.new(read.ticket, read.session), phase = "connecting",
    is_connected = false, frame = 0, confirmed_frame = 0, shown_at = 0, shown_ms = 0, received_at = 0,
  }, class)
end

---- The connection ----

---@param now_ms number
---@return boolean needed there is none, or the room has asked for a new one, or has been silent for 5 s
---@return string? reason the room's, if it has asked
function Match:needs_connection(now_ms)
  return self.seat:needs_connection(whole_ms(now_ms)), self.seat.retry_text
end

---Begins a new connection, and forgets any older one.
---@param now_ms number
function Match:connect(now_ms)
  self.seat:connect(whole_ms(now_ms))
  self.is_connected = false
end

---Tells it that its connection has closed.
function Match:disconnect()
  self.seat:disconnect()
  self.is_connected = false
end

---@param bytes string from the connection, cut anywhere
---@param now_ms number
function Match:receive(bytes, now_ms)
  if type(bytes) ~= "string" then error("the bytes must be a string, not " .. type(bytes), 2) end
  local now, before = whole_ms(now_ms), self.seat.received
  self.seat:receive(bytes, now)
  if self.seat.received ~= before then self.received_at = now end
  self.is_connected, self.round_trip_ms = self.seat:is_welcomed(), self.seat.clock.round_trip_ms
end

---- What `skyloom.rollback` does differently ----

---@protected
---@return number due_at the time for the first of the frames that wait
function Match:due_at()
  return self.seat.events:size() > 1 and 0 or math.max(self.shown_at + self.shown_ms, self.received_at)
end

---The confirmed state has changed.
---@protected
---@param began_at number? nil if it was replaced, and not stepped
function Match:show_confirmed(began_at)
  self.frame, self.state = self.confirmed_frame, self.confirmed_state
  if began_at then self.shown_at, self.shown_ms = began_at, HASTE * 1000 / self.start.rate_hz end
end

---@protected
---@param _now_ms integer
---@return number? due_at the time at which it has more to do
function Match.look_ahead(_, _now_ms) end

---@protected
---@param input integer
---@return boolean taken
function Match:play(input)
  return self.seat:input(input)
end

---@protected
---@return table? state the one before `state`
function Match:previous_state()
  if type(self.previous) == "string" then self.previous = states.decode(self.previous --[[@as string]]) end
  return self.previous --[[@as table?]]
end

---- Events ----

---@protected
---@param code string
---@param text string
function Match:finish(code, text)
  if self.ending then return end
  if not self.seat.is_closed then self.seat:leave() end
  self.ending = { code = code, text = text }
  self:show_confirmed()
end

---Ends the match if `work`, which runs the simulation, raises.
---@protected
---@param work function
---@return boolean ok
function Match:attempt(work, ...)
  local ok, problem = pcall(work, self, ...)
  if not ok then self:finish("failed", tostring(problem)) end
  return ok
end

---@private
---@param name string
function Match:tell(name, ...)
  local callback = self.options[name]
  if callback then callback(...) end
end

---@private
---@param keyframe skyloom.Keyframe
function Match:restore(keyframe)
  local simulation = self.options.simulation
  if simulation then self.confirmed_state = start.state(simulation, self.start, keyframe) end
  self.confirmed, self.confirmed_frame, self.encoded, self.previous = keyframe.frame, keyframe.frame.number, nil, nil
  self:show_confirmed()
end

---@private
---@param frame skyloom.Frame
---@param began_at number
function Match:confirm(frame, began_at)
  local simulation, state = self.options.simulation, self.confirmed_state
  if simulation and state then
    self.previous = self.encoded or states.encode(state)
    frames.run(simulation, state, frame)
    self.encoded = states.encode(state)
    self.seat:report(frame.number, self.encoded)
  end
  self.confirmed, self.confirmed_frame = frame, frame.number
  self:show_confirmed(began_at)
end

---@private
function Match:begin()
  local match, simulation = assert(self.seat.start), self.options.simulation
  self.start, self.slot = match, self.seat.slot > 0 and self.seat.slot or nil
  local is_checked = self.options.check_code ~= false and match.code_hash ~= 0
  if simulation and is_checked and match.code_hash ~= simulation.code_hash then
    local text = "the match's code has the hash %016x, and this client's has %016x"
    return self:finish("mismatch", text:format(match.code_hash, simulation.code_hash))
  end
  self:attempt(self.restore, { frame = frames.initial(match.players), state = "" })
end

---@private
---@param event table
---@param began_at number
function Match:handle(event, began_at)
  if event.kind == "frame" then
    if not self:attempt(self.confirm, event.frame, began_at) then return end
    self:tell("on_frame", event.frame.number, event.frame.inputs, self.confirmed_state)
  elseif event.kind == "keyframe" then
    if self:attempt(self.restore, event) then self:tell("on_restore", self.confirmed_frame, self.confirmed_state) end
  elseif event.kind == "status" then
    self.phase = event.phase
    if event.phase == "over" then self:show_confirmed() end
    self:tell("on_status", event.phase, frames.slots(event.phase == "over" and 0 or event.detail))
  elseif event.kind == "started" then
    self:begin()
  else
    self:finish(event.code, event.text)
  end
end

---@private
---@param now_ms integer
---@return number due_at the time at which it has more to do
function Match:run_events(now_ms)
  local frames_left = self.options.frames_per_update
  while not self.ending and self.seat.events:size() > 0 do
    local began_at = now_ms
    if self.seat.events:get(1).kind == "frame" then
      local due_at = self:due_at()
      if frames_left == 0 or due_at > now_ms then return due_at end
      frames_left, began_at = frames_left - 1, due_at > 0 and due_at or now_ms
    end
    self:handle(assert(self.seat:next_event()), began_at)
  end
  return not self.ending and self:look_ahead(now_ms) or math.huge
end

---- What a game uses ----

---Runs the frames that are due. Call it for each picture, or else after `receive` and `input` and when it says.
---@param now_ms number
---@return string bytes to send, which may be none
---@return integer wait_ms until the next update
function Match:update(now_ms)
  local now = whole_ms(now_ms)
  local due_at = self:run_events(now)
  return self.seat:take_output(now), math.ceil(math.max(0, math.min(due_at - now, IDLE_MS)))
end

---With `fill = "repeat"` the input is held until the next. With `"empty"` it is an order, which runs once.
---@param input integer
---@return boolean taken false for a spectator, before the room has answered, and if 256 orders wait
function Match:input(input)
  local integer = math.type(input) and math.tointeger(input) or error("an input must be an integer", 2)
  if not self.slot or self.ending then return false end
  if integer == 0 and self.start.fill == "empty" then return true end
  local is_taken = self:play(integer)
  if self.wake then self.wake() end
  return is_taken
end

---What to draw. Both states are read only, hold until the next `update`, and are nil until the room has answered.
---A frame that comes early waits until the one before has been shown, unless a further one has come too. That adds at
---most one frame of delay, which then shrinks by 5% of a frame with each frame.
---@param now_ms number
---@return table? previous
---@return table? state
---@return number fraction of the way from the one to the other
function Match:view(now_ms)
  local fraction = self.shown_ms > 0 and (now_ms - self.shown_at) / self.shown_ms or 1
  return self:previous_state() or self.state, self.state, math.max(0, math.min(fraction, 1))
end

---Leaves for good, so that the room does not pause. Send what the next `update` gives, and then close the connection.
function Match:leave()
  self:finish("left", "it has left")
  if self.wake then self.wake() end
end

return Match
