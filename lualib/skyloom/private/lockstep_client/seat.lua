-- One seat in one match, over any number of connections: the protocol, with no game. It behaves as Rust's `Client`
-- does, to the byte.
local bytes = require "skyloom.private.lockstep_client.bytes"
local Clock = require "skyloom.private.lockstep_client.clock"
local frames = require "skyloom.private.lockstep_client.frames"
local Queue = require "skyloom.private.lockstep_client.queue"
local Reports = require "skyloom.private.lockstep_client.reports"
local wire = require "skyloom.private.lockstep_client.wire"

local PING_INTERVAL_MS <const>, SILENCE_MS <const> = 250, 5000
local FRAMES_PER_ACK <const> = 32
local INPUT_WINDOW <const> = 256
local SPARE_LEAD_MS <const> = 500
---A room sends 1,024 frames ahead. After many reconnections more may wait, but not this many.
local MAX_WAITING_EVENTS <const> = 1 << 16
local DOES_NOT_FIT <const> = "a message does not fit the match"

---@class skyloom.SeatLink
---@field unread string[]
---@field missing integer the bytes that must come before `unread` is worth joining
---@field unsent string[]
---@field unsent_bytes integer
---@field is_welcomed boolean
---@field heard_at integer
---@field ping_at integer
---@field acked integer

---@class skyloom.Seat
---@field start skyloom.MatchStart? once it has been welcomed
---@field slot integer 0 for a spectator
---@field received skyloom.Frame
---@field clock skyloom.RoomClock
---@field events skyloom.Fifo of tables, whose `kind` is started, keyframe, frame, status or closed
---@field is_closed boolean
---@field retry_text string? why the room has asked for a new connection, until one is made
---@field package ticket string
---@field package session integer
---@field package attempt integer
---@field package link skyloom.SeatLink?
---@field package sealed integer the newest frame known to be sealed, which may not have come yet
---@field package taken integer the last frame that the game has taken
---@field package status table?
---@field package reports skyloom.Reports
---@field package inputs skyloom.Fifo of a frame and its input, which the room may lack, for a new connection
---@field package last_input { frame: integer, input: integer }
---@field package queued_inputs skyloom.Fifo that wait because their frame already has one
local Seat = {}
Seat.__index = Seat

---@param ticket string
---@param session integer
---@return skyloom.Seat
function Seat.new(ticket, session)
  return setmetatable({
    ticket = ticket, session = session, attempt = 0, slot = 0, received = frames.initial(0), sealed = 0, taken = 0,
    clock = Clock.new(), events = Queue.new(), inputs = Queue.new(), last_input = { frame = 0, input = 0 },
    queued_inputs = Queue.new(), is_closed = false,
  }, Seat)
end

