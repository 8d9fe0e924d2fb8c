-- Connects clients to their entities, over TCP and WebSocket. `docs/gateway-protocol.md` has what they say.
local skynet = require "skynet.manager"
local collector = require "skyloom.private.collector"
local connections = require "skyloom.private.gateway.connections"
local directory = require "skyloom.private.entity.directory"
local input = require "skyloom.private.gateway.input"
local listeners = require "skyloom.private.ports.listeners"
local pushes = require "skyloom.private.gateway.pushes"
local settings = require "skyloom.private.gateway.settings"
local stop_hooks = require "skyloom.private.stop.hooks"
local values = require "skyloom.private.gateway.values"

local TROUBLE_POLL_TICKS <const> = 20

---@class skyloom.GatewayOptions: skyloom.PortOptions
---@field entity string the kind that clients are
---@field allow string[] the commands, queries and events that they may use; no system message
---Takes any JSON value, and gives the id, or nil and a reason for the client. It may block. If it raises, that is
---logged and the client tries again.
---@field authenticate fun(credentials: any, peer: skyloom.Peer): skyloom.EntityId?, string?
---@field heartbeat_ms? integer between pings; below the entity's `idle_s`, it keeps a connected player in memory
---@field login_ms? integer for each HTTP request to arrive, and then from connecting until the login is done
---@field trouble_ms? integer for which a node that is not ready keeps its clients; it takes no new ones meanwhile
---@field max_message_bytes? integer from 128 to 1 MiB; it bounds the body of a request for `http` too
---A client may send a second's worth at once, and each KiB counts as one more. Past that it is read more slowly, and
---nothing is lost until its answers to pings are too late.
---@field messages_per_s? integer
---@field max_logins? integer that are handled at once; the rest wait

local gateway = {}

---Takes the "lua" message "notices". The service's own handler gets the rest, whether it is set before this or after.
local function intercept_notices()
  local dispatch = skynet.dispatch
  local own = dispatch "lua"
  dispatch("lua", function(session, source, ...)
    if ... == "notices" then return pushes.take_notices((select(2, ...))) end
    if not own then error("this gateway's service has no handler for lua messages", 0) end
    return own(session, source, ...)
  end)
  ---@diagnostic disable-next-line: duplicate-set-field
  function skynet.dispatch(key, handler)
    if key ~= "lua" and key ~= skynet.PTYPE_LUA then return dispatch(key, handler) end
    local previous = own
    own = handler or own
    return previous
  end
end

---@param text string
local function send_all_elsewhere(text)
  for _, connection in pairs(connections.by_socket) do
    if not connection.farewell then connections.wind_down(connection, "retry", text) end
  end
end

---Blocks for ever.
local function watch_for_trouble()
  local since
  while true do
    skynet.sleep(TROUBLE_POLL_TICKS)
    since = directory.ask "trouble" and (since or skynet.now()) or nil
    if since and (skynet.now() - since) * 10 >= settings.trouble_ms then send_all_elsewhere "the node is not ready" end
  end
end

---Blocks until every client has been sent away, and its entity has been told.
---@param opened skyloom.Listeners
local function stop(opened)
  listeners.close(opened)
  while connections.unfinished > 0 do
    send_all_elsewhere "the node is stopping"
    skynet.sleep(1)
  end
end

---Makes this service a gateway. Blocks until it listens, and raises for a bad option.
---
---The service can still use sockets and take messages, but the "lua" message "notices" is reserved. Its garbage
---collector is set to small incremental steps. On SIGTERM it stops accepting, answers the calls that are running, and
---tells its clients to reconnect elsewhere.
---@param options skyloom.GatewayOptions
---@return { tcp_port: integer?, websocket_port: integer? }
function gateway.start(options)
  if settings.name then error("gateway: this service is one already; start another in a service of its own", 2) end
  settings.load(options)
  local opened, numbers = listeners.open("gateway", settings)
  settings.name = (".skyloom_gateway_%x"):format(skynet.self())
  collector.keep_pauses_short()
  intercept_notices()
  input.intercept()
  skynet.register(settings.name)
  stop_hooks.add(stop_hooks.CLIENTS, function() stop(opened) end)
  skynet.fork(watch_for_trouble)
  listeners.start(opened, {
    settings = settings, census = connections.census, open = connections.open, take = input.take,
    max_request_bytes = settings.max_message_bytes, request_ticks = settings.login_ticks,
    encode_refusal = function(text) return string.pack(">s4", assert(values.encode("bye", "retry", text))) end,
  })
  return numbers
end

return gateway
