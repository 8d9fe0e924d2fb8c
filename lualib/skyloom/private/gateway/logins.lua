-- From a client's first message to its `welcome`.
local skynet = require "skynet"
local connections = require "skyloom.private.gateway.connections"
local directory = require "skyloom.private.entity.directory"
local heartbeats = require "skyloom.private.gateway.heartbeats"
local log = require "skyloom.private.entity.log"
local names = require "skyloom.private.entity.names"
local pushes = require "skyloom.private.gateway.pushes"
local settings = require "skyloom.private.gateway.settings"

local dismiss = connections.dismiss

local VERSION <const> = 1
local SILENT_HEARTBEATS <const> = 6
local MAX_REASON_BYTES <const> = 1024

---@class skyloom.Login
---@field connection skyloom.GatewayConnection
---@field credentials any
---@field session string
---@field attempt integer
---@field stream integer? with `seen`, if it resumes
---@field seen integer?
---@field is_authenticating boolean?

local logins = {}

---Those that wait for their turn, by their place in the line. One that closes leaves a hole.
---@type table<integer, skyloom.Login>
local waiting = {}
---@type table<skyloom.GatewayConnection, integer>
local places = {}
---Those that are being handled, of which there are `running`.
---@type table<skyloom.GatewayConnection, skyloom.Login>
local turns = {}
local first_place, next_place, running = 1, 1, 0

---@param login skyloom.Login
---@param id skyloom.EntityId
---@param generation integer|false
---@param ... any the rest of the entity's answer
local function welcome(login, id, generation, ...)
  local connection = login.connection
  if not generation then return dismiss(connection, ...) end
  local sequence, stream, last, missed = ...
  connection.generation, connection.doubtful = generation, sequence
  if connection.phase == "closed" then return connections.log_out(connection) end
  connection.stream, connection.pushed = login.stream or stream, login.seen or 0
  local problem = connections.say(connection, "welcome", id, pushes.stream_text(connection.stream), connection.pushed, {
    heartbeat_ms = settings.heartbeat_ms, max_message_bytes = settings.max_message_bytes,
    messages_per_s = settings.messages_per_s,
  })
  if problem then error("its id cannot be sent: " .. problem, 0) end
  connections.establish(connection)
  heartbeats.start(connection)
  pushes.catch_up(connection, stream, last, missed)
end

---Blocks, and raises if the server is at fault.
---@param login skyloom.Login
local function admit(login)
  local connection = login.connection
  if directory.ask "trouble" then return dismiss(connection, "retry", "the node is not ready") end
  if connection.phase == "closed" then return end
  login.is_authenticating = true
  local id, reason = settings.authenticate(login.credentials, connection.peer)
  login.is_authenticating = false
  if not id then return dismiss(connection, "denied", tostring(reason or "it is refused"):sub(1, MAX_REASON_BYTES)) end
  if connection.phase == "closed" then return end
  local key = names.key(settings.entity, id)
  connection.key, connection.host, connection.held = key, directory.host(key), {}
  local link = {
    node = directory.manifest().node, gateway = settings.name, connection = connection.number,
    patience = SILENT_HEARTBEATS * settings.heartbeat_ticks,
  }
  local arguments = skynet.packstring(link, login.session, login.attempt, login.stream, login.seen)
  local ok, payload = directory.call(connection.host, key, "@attach", arguments)
  if not ok then error(("%s: %s"):format(names.label(key), payload), 0) end
  welcome(login, select(2, names.parse(key)), skynet.unpack(payload))
end

local work

local function start_workers()
  while running < settings.max_logins and first_place < next_place do
    local login = waiting[first_place]
    waiting[first_place], first_place = nil, first_place + 1
    if login then
      places[login.connection], turns[login.connection] = nil, login
      running, connections.unfinished = running + 1, connections.unfinished + 1
      skynet.fork(work, login)
    end
  end
end

---@param login skyloom.Login
local function end_turn(login)
  if not turns[login.connection] then return end
  turns[login.connection], running, connections.unfinished = nil, running - 1, connections.unfinished - 1
  start_workers()
end

---It runs even if the monitor stops `authenticate`, which no `pcall` would see.
local TURN <const> = { __close = end_turn }

---Blocks.
---@param login skyloom.Login
function work(login)
  local _ <close> = setmetatable(login, TURN)
  local ok, problem = xpcall(admit, debug.traceback, login)
  if ok then return end
  login.is_authenticating = false
  log("gateway: a login has failed: %s", problem)
  dismiss(login.connection, "retry", "the login has failed on the server")
end

function connections.withdraw(connection)
  local place = places[connection]
  if place then waiting[place], places[connection] = nil, nil end
  local login = turns[connection]
  if not (login and login.is_authenticating) then return end
  -- Or calls that never return would end all logins for good. Not at once, or hanging up would get round `max_logins`.
  skynet.timeout(settings.login_ticks, function()
    if not turns[connection] then return end
    log("gateway: authenticate is still blocked %d ms after its client has gone", settings.login_ms)
    end_turn(login)
  end)
end

---@param connection skyloom.GatewayConnection
---@param ... any the items after "login"
---@return string? breach of the protocol
function logins.take(connection, ...)
  local version, credentials, session, attempt, stream, seen = ...
  if version ~= VERSION then return dismiss(connection, "version", "this gateway speaks version " .. VERSION) end
  if type(session) ~= "string" or #session < 8 or #session > 64 or session:find "[^%w_-]" then
    return "a session is 8 to 64 letters, digits, - or _"
  end
  if math.type(attempt) ~= "integer" or attempt < 1 then return "an attempt is a whole number from 1" end
  if select("#", ...) > 4 then
    stream = type(stream) == "string" and #stream <= 16 and stream:find "^%x+$" and tonumber(stream, 16)
    if not stream or math.type(seen) ~= "integer" or seen < 0 then return "to resume, give a stream and a number" end
  end
  waiting[next_place] = {
    connection = connection, credentials = credentials, session = session, attempt = attempt, stream = stream,
    seen = seen,
  }
  connection.phase, places[connection], next_place = "login", next_place, next_place + 1
  start_workers()
end

return logins
