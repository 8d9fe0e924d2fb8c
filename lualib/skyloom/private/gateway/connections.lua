-- A gateway's connections: admitting them, writing to them, and ending them. An idle one is a table, and no coroutine.
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local Census = require "skyloom.private.ports.census"
local codec = require "skyloom.private.websocket.codec"
local crypt = require "skynet.crypt"
local directory = require "skyloom.private.entity.directory"
local framing = require "skyloom.private.gateway.framing"
local output = require "skyloom.private.gateway.output"
local settings = require "skyloom.private.gateway.settings"
local streams = require "skyloom.private.ports.streams"
local values = require "skyloom.private.gateway.values"

local pcall, send, write, wrap = pcall, output.send, streams.write, framing.wrap

local MAX_TEXT_BYTES <const> = values.MAX_TEXT_BYTES
local NOTICE_TICKS <const> = 50

---@class skyloom.GatewayConnection: skyloom.Framing, skyloom.Stream
---@field number integer by which its entity knows it
---@field phase "new"|"login"|"open"|"ending"|"closed"
---@field peer skyloom.Peer? until it has logged in
---@field due integer? the tick of its login's deadline, or of its next ping
---@field pings integer that it has not answered
---@field allowance number messages that it may send at once
---@field refilled integer the tick for which that holds
---@field backlog integer? bytes that have come since all its input was last handled
---@field deferred string[]? what has come since it was paused for its rate
---@field has_left boolean? its stream has ended behind that
---@field key string? its entity
---@field host integer?
---@field generation integer? once the entity has taken it
---@field stream integer?
---@field pushed integer? the last push that it has been sent
---@field held any[]? notices that wait for the entity's answer to a login or a sync
---@field has_missed boolean? there were more than could be held
---@field doubtful integer? commands up to this one may have run on an earlier connection
---@field last_call integer?
---@field calls skyloom.ClientCall[]? the first is running
---@field farewell { code: string, text: string }? to be said once that has been answered

local connections = {}

---@type table<integer, skyloom.GatewayConnection>
connections.by_socket = streams.new_index()
---@type table<integer, skyloom.GatewayConnection>
connections.by_number = {}

---Connections, and the logins and logouts that outlive theirs. A stop waits for them.
connections.unfinished = 0

---Set by the logins: forgets a connection that has closed while it waited for its turn.
---@type fun(connection: skyloom.GatewayConnection)
connections.withdraw = nil

---It starts at random, since an entity may remember a number from before the node's restart.
local last_number = string.unpack("<i8", crypt.randomkey()) >> 2
local census = Census.new(settings)
connections.census = census

---- Admitting ----

---@param connection skyloom.GatewayConnection
local function end_late_login(connection)
  connections.dismiss(connection, "retry", "the login has taken too long")
end

---Takes a socket's events from now on.
---@param id integer
---@param peer skyloom.Peer
---@param session userdata? its encryption
---@return skyloom.GatewayConnection
function connections.open(id, peer, session)
  last_number = last_number + 1
  local connection = {
    id = id, number = last_number, phase = "new", tls = session, peer = peer, pings = 0,
    decoder = peer.transport == "websocket" and codec.decoder(settings.max_message_bytes),
    allowance = settings.messages_per_s, refilled = skynet.now(), due = skynet.now() + settings.login_ticks + 1,
  }
  connections.by_socket[id], connections.by_number[last_number] = connection, connection
  connections.unfinished = connections.unfinished + 1
  census:count(peer.address, 1)
  agenda.add(connection.due, connection, end_late_login)
  streams.start(id)
  return connection
end

---@param connection skyloom.GatewayConnection that has logged in
function connections.establish(connection)
  census:identify(connection.peer.address)
  agenda.cancel(connection.due, connection)
  connection.phase, connection.peer = "open", nil
end

---- Writing ----

---@param connection skyloom.GatewayConnection
---@param ... any the message's items
---@return string? problem if JSON cannot hold them
function connections.say(connection, ...)
  if connection.tls or connection.phase == "closed" then
    local text, problem = values.encode(...)
    if text then write(connection, wrap(connection, text)) end
    return problem
  end
  local _, problem = pcall(send, connection.id, connection.decoder, MAX_TEXT_BYTES, ...)
  return problem
end

---- Ending ----

---Blocks.
---@param connection skyloom.GatewayConnection
local function detach(connection)
  pcall(directory.call, connection.host, connection.key, "@detach", "", { generation = connection.generation })
  connections.unfinished = connections.unfinished - 1
end

---Tells the entity that a connection which it has taken is gone.
---@param connection skyloom.GatewayConnection
function connections.log_out(connection)
  connections.unfinished = connections.unfinished + 1
  skynet.fork(detach, connection)
end

---@param connection skyloom.GatewayConnection
function connections.close(connection)
  if connection.phase == "closed" then return end
  streams.close(connection)
  agenda.cancel(connection.due, connection)
  connection.phase, connection.deferred, connection.held = "closed", nil, nil
  connections.by_socket[connection.id], connections.by_number[connection.number] = nil, nil
  connections.unfinished = connections.unfinished - 1
  census:count(connection.peer and connection.peer.address, -1)
  if connection.peer then connections.withdraw(connection) end
  if connection.generation then connections.log_out(connection) end
end

---Says `bye`, and closes.
---@param connection skyloom.GatewayConnection
---@param code string
---@param text any
function connections.dismiss(connection, code, text)
  connections.say(connection, "bye", code, values.as_text(text))
  connections.close(connection)
end

---As `dismiss`, once the call that is running has been answered. Nothing more is taken from the client.
---@param connection skyloom.GatewayConnection
---@param code string
---@param text string
function connections.wind_down(connection, code, text)
  if not connection.calls then return connections.dismiss(connection, code, text) end
  if connection.phase == "closed" then return end
  connection.phase, connection.farewell = "ending", { code = code, text = text }
end

---Ends a connection that its entity no longer knows. The notice that says why should be on its way; if it is lost, the
---client's next login finds out.
---@param connection skyloom.GatewayConnection
function connections.disown(connection)
  if connection.phase ~= "open" then return end
  connection.phase = "ending"
  skynet.timeout(NOTICE_TICKS, function()
    if not connection.farewell then connections.wind_down(connection, "retry", "the connection is out of date") end
  end)
end

return connections
