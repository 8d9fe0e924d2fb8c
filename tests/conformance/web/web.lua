-- Loopback fixtures for the web cases.
local skynet = require "skynet"
local socket = require "skynet.socket"
local crypt = require "skynet.crypt"
local check = require "check"

local web = {}

--- Listen and run `handler(fd, address)` on each connection, not yet started. Returns "127.0.0.1:port".
function web.listen(handler)
  local listener, host, port = socket.listen("127.0.0.1", 0)
  socket.start(listener, handler)
  return host .. ":" .. port
end

--- A server that reads a request's head, calls `script(fd, head)` and hangs up.
function web.script(script)
  return web.listen(function(fd)
    socket.start(fd)
    local head = socket.readline(fd, "\r\n\r\n")
    if head then script(fd, head) end
    socket.close(fd)
  end)
end

--- A server that answers anything with these bytes.
function web.canned(response) return web.script(function(fd) socket.write(fd, response) end) end

--- pcall's results for `f(...)`, which must end within five seconds.
function web.attempt(what, f, ...) return check.attempt(what, f, ...)() end

--- A read function over a string, giving `step` bytes when no size is asked and raising at the end.
function web.reader(text, step)
  local at = 1
  return function(size)
    assert(at + (size or 1) - 1 <= #text, "input ended")
    local piece = text:sub(at, at + (size or step or #text) - 1)
    at = at + #piece
    return piece
  end
end

--- How many connections the node holds, listeners aside.
function web.connections()
  local count = 0
  for _, row in ipairs(socket.netstat()) do if row.type ~= "LISTEN" then count = count + 1 end end
  return count
end

--- Write a self-signed certificate and its key under the names that Skynet looks for by default.
function web.certificate()
  local dir = skynet.getenv "scratch"
  check.ok(os.execute(("cd '%s' && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 " ..
    "-nodes -days 2 -subj /CN=case -addext subjectAltName=IP:127.0.0.1 " ..
    "-keyout server-key.pem -out server-cert.pem >openssl.log 2>&1"):format(dir)), "openssl")
  return dir .. "/server-cert.pem", dir .. "/server-key.pem"
end

web.UPGRADE = "GET /play?x=1 HTTP/1.1\r\nHost: game\r\nUpgrade: WebSocket\r\nConnection: keep-alive, Upgrade\r\n" ..
  "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " .. crypt.base64encode "0123456789abcdef" .. "\r\n"

function web.accept_key(key) return crypt.base64encode(crypt.sha1(key .. "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")) end

--- Open a WebSocket by hand. Returns the socket and the response's head.
function web.upgrade(address, tail)
  local fd = assert(socket.open(address))
  socket.write(fd, web.UPGRADE .. (tail or "\r\n"))
  return fd, socket.readline(fd, "\r\n\r\n")
end

--- A WebSocket server played by hand: `script(fd, head)` runs after the handshake, sent together with `first`.
function web.ws_script(first, script)
  return "ws://" .. web.script(function(fd, head)
    socket.write(fd, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" ..
      "Sec-WebSocket-Accept: " .. web.accept_key(head:match "[Kk]ey:%s*(%S+)") .. "\r\n\r\n" .. first)
    script(fd, head)
  end)
end

--- A frame with this first byte, masked as a client's unless `plain`.
function web.frame(first, data, plain)
  local bit, size = plain and 0 or 0x80, #data
  local length = size < 126 and string.char(bit | size) or size < 65536 and string.pack(">BI2", bit | 126, size)
    or string.pack(">BI8", bit | 127, size)
  return string.char(first) .. length .. (plain and data or "mask" .. crypt.xor_str(data, "mask"))
end

--- Read a frame: its first byte, its payload and whether it was masked.
function web.unframe(fd)
  local first, second = assert(socket.read(fd, 2)):byte(1, 2)
  local size = second & 127
  if size >= 126 then size = string.unpack(size == 126 and ">I2" or ">I8", socket.read(fd, size == 126 and 2 or 8)) end
  local key = second >= 128 and socket.read(fd, 4)
  local data = size > 0 and socket.read(fd, size) or ""
  return first, key and crypt.xor_str(data, key) or data, second >= 128
end

return web
