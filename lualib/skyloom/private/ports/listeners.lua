-- Accepting: TCP connections at once, and WebSockets after their HTTP request.
local driver = require "skynet.socketdriver"
local handshake = require "skyloom.private.websocket.handshake"
local http = require "skyloom.private.http.codec"
local secure = require "skyloom.private.http.secure"
local server = require "skyloom.private.http.server"
local socket = require "skynet.socket"

---@class skyloom.Peer
---@field address string "ip:port"
---@field transport "tcp"|"websocket"
---@field url string? of a WebSocket's request
---@field header http.Header?

---What a server does with its sockets.
---@class skyloom.Reception
---@field settings skyloom.PortSettings
---@field census skyloom.Census
---@field max_request_bytes integer
---@field request_ticks integer
---@field encode_refusal fun(text: string): string for a TCP client
---@field open fun(id: integer, peer: skyloom.Peer, session: userdata?): skyloom.Stream takes the socket, and counts it
---@field take fun(stream: any, bytes: string) what came behind a WebSocket's request

---@alias skyloom.Listeners table<"tcp"|"websocket", integer>

local listeners = {}

---@param reception skyloom.Reception
---@param id integer
---@param address string
local function accept_tcp(reception, id, address)
  local settings, refusal = reception.settings, reception.census:refusal(address)
  if not refusal then
    local session = settings.tls and secure.server(settings.tls_engine) or nil
    reception.open(id, { address = address, transport = "tcp" }, session)
    return
  end
  if not settings.tls then driver.send(id, reception.encode_refusal(refusal)) end
  driver.close(id)
end

---@param authority any
---@return string? # without the port
local function host_of(authority)
  return type(authority) == "string" and (authority:lower():gsub(":%d+$", "")) or nil
end

---@param origins string[]?
---@param header http.Header
---@return boolean
function listeners.is_origin_allowed(origins, header)
  local origin = header.origin
  if type(origin) ~= "string" then return origin == nil end
  if not origins then
    local host = host_of(origin:match "^%a+://(.+)$")
    return host ~= nil and host == host_of(header.host)
  end
  for _, allowed in pairs(origins) do
    if allowed == "*" or allowed:lower() == origin:lower() then return true end
  end
  return false
end

---@param reception skyloom.Reception
---@param link http.Link
---@param request websocket.Request
---@param address string
---@return boolean taken
local function upgrade(reception, link, request, address)
  if not listeners.is_origin_allowed(reception.settings.origins, request.header) then
    link:send(http.response(403, "Connection: close\r\n", "the server's origins do not include this page's\n"))
    return false
  end
  if not pcall(handshake.answer, link, request, {}) then return false end
  socket.abandon(link.id)
  local peer = { address = address, transport = "websocket", url = request.url, header = request.header }
  local stream = reception.open(link.id, peer, link.session)
  if link.kept then reception.take(stream, link.kept:sub(link.at)) end
  return true
end

---@return integer status
---@return string body
local function not_found()
  return 404, "this port takes WebSockets\n"
end

---Blocks for as long as the connection speaks HTTP.
---@param reception skyloom.Reception
---@param id integer
---@param address string
local function accept_web(reception, id, address)
  local settings, census = reception.settings, reception.census
  if census:refusal(address) then return driver.close(id) end
  census:count(address, 1)
  local _ <close> = setmetatable({}, { __close = function() census:count(address, -1) end })
  local options = { limit = reception.max_request_bytes, timeout = reception.request_ticks, tls = settings.tls }
  server.serve_port(id, settings.http or not_found, options, function(link, request)
    return upgrade(reception, link, request, address)
  end)
end

---Blocks.
---@param opened skyloom.Listeners
function listeners.close(opened)
  for _, listener in pairs(opened) do socket.close(listener) end
end

---Blocks. If one port fails, it raises and leaves neither open.
---@param owner string the module that the error names
---@param settings skyloom.PortSettings
---@return skyloom.Listeners
---@return table<string, integer> ports such as `tcp_port`
function listeners.open(owner, settings)
  local opened, numbers = {}, {}
  for _, transport in ipairs { "tcp", "websocket" } do
    if settings[transport] then
      local ok, listener, _, port = pcall(socket.listen, settings[transport])
      if not ok then
        listeners.close(opened)
        error(("%s: %s: %s"):format(owner, transport, listener), 0)
      end
      opened[transport], numbers[transport .. "_port"] = listener, port
    end
  end
  return opened, numbers
end

---Blocks until they accept.
---@param opened skyloom.Listeners
---@param reception skyloom.Reception
function listeners.start(opened, reception)
  for transport, listener in pairs(opened) do
    local accept = transport == "tcp" and accept_tcp or accept_web
    socket.start(listener, function(id, address) return accept(reception, id, address) end)
  end
end

return listeners
