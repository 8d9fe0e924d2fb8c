-- case: the WebSocket server speaks a browser's wire format: lengths, fragments, pings between them, close and loss
local socket = require "skynet.socket"
local websocket = require "http.websocket"
local check = require "check"
local web = require "web"

check.case(function()
  local ended = {}
  local address = web.listen(function(fd)
    websocket.accept(fd, {
      message = websocket.write,
      close = function(_, ...) ended[#ended + 1] = { "close", ... } end,
      error = function() ended[#ended + 1] = { "error" } end,
    })
  end)
  local fd, head = web.upgrade(address,
    "Sec-WebSocket-Extensions: permessage-deflate\r\n\r\n" .. web.frame(0x81, "eager"))
  check.ok(head:find "^HTTP/1.1 101 " and head:find(web.accept_key "MDEyMzQ1Njc4OWFiY2RlZg==", 1, true), head)
  check.eq({ web.unframe(fd) }, { 0x81, "eager", false }, "a frame sent along with the handshake")

  for _, size in ipairs { 0, 125, 126, 65535, 65536, 256 * 1024 } do
    local data = ("z"):rep(size)
    local want = web.frame(0x82, data, true)
    socket.write(fd, web.frame(0x82, data))
    check.eq(socket.read(fd, #want), want, "the shortest length field for " .. size)
  end
  socket.write(fd, {
    web.frame(0x02, "a"), web.frame(0x89, "beat"), web.frame(0x00, ""), web.frame(0x80, "b"), web.frame(0x81, "c"),
  })
  check.eq({ web.unframe(fd) }, { 0x8a, "beat", false })
  check.eq({ web.unframe(fd) }, { 0x82, "ab", false })
  check.eq({ web.unframe(fd) }, { 0x81, "c", false })
  socket.write(fd, web.frame(0x81, "no mask", true))
  check.eq({ web.unframe(fd) }, { 0x81, "no mask", false }, "Skynet's own client does not mask")
  socket.write(fd, web.frame(0x88, "\3\233away"))
  check.eq(web.unframe(fd), 0x88)
  check.eq(socket.read(fd), false)

  fd = web.upgrade(address)
  socket.write(fd, web.frame(0x81, "cut off"):sub(1, 8))
  socket.close(fd)
  check.eventually(function() return #ended == 2 end)
  check.eq(ended, { { "close", 1001, "away" }, { "error" } })
end)
