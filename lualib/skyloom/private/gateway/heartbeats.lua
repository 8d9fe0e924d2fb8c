-- Pings, and what their answers tell the entity.
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local connections = require "skyloom.private.gateway.connections"
local pushes = require "skyloom.private.gateway.pushes"
local settings = require "skyloom.private.gateway.settings"

local MAX_UNANSWERED <const> = 3

local heartbeats = {}

---@param connection skyloom.GatewayConnection
local function beat(connection)
  if connection.phase == "closed" then return end
  if connection.pings >= MAX_UNANSWERED and connection.phase == "open" then
    if connection.deferred then return connections.dismiss(connection, "flood", "it sends faster than its limit") end
    return connections.dismiss(connection, "retry", "three pings are unanswered")
  end
  connection.pings, connection.due = connection.pings + 1, skynet.now() + settings.heartbeat_ticks
  connections.say(connection, "ping")
  agenda.add(connection.due, connection, beat)
end

---The first comes at a random time, so that a crowd which has logged in together is not pinged together.
---@param connection skyloom.GatewayConnection
function heartbeats.start(connection)
  connection.due = skynet.now() + math.random(settings.heartbeat_ticks)
  agenda.add(connection.due, connection, beat)
end

---@param connection skyloom.GatewayConnection
---@param seen any
---@return string? breach of the protocol
function heartbeats.pong(connection, seen)
  if math.type(seen) ~= "integer" then return "a pong has the number of the last push" end
  if connection.pings == 0 then return end
  connection.pings = connection.pings - 1
  skynet.fork(pushes.acknowledge, connection, seen)
end

return heartbeats
