-- A room as the server runs it: its timer, its tickets, its clients and its events.
local skynet = require "skynet"
local core = require "skyloom.private.lockstep.core"
local desyncs = require "skyloom.private.lockstep.desyncs"
local Game = require "skyloom.private.lockstep.game"
local host = require "skyloom.private.host"
local metrics = require "skyloom.private.metrics"
local Recording = require "skyloom.private.lockstep.recording"
local states = require "skyloom.state"

local deadline_ms, next_event, timeout_at = core.deadline_ms, core.next_event, host.timeout_at

local count_rooms = metrics.gauge "skyloom_rooms"
local count_clients = metrics.gauge "skyloom_room_clients"
local count_frames = metrics.counter "skyloom_room_frames_total"
local count_delay_us = metrics.counter "skyloom_room_frame_delay_seconds_total"
local count_desyncs = metrics.counter "skyloom_room_desyncs_total"

---A connection, as a room knows it.
---@class skyloom.Seated
---@field number integer
---@field send fun(self: any, bytes: string)
---@field close fun(self: any) it then calls `Match:lose`

---@class skyloom.HostedMatch
---@field name string for the log
---@field core userdata
---@field settings skyloom.RoomSettings
---@field recording skyloom.Recording?
---@field package clients table<integer, skyloom.Seated>
---@field last_frame integer? once it has ended
---@field package game skyloom.RoomGame?
---@field package tickets table<integer, string> by seat, 0 being the spectators'
---@field package send fun() carries out its events
---@field package unpublished integer desyncs that wait for the disk
local Match = {}
Match.__index = Match

---Those whose `on_end` has not returned.
---@type table<skyloom.HostedMatch, true>
Match.unfinished = {}

---@type table<string, skyloom.HostedMatch>
local by_ticket = {}
local last_number = 0

---- Tickets ----

---@param seat integer
---@return string
function Match:ticket(seat)
  local ticket = self.tickets[seat]
  if not ticket then
    ticket = core.secret()
    self.tickets[seat], by_ticket[ticket] = ticket, not self.last_frame and self or nil
  end
  return ticket
end

---@param ticket string
---@return skyloom.HostedMatch?
---@return integer seat
function Match.find(ticket)
  local match = by_ticket[ticket]
  for seat, held in pairs(match and match.tickets or {}) do
    if held == ticket then return match, seat end
  end
  return nil, 0
end

---- Events ----

---@package
---@param name string of a callback, which gets a coroutine of its own
function Match:tell(name, ...)
  if self.settings[name] then skynet.fork(self.settings[name], ...) end
end

---Blocks.
---@package
---@param report skyloom.Desync
---@param text string
function Match:publish(report, text)
  desyncs.publish(self, report, text)
  self.unpublished = self.unpublished - 1
  self:tell("on_desync", report)
end

---Blocks.
---@package
---@param reason string
---@param result any
function Match:conclude(reason, result)
  local _ <close> = setmetatable({}, { __close = function() Match.unfinished[self] = nil end })
  local problem = self.recording and self.recording:finish()
  -- So that `on_end` starts after every other callback.
  repeat skynet.yield() until self.unpublished == 0
  core.free(self.core)
  local on_end = self.settings.on_end
  self.recording = nil
  if on_end then on_end(reason, result, problem) end
end

---@package
---@param event string
---@param number integer
---@param text string
function Match:handle(event, number, text)
  if event == "close" then
    -- Forgotten first, or each close would carry out the next from within `lose`, as deep as there are clients.
    local client = self:forget(number)
    if client then client:close() end
  elseif event == "joined" then
    self:tell("on_join", number > 0 and number or nil)
  elseif event == "left" then
    self:tell("on_leave", number > 0 and number or nil, text)
  elseif event == "desync" then
    count_desyncs(1)
    skynet.fork(self.publish, self, desyncs.read(self, number))
    -- Only now, or a read that raises would leave `conclude` waiting for ever.
    self.unpublished = self.unpublished + 1
  elseif event == "ended" then
    count_rooms(-1)
    for _, ticket in pairs(self.tickets) do by_ticket[ticket] = nil end
    skynet.fork(self.conclude, self, text, self.game.result)
    self.last_frame, self.game = select(2, core.status(self.core)), nil
  end
end

---A client that closes meanwhile comes back here, so each event is taken before it is carried out.
---@package
function Match:carry_out_events()
  local clients = self.clients
  for text, event, number in next_event, self.core do
    if event ~= "send" then
      self:handle(event, number, text)
    elseif clients[number] then
      clients[number]:send(text)
    end
  end
end

---- Clients ----

---@param client skyloom.Seated
---@param seat integer
---@param stream string all that it has sent
---@return string? bye if it is refused
function Match:admit(client, seat, stream)
  local bye = core.admit(self.core, client.number, seat, stream)
  if bye then return bye end
  self.clients[client.number] = client
  count_clients(1)
  self:carry_out_events()
end

---@param client skyloom.Seated
---@param bytes string
function Match:receive(client, bytes)
  core.receive(self.core, client.number, bytes)
  self:carry_out_events()
end

---@package
---@param number integer
---@return skyloom.Seated? client unless it was not there
function Match:forget(number)
  local client = self.clients[number]
  self.clients[number] = nil
  if client then count_clients(-1) end
  return client
end

---@param client skyloom.Seated whose connection has closed
function Match:lose(client)
  if not self:forget(client.number) then return end
  core.lose(self.core, client.number)
  self:carry_out_events()
end

---@param slot integer
---@param reason string
function Match:kick(slot, reason)
  local ticket = self.tickets[slot]
  if ticket then self.tickets[slot], by_ticket[ticket] = nil, nil end
  core.kick(self.core, slot, reason)
  self:carry_out_events()
end

---- Time ----

---@package
function Match:tick()
  local _ <close> = self
  local late_us = core.tick(self.core)
  if not late_us then return end
  count_frames(1)
  count_delay_us(late_us)
  self.game:seal(self.core, self.send)
end

---Ends each tick, even one that is stopped in a loop.
---@package
function Match:__close()
  local problem = self.game:take_problem()
  if problem then
    local _, frame = core.status(self.core)
    skynet.error(("lockstep: %s ends at frame %d, since its game has failed: %s"):format(self.name, frame, problem))
    -- Clients hear this, so it names no file.
    core.finish(self.core, "the game has failed")
  end
  self:carry_out_events()
  if not self.last_frame then timeout_at(deadline_ms(self.core) --[[@as integer]], self.tick, self) end
end

---Blocks, and raises if the game or the replay cannot begin.
---@param settings skyloom.RoomSettings
---@return skyloom.HostedMatch
function Match.open(settings)
  local is_plain, data = pcall(states.encode, settings.data)
  if not is_plain then error("lockstep: in data, " .. data, 0) end
  local game = Game.new(settings)
  last_number = last_number + 1
  local self = setmetatable({
    name = ("room %d (%s)"):format(last_number, settings.game or "a relay"), settings = settings, game = game,
    core = core.room(settings, game.code_hash, settings.data == nil and "" or data),
    clients = {}, tickets = {}, unpublished = 0,
  }, Match)
  self.send = function() self:carry_out_events() end
  if settings.replay then
    self.recording = Recording.new(self.core, settings.replay)
    local problem = self.recording:create()
    if problem then error("lockstep: " .. problem, 0) end
    self.recording:start()
  end
  Match.unfinished[self] = true
  count_rooms(1)
  timeout_at(0, self.tick, self)
  return self
end

return Match
