-- case: a TLS handshake that fails leaves no socket behind, in httpc or on either side of wss
-- needs: openssl
-- config: enablessl = true
-- beyond: each failure leaks a descriptor until the service ends
local socket = require "skynet.socket"
local httpc = require "http.httpc"
local websocket = require "http.websocket"
local check = require "check"
local web = require "web"

check.case(function()
  web.certificate()
  local plain = web.listen(function(fd)
    socket.start(fd); socket.read(fd); socket.write(fd, "HTTP/1.1 400 Bad Request\r\n\r\n"); socket.close(fd)
  end)
  check.fails(httpc.get, "https://" .. plain, "/")
  check.fails(websocket.connect, "wss://" .. plain)
  local ended
  local fd = socket.open(web.listen(function(fd) pcall(websocket.accept, fd, {}, "wss"); ended = true end))
  socket.write(fd, "GET / HTTP/1.1\r\n\r\n")
  check.eventually(function() return ended end)
  socket.close(fd)
  pcall(check.eventually, function() return web.connections() == 0 end, "release", 2)
  check.eq(web.connections(), 0, "sockets left")
end)
