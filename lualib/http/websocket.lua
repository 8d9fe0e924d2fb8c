-- WebSocket servers and clients. A connection's id is its socket's, and is known only to the service that holds it.
local socket = require "skynet.socket"
local Link = require "skyloom.private.http.link"
local codec = require "skyloom.private.websocket.codec"
local handshake = require "skyloom.private.websocket.handshake"
local origin = require "skyloom.private.http.origin"
local secure = require "skyloom.private.http.secure"
local settings = require "skyloom.private.http.settings"

local decode, encode = codec.decode, codec.encode

local CLOSE <const> = 8
local PING <const> = 9
local PONG <const> = 10
local KINDS <const>, OPCODES <const> = { "text", "binary" }, { text = 1, binary = 2 }
local INTERNAL_ERROR <const> = 1011
local MAX_CLOSE_REASON <const> = 123
local HANDSHAKE_TICKS <const> = 3000
local DEFAULT_PROTOCOLS <const> = { "chat" }

---@class websocket.Connection
---@field id integer
---@field link http.Link
---@field decoder userdata
---@field is_client boolean
---@field addr string?
---@field real_ip string?
---@field protocol string?
---@field established boolean? the handshake is done, and no close frame has been sent
---@field broken boolean? the peer has broken the protocol
local Connection = {}
Connection.__index = Connection

---@type table<integer, websocket.Connection>
local connections = {}

---@param link http.Link
---@param limit integer
---@param is_client boolean
---@return websocket.Connection
local function hold(link, limit, is_client)
  local connection = { id = link.id, link = link, decoder = codec.decoder(limit), is_client = is_client }
  connections[link.id] = setmetatable(connection, Connection)
  return connection
end

---@param id integer
---@return websocket.Connection
local function held(id)
  return connections[id] or error(("WebSocket %s is closed, or is not held by this service"):format(id), 3)
end

---Blocks.
function Connection:release()
  connections[self.id] = nil
  self.link:close()
end
Connection.__close = Connection.release

---Sends the one close frame, if the peer can still take it.
---@param payload string
function Connection:say_goodbye(payload)
  if self.established then self.link:send(encode(CLOSE, payload, self.is_client)) end
  self.established = false
end