---@param link skyloom.SeatLink
---@param message string
local function write(link, message)
  link.unsent[#link.unsent + 1], link.unsent_bytes = message, link.unsent_bytes + #message
end

---@param self skyloom.Seat
---@param message string
local function say(self, message)
  if self:is_welcomed() then write(self.link, message) end
end

---- Inputs ----

---@param frame integer
---@param input integer
---@return boolean taken false unless the frame is after the last such frame, and within the window
function Seat:input_for(frame, input)
  if self.slot == 0 or frame <= self.last_input.frame or frame > self.sealed + INPUT_WINDOW then return false end
  self.last_input = { frame = frame, input = input }
  self.inputs:push(self.last_input)
  say(self, wire.input(frame, input))
  return true
end

---A frame's input cannot be taken back. A silent room may have paused, and inputs that followed the clock alone would
---then hold the controls for as long again.
---@return integer frame the last for which to play an input now
function Seat:furthest_frame()
  return self.sealed + 1 + math.floor((self.clock.round_trip_ms or 0) + SPARE_LEAD_MS) * self.start.rate_hz // 1000
end

---@param self skyloom.Seat
local function play_queued_input(self)
  local input = self.queued_inputs:get(1)
  if input and self:input_for(self.sealed + 1 + self.start.input_delay, input) then self.queued_inputs:pop() end
end

---@param input integer
---@return boolean taken
function Seat:input(input)
  if self.slot == 0 then return false end
  if self.start.fill == "repeat" then self.queued_inputs:pop() end
  local has_room = self.queued_inputs:size() < INPUT_WINDOW
  if has_room then self.queued_inputs:push(input) end
  play_queued_input(self)
  return has_room
end

---- The room's messages ----

---@param self skyloom.Seat
---@param code string
---@param text string
local function close(self, code, text)
  self.link, self.retry_text = nil, code == "retry" and text or nil
  if code == "retry" or self.is_closed then return end
  self.is_closed = true
  self.events:push { kind = "closed", code = code, text = text }
end

---@param self skyloom.Seat
---@param event table
local function push(self, event)
  self.events:push(event)
  if self.events:size() > MAX_WAITING_EVENTS then error("the room is too far ahead", 0) end
end

---@type table<string, fun(seat: skyloom.Seat, message: table, link: skyloom.SeatLink, now_ms: integer)>
local hear = {}

function hear.welcome(seat, message, link)
  local start, sealed = message.start, message.sealed
  if link.is_welcomed then error(DOES_NOT_FIT, 0) end
  if message.slot > start.players or sealed > frames.MAX then error("the welcome does not fit its match", 0) end
  if not seat.start then
    seat.start, seat.slot = start, message.slot
    seat.received, seat.reports = frames.initial(start.players), Reports.new(start.rate_hz)
    seat.events:push { kind = "started" }
  end
  for field, value in pairs(start) do
    local is_same = seat.start[field] == value and seat.slot == message.slot
    if not is_same then error("the ticket now leads to another match", 0) end
  end
  seat.sealed, link.is_welcomed, link.acked = sealed, true, seat.received.number
  seat.reports:resend()
  for index = 1, seat.inputs:size() do
    local played = seat.inputs:get(index)
    write(link, wire.input(played.frame, played.input))
  end
  -- The room has let go of the buttons that were held.
  if start.fill == "repeat" and seat.last_input.input ~= 0 and seat.queued_inputs:size() == 0 then
    seat:input_for(sealed + 1 + start.input_delay, seat.last_input.input)
  end
end

---Orders run in turn, so the room has no more use for those up to the one that the latest frame has.
---@param seat skyloom.Seat
local function forget_run_orders(seat)
  local inputs, order = seat.inputs, seat.received.inputs[seat.slot]
  if seat.start.fill ~= "empty" or order == 0 then return end
  for index = 1, inputs:size() do
    if inputs:get(index).frame > seat.received.number then return end
    if inputs:get(index).input == order then
      for _ = 1, index do inputs:pop() end
      return
    end
  end
end

---An order whose frame has come without it is late, and may yet be lost with the connection.
---@param seat skyloom.Seat
local function forget_past_inputs(seat)
  while seat.inputs:size() > 0 do
    local oldest = seat.inputs:get(1)
    local is_order = seat.start.fill == "empty" and oldest.input ~= 0
    if oldest.frame + (is_order and INPUT_WINDOW or 0) > seat.received.number then return end
    seat.inputs:pop()
  end
end

function hear.frames(seat, message)
  while message.from:remaining() > 0 do
    seat.received = frames.read_next(seat.received, message.from)
    push(seat, { kind = "frame", frame = seat.received })
    forget_run_orders(seat)
  end
  seat.sealed = math.max(seat.sealed, seat.received.number)
  forget_past_inputs(seat)
  play_queued_input(seat)
end

function hear.keyframe(seat, keyframe)
  if keyframe.frame.number > frames.MAX then error(DOES_NOT_FIT, 0) end
  seat.received = keyframe.frame
  for _ = 1, seat.events:size() do
    local event = seat.events:pop()
    if event.kind ~= "frame" and event.kind ~= "keyframe" then seat.events:push(event) end
  end
  seat.events:push(keyframe)
end

function hear.status(seat, status, link, now_ms)
  local before = seat.status
  seat.status, link.ping_at = status, now_ms
  seat.clock:reset()
  if not before or before.phase ~= status.phase or before.detail ~= status.detail then push(seat, status) end
end

function hear.pong(seat, pong, _, now_ms)
  if pong.sealed > frames.MAX then error(DOES_NOT_FIT, 0) end
  if math.ult(now_ms, pong.stamp) then error("a pong answers no ping", 0) end
  seat.clock:time_round_trip(now_ms - pong.stamp)
  seat.sealed = math.max(seat.sealed, pong.sealed)
  if seat.status and seat.status.phase == "running" then
    seat.clock:observe(pong.sealed + 1, pong.stamp + pong.next_in_ms, seat.start.rate_hz)
  end
end

function hear.request(seat, request, link)
  write(link, wire.state(request.frame, seat.reports:state(request.frame)))
  if link.unsent_bytes > 8 * wire.MAX_MESSAGE_BYTES then error("the room asks for too many states", 0) end
end

---@param self skyloom.Seat
---@param link skyloom.SeatLink
---@param now_ms integer
local function hear_all(self, link, now_ms)
  local stream = bytes.reader(table.concat(link.unread))
  while self.link do
    local encoded, missing = wire.split(stream)
    if not encoded then
      link.unread, link.missing = { stream:take(stream:remaining()) }, missing
      return
    end
    local message = wire.read(encoded, #self.received.inputs)
    if message and message.kind == "bye" then
      close(self, message.code, message.text)
    elseif message then
      if not link.is_welcomed and message.kind ~= "welcome" then error("the first message is not a welcome", 0) end
      hear[message.kind](self, message, link, now_ms)
    end
  end
end

---- Connections ----

---@param now_ms integer
function Seat:connect(now_ms)
  self.attempt, self.retry_text = self.attempt + 1, nil
  self.link = {
    unread = {}, missing = 1, unsent = {}, unsent_bytes = 0, is_welcomed = false, heard_at = now_ms, ping_at = 0,
    acked = 0,
  }
  write(self.link, wire.hello(self.ticket, self.session, self.attempt, self.received.number))
end

function Seat:disconnect()
  self.link = nil
end

---@param now_ms integer
---@return boolean
function Seat:needs_connection(now_ms)
  return not self.is_closed and (not self.link or now_ms > self.link.heard_at + SILENCE_MS)
end

---@return boolean # whether the room has answered on this connection
function Seat:is_welcomed()
  return self.link ~= nil and self.link.is_welcomed
end

---@param piece string
---@param now_ms integer
function Seat:receive(piece, now_ms)
  local link = self.link
  if not link then return end
  link.heard_at, link.unread[#link.unread + 1], link.missing = now_ms, piece, link.missing - #piece
  if link.missing > 0 then return end
  local ok, problem = pcall(hear_all, self, link, now_ms)
  if not ok then close(self, "invalid", "bad message: " .. tostring(problem)) end
end

---@param now_ms integer
---@return string
function Seat:take_output(now_ms)
  local link = self.link
  if not link then return "" end
  if link.is_welcomed and not self.is_closed then
    -- Hashes go first: at the end of a match, the last acknowledgement says that there are no more.
    write(link, self.reports:take())
    local taken, status, is_ping_due = self.taken, self.status, now_ms >= link.ping_at
    local is_over = status and status.phase == "over" and status.detail == taken
    if taken > link.acked and (is_ping_due or is_over or taken >= link.acked + FRAMES_PER_ACK) then
      link.acked = taken
      write(link, wire.ack(taken))
    end
    if is_ping_due then
      link.ping_at = now_ms + PING_INTERVAL_MS
      write(link, wire.ping(now_ms))
    end
  end
  local output = table.concat(link.unsent)
  link.unsent, link.unsent_bytes = {}, 0
  return output
end

function Seat:leave()
  say(self, wire.LEAVE)
  self.is_closed = true
end

---- The game ----

---@return table? event
function Seat:next_event()
  local event = self.events:pop()
  if event and event.frame then self.taken = event.frame.number end
  if event and event.kind == "keyframe" then
    self.reports:forget_hashes()
    if self:is_welcomed() then self.link.acked = self.taken end
    say(self, wire.restored(self.taken))
  end
  return event
end

---@param frame integer
---@param encoded_state string
function Seat:report(frame, encoded_state)
  self.reports:add(frame, encoded_state)
end

return Seat
