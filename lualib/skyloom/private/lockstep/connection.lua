-- A client's connection, over any transport: its hello, and then the bytes for its room.
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local core = require "skyloom.private.lockstep.core"
local Match = require "skyloom.private.lockstep.hosted_match"

---@class skyloom.ListenSettings: skyloom.ListenOptions, skyloom.PortSettings
---@field hello_ticks integer
---@field census skyloom.Census

---@class skyloom.RoomConnection: skyloom.Seated, skyloom.Stream
---@field phase "new"|"seated"|"closed"
---@field send fun(self: skyloom.RoomConnection, bytes: string) the transport's
---@field hang_up fun(self: skyloom.RoomConnection) the transport's
---@field package census skyloom.Census
---@field package address string? until it has shown a ticket
---@field package greeting string? what it has sent until then
---@field package due integer the tick by which it must have
---@field package match skyloom.HostedMatch?
local Connection = {}
Connection.__index = Connection

local last_number = 0

function Connection:close()
  if self.phase == "closed" then return end
  self:hang_up()
  self.phase = "closed"
  agenda.cancel(self.due, self)
  self.census:count(self.address, -1)
  if self.match then self.match:lose(self) end
end

---@param code "retry"|"denied"|"invalid"
---@param text string
function Connection:dismiss(code, text)
  if self.phase == "closed" then return end
  self:send(core.bye(code, text))
  self:close()
end

---@package
---@param stream string
function Connection:greet(stream)
  local ticket, bye = core.ticket_of(stream)
  self.greeting = not ticket and stream or nil
  if ticket then
    local match, seat = Match.find(ticket)
    if not match then return self:dismiss("denied", "the ticket is unknown, or its match is over") end
    agenda.cancel(self.due, self)
    self.census:identify(self.address)
    self.phase, self.match, self.address = "seated", match, nil
    bye = match:admit(self, seat, stream)
  end
  if not bye then return end
  self:send(bye)
  self:close()
end

---@param bytes string the next of its stream
function Connection:take(bytes)
  if self.phase == "seated" then return self.match:receive(self, bytes) end
  if self.phase == "new" then self:greet(self.greeting .. bytes) end
end

---@param connection skyloom.RoomConnection
local function end_late_hello(connection)
  if connection.phase == "new" then connection:dismiss("retry", "the hello has taken too long") end
end

---@param self table with `send`, `hang_up`, and the transport's own fields
---@param address string
---@param settings skyloom.ListenSettings
---@return skyloom.RoomConnection
function Connection.open(self, address, settings)
  last_number = last_number + 1
  self.number, self.phase, self.address, self.greeting = last_number, "new", address, ""
  self.census, self.due = settings.census, skynet.now() + settings.hello_ticks + 1
  settings.census:count(address, 1)
  agenda.add(self.due, self, end_late_hello)
  return setmetatable(self, Connection)
end

return Connection
