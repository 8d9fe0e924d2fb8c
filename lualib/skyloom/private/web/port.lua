-- A router's own port.
local socket = require "skynet.socket"
local websocket = require "http.websocket"
local codec = require "skyloom.private.http.codec"
local fields = require "skyloom.private.http.fields"
local server = require "skyloom.private.http.server"
local listeners = require "skyloom.private.ports.listeners"
local log = require "skyloom.log"
local options = require "skyloom.private.options"
local port_settings = require "skyloom.private.ports.settings"

local NUMBERS <const> = {
  max_body_bytes = { 1 << 20, 0, 1 << 30 }, timeout_ms = { 60000, 10, options.A_DAY_MS },
  max_connections = { 1024, 1, 1 << 24 },
}

---@class skyloom.WebPortOptions
---@field tls? boolean|http.TlsContext true for the config's `certfile` and `keyfile`
---@field origins? string[] the pages that may open WebSockets; by default those of the same host
---@field max_body_bytes? integer 1 MiB by default
---@field timeout_ms? integer for each request to arrive whole; 60,000 by default
---@field max_connections? integer 1,024 by default

---Takes the request, the address and whether its origin is allowed. It gives 101, a WebSocket's handler and its
---options; or a response.
---@alias skyloom.Upgrader fun(request: websocket.Request, address: string, is_welcome: boolean): integer, any, any

---Blocks for the life of the WebSocket, if there is to be one.
---@param link http.Link
---@param request websocket.Request
---@param address string
---@param status integer
---@param content any
---@param extra any
---@return boolean taken
local function upgrade(link, request, address, status, content, extra)
  if status ~= 101 then
    link:send(codec.response(status, fields.lines(extra) .. "connection: close\r\n", content))
    return false
  end
  link:allow(nil) -- or what was left of the request's time would limit the client's silence
  local ticks = extra.timeout_ms > 0 and (extra.timeout_ms + 9) // 10 or nil
  local given = { upgrade = request, protocols = extra.protocols, timeout = ticks }
  local ok, problem = websocket.accept(link.id, content, "ws", address, given)
  -- A query often holds a token.
  if not ok then log.error("a WebSocket failed", { path = request.url:match "^[^?]*", error = problem }) end
  return true
end

---Blocks until it accepts.
---@param address string
---@param given skyloom.WebPortOptions
---@param answer fun(url: string, method: string, header: http.Header, body: string, address: string): integer, any, any
---@param admit skyloom.Upgrader
---@return integer port
return function(address, given, answer, admit)
  options.expect("web", type(address) == "string", 'an address is "host:port", not %s', address)
  local settings = options.read("web", given, { tls = "boolean or table", origins = "table" }, NUMBERS)
  port_settings.check_security("web", settings)
  local serving = { limit = settings.max_body_bytes, timeout = settings.timeout_ms // 10, tls = settings.tls }
  local connections = 0
  local seat = setmetatable({}, { __close = function() connections = connections - 1 end })
  local listener, _, port = socket.listen(address)
  socket.start(listener, function(id, peer)
    if connections >= settings.max_connections then return socket.close_fd(id) end
    connections = connections + 1
    local _ <close> = seat
    local function handler(url, method, header, body) return answer(url, method, header, body, peer) end
    server.serve_port(id, handler, serving, function(link, request)
      local is_welcome = listeners.is_origin_allowed(settings.origins, request.header)
      return upgrade(link, request, peer, admit(request, peer, is_welcome))
    end)
  end)
  return port
end
