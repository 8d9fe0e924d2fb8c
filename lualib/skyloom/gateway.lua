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
---@field allow string[] the methods that they may use
---@field authenticate fun(credentials: any, peer: skyloom.Peer): skyloom.EntityId?, string? may block
---@field heartbeat_ms? integer
---@field login_ms? integer
---@field trouble_ms? integer
---@field max_message_bytes? integer
---@field messages_per_s? integer
---@field max_logins? integer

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