---Blocks for a message or a control frame, and answers a ping or a close.
---@return string payload
---@return integer opcode
function Connection:receive()
  local decoder, link = self.decoder, self.link
  local payload, opcode, cause = decode(decoder)
  while payload == nil do payload, opcode, cause = decode(decoder, link:read()) end
  if not payload then
    self.broken = true
    self:say_goodbye(string.pack(">I2", opcode) .. cause)
    error("bad WebSocket frame: " .. cause, 0)
  elseif opcode == PING then
    link:send(encode(PONG, payload, self.is_client))
  elseif opcode == CLOSE then
    self:say_goodbye(#payload >= 2 and payload:sub(1, 2) or "")
  end
  return payload, opcode
end

local websocket = {}

---- Serving ----

---Callbacks run one at a time, and may block.
---@class websocket.Handler
---@field connect? fun(id: integer) before the handshake
---@field handshake? fun(id: integer, header: http.Header, url: string)
---@field message? fun(id: integer, data: string, kind: "text"|"binary")
---@field ping? fun(id: integer)
---@field pong? fun(id: integer)
---@field close? fun(id: integer, code?: integer, reason?: string) either side closed it, or it was refused
---@field error? fun(id: integer, error: any) it was lost, timed out or broke the protocol
---@field warning? fun(connection: { id: integer }, kib: integer) as for `socket.warning`

---@class websocket.Options
---@field upgrade? websocket.Request a request that `httpd.read_request` has read
---@field protocols? string[] the subprotocols served, best first; by default "chat". Offering only others gets 400
---@field timeout? integer ticks for which the client may be silent

---@param callback function?
---@param ... any
local function notify(callback, ...)
  if callback then callback(...) end
end

---Blocks until either side closes the connection.
---@param connection websocket.Connection
---@param handler websocket.Handler
---@param options websocket.Options
---@param needs_tls boolean
---@return any ... the code and the reason, if the client gave them
local function converse(connection, handler, options, needs_tls)
  local id, link, request = connection.id, connection.link, options.upgrade
  notify(handler.connect, id)
  if needs_tls or not request then link:allow(HANDSHAKE_TICKS) end
  if needs_tls then link:encrypt(secure.server()):shake_hands() end
  request = request or handshake.read_request(link)
  link:allow(nil)
  connection.protocol = handshake.answer(link, request, options.protocols or DEFAULT_PROTOCOLS)
  connection.established, connection.real_ip = true, request.header["x-real-ip"]
  if options.timeout then socket.timeout(id, options.timeout) end
  notify(handler.handshake, id, request.header, request.url)

  while not link.closed do
    local payload, opcode = connection:receive()
    if opcode < CLOSE then
      local on_message = handler.message
      if on_message then on_message(id, payload, KINDS[opcode]) end
    elseif opcode ~= CLOSE then
      notify(handler[opcode == PING and "ping" or "pong"], id)
    elseif #payload >= 2 then
      return string.unpack(">I2", payload), payload:sub(3)
    else
      return
    end
  end
end

---Tells the handler how its connection ended.
---@param connection websocket.Connection
---@param handler websocket.Handler
---@param ok boolean
---@param ... any what `converse` gave or raised
local function conclude(connection, handler, ok, ...)
  local id, problem = connection.id, ...
  if ok then return notify(handler.close, id, ...) end
  local lost = problem == Link.socket_error
  if problem == handshake.refused or lost and connection.link.closed then return notify(handler.close, id) end
  if not lost then connection:say_goodbye(string.pack(">I2", INTERNAL_ERROR)) end
  connection.link:close()
  if lost or connection.broken then notify(handler.error, id, problem) end
  if not lost then error(problem, 0) end
end

---@param problem any
---@return any
local function trace(problem)
  return type(problem) == "string" and debug.traceback(problem, 2) or problem
end

---Serves a connection, and closes it. Blocks for its whole life.
---@param id integer a socket, started or not
---@param handler websocket.Handler
---@param scheme? "ws"|"wss" "wss" uses the config's `certfile` and `keyfile`
---@param addr? string for `addrinfo`
---@param options? websocket.Options
---@return boolean ok false if the client sent a bad frame, or a callback raised
---@return any error
function websocket.accept(id, handler, scheme, addr, options)
  options = options or {}
  if scheme and scheme ~= "ws" and scheme ~= "wss" then
    error(('a WebSocket scheme is "ws" or "wss", not %q'):format(scheme), 2)
  end
  if socket.invalid(id) then
    local started, problem = socket.start(id)
    if not started then return false, problem end
  end
  local link = options.upgrade and Link.encrypted[id] or Link.new(id)
  local connection <close> = hold(link, settings.max_message, false)
  connection.addr = addr
  if handler.warning then socket.warning(id, function(_, kib) handler.warning(connection, kib) end) end
  local needs_tls = scheme == "wss" and not link.session
  local ok, problem = pcall(conclude, connection, handler,
    xpcall(converse, trace, connection, handler, options, needs_tls))
  if ok then return true end
  return false, problem
end

---- Connecting ----

---Blocks, and raises on failure. Any certificate is accepted, unless the config has `tls_verify = true`.
---@param url string `ws[s]://name[:port][path]`
---@param header? http.Header `Sec-WebSocket-Protocol` offers subprotocols
---@param ticks? integer allowed for connecting, and again for the handshake
---@return integer id
function websocket.connect(url, header, ticks)
  local server, path = origin.parse(url, "ws")
  local link = origin.dial(server, ticks)
  local guard <close> = link:guard()
  local protocol = handshake.ask(link, server.authority, path:gsub("^%?", "/?"), header)
  link:allow(nil)
  local connection = hold(link, settings.max_body, true)
  connection.established, connection.protocol, guard.link = true, protocol, nil
  return link.id
end

---Blocks for a client's next message. Raises if the connection is lost.
---@param id integer
---@return string|false message false if the server has closed the connection
---@return string? payload of the close frame
function websocket.read(id)
  local connection = held(id)
  while true do
    local ok, payload, opcode = pcall(connection.receive, connection)
    if ok and opcode < CLOSE then return payload end
    -- Any other error is the caller's mistake, such as a second reader, and the connection is sound.
    if opcode == CLOSE or payload == Link.socket_error or connection.broken then connection:release() end
    if not ok then error(payload, 0) end
    if opcode == CLOSE then return false, payload end
  end
end

---- Both sides ----

---Raises if the connection is closed or lost.
---@param id integer
---@param data string
---@param kind? "text"|"binary" by default "text"
---@param mask? integer by default a random one for a client, and none for a server
function websocket.write(id, data, kind, mask)
  local connection = connections[id] or held(id)
  local opcode = OPCODES[kind or "text"] or error(('a message is "text" or "binary", not %q'):format(kind), 2)
  connection.link:write(encode(opcode, data or "", mask or connection.is_client))
end

---@param id integer
function websocket.ping(id)
  local connection = held(id)
  connection.link:write(encode(PING, "", connection.is_client))
end

---Blocks. An unknown id is ignored.
---@param id integer
---@param code? integer
---@param reason? string cut to the 123 bytes that fit
function websocket.close(id, code, reason)
  local connection <close> = connections[id]
  if not connection then return end
  reason = reason or ""
  if #reason > MAX_CLOSE_REASON then
    -- Browsers refuse a reason that ends inside a character.
    reason = reason:sub(1, MAX_CLOSE_REASON + 1):gsub("[^\x80-\xBF]?[\x80-\xBF]*$", "", 1)
  end
  connection:say_goodbye(code and string.pack(">I2", code) .. reason or "")
end

---@param id integer
---@return boolean
function websocket.is_close(id)
  local connection = connections[id]
  return not connection or connection.link.closed == true
end

---@param id integer
---@return string? # the `addr` given to `accept`
function websocket.addrinfo(id)
  return held(id).addr
end

---@param id integer
---@return string? # the request's `X-Real-IP`, which only a proxy in front makes trustworthy
function websocket.real_ip(id)
  return held(id).real_ip
end

---@param id integer
---@return string? # the subprotocol that was agreed
function websocket.protocol(id)
  return held(id).protocol
end

return websocket
