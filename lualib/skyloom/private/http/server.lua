-- The serving side of an HTTP connection.
local skynet = require "skynet"
local socket = require "skynet.socket"
local driver = require "skynet.socketdriver"
local Link = require "skyloom.private.http.link"
local codec = require "skyloom.private.http.codec"
local fields = require "skyloom.private.http.fields"
local incoming = require "skyloom.private.http.incoming"
local secure = require "skyloom.private.http.secure"

local parse_request, response, header_lines = codec.parse_request, codec.response, fields.lines
local read_head, read_body = incoming.head, incoming.body

local SERVE_LIMIT <const> = 1 << 20
local SERVE_TICKS <const> = 6000
---Pipelined requests need no wait, so a pause after this many bytes of answers lets the socket's warning in.
local MAX_UNHEEDED_BYTES <const> = 256 << 10
---A socket that fails gives no last warning, so a wait for its output looks for it this often.
local LOSS_CHECK_TICKS <const> = 50
local CLOSING <const> = "connection: close\r\n"

---Blocks.
---@param read http.Read
---@param limit integer
---@param keeps_trailer? boolean as part of the header, where it would pass for fields that a proxy has vetted
---@return integer status
---@return string? url
---@return string? method
---@return http.Header? header
---@return string? body
---@return integer? minor_version
local function read_request(read, limit, keeps_trailer)
  local header, framing, rest, version, method, url = read_head(read, parse_request, read())
  if not header then return framing or error("bad HTTP request: " .. rest, 0) end
  if framing and rest == "" and version == 1 and fields.lists(header.expect, "100-continue") then
    local link = Link.behind[read]
    if link and (framing == "chunked" or framing <= limit) then link:write(response(100, "")) end
  end
  local trailer = framing == "chunked" and not keeps_trailer and {} or header
  local body, status = read_body(read, framing or 0, rest, trailer, limit)
  if not body then return status --[[@as integer]] end
  return 200, url, method, header, body, version
end

---A body may be `socket.read` in a wrapper, which ends with false and must not get a loop's arguments.
---@param pieces fun(): string?
---@return fun(): string?
local function until_false(pieces)
  return function() return pieces() or nil end
end

---@param write http.Write
---@param status integer
---@param lines string
---@param pieces fun(): string?
local function write_chunked(write, status, lines, pieces)
  write(response(status, lines .. "transfer-encoding: chunked\r\n"))
  for piece in until_false(pieces) do
    if piece ~= "" then write(("%x\r\n"):format(#piece) .. piece .. "\r\n") end
  end
  write "0\r\n\r\n"
end

---Runs the handler, and writes what it gives in a form that this request's client understands.
---@param write http.Write
---@param handler http.Handler
---@param url string
---@param method string
---@param header http.Header
---@param content string
---@param version integer
---@return boolean persistent
local function answer(write, handler, url, method, header, content, version)
  local persistent = version == 1 and not fields.lists(header.connection, "close")
  local status, body, own = handler(url, method, header, content)
  local connection = fields.find(own, "connection")
  local lines = header_lines(own) .. ((persistent or connection) and "" or CLOSING)
  if status == 204 or status == 304 then
    write(response(status, lines))
  elseif type(body) ~= "function" then
    write(response(status, lines, body or "", method == "HEAD"))
  elseif method == "HEAD" then
    write(response(status, lines))
  elseif version == 1 then
    write_chunked(write, status, lines, body)
  else
    write(response(status, lines))
    for piece in until_false(body) do write(piece) end
  end
  return persistent and not fields.lists(connection, "close")
end

---@alias http.Upgrade fun(link: http.Link, request: websocket.Request): boolean tells whether it has taken the socket

---As `httpd.serve`. Blocks.
---@param id integer
---@param handler http.Handler
---@param options http.ServeOptions
---@param upgrade? http.Upgrade
---@param may_read? fun(ticks: integer): boolean asked before each request; may block
local function serve(id, handler, options, upgrade, may_read)
  if socket.invalid(id) and not socket.start(id) then return end
  local link <close> = Link.new(id)
  local limit, ticks, tls = options.limit or SERVE_LIMIT, options.timeout or SERVE_TICKS, options.tls
  -- The wait for the next request must not cut off an answer that a slow client is still taking.
  link.keeps_output = true
  driver.nodelay(id)
  if tls then
    link:encrypt(secure.server(tls ~= true and tls.engine or nil)):allow(ticks)
    if not pcall(link.shake_hands, link) then return end
  end

  local read, begun, unheeded = link:reader(), false, 0
  local function write(bytes)
    begun, unheeded = true, unheeded + #bytes
    link:write(bytes)
  end
  local function report(problem)
    if problem == Link.socket_error and begun then return end
    skynet.error(debug.traceback("HTTP handler failed: " .. tostring(problem), 2))
  end
  repeat
    if unheeded > MAX_UNHEEDED_BYTES then
      unheeded = 0
      skynet.yield()
    end
    if may_read and not may_read(ticks) then return end
    link:allow(ticks)
    local ok, status, url, method, header, body, version = pcall(read_request, read, limit)
    if not ok then return end
    if upgrade and url and method and header and fields.lists(header.upgrade, "websocket") then
      -- A link that is marked as closed leaves its socket alone.
      link.closed = upgrade(link, { url = url, method = method, header = header })
      return
    end
    local persistent = false
    begun = false
    if status == 200 then
      ok, persistent = xpcall(answer, report, write, handler, url, method, header, body, version)
      status = 500
    end
    if not begun then link:send(response(status, CLOSING, "")) end
  until not (ok and persistent)
end

---As `serve`, for a socket that no game code holds. No request is read while 1 MiB of answers is unsent, so that a few
---bytes from a client that never reads cannot queue a large file again and again. Blocks.
---@param id integer not yet started
---@param handler http.Handler
---@param options http.ServeOptions
---@param upgrade http.Upgrade
local function serve_port(id, handler, options, upgrade)
  if not socket.start(id) then return end
  local output = { is_full = false }
  socket.warning(id, function(_, kib)
    output.is_full = kib > 0
    if kib == 0 then skynet.wakeup(output) end
  end)
  serve(id, handler, options, upgrade, function(ticks)
    while output.is_full do
      if ticks <= 0 or not socket.write(id, "") then return false end
      skynet.sleep(math.min(ticks, LOSS_CHECK_TICKS), output)
      ticks = ticks - LOSS_CHECK_TICKS
    end
    return true
  end)
end

return { read_request = read_request, write_chunked = write_chunked, serve = serve, serve_port = serve_port }
