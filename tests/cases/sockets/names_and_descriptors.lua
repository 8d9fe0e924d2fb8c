-- case: open resolves names, stdin reads as a socket, and no abandon or killed reader stalls or floods a socket
local skynet = require "skynet"
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"

if ... == "peer" then return check.serve { start = socket.start, line = socket.readline } end

check.case(function()
  local port = wire.serve(function(id) socket.write(id, "hello\n") end)
  check.eq(socket.readline(assert(socket.open("localhost", port))), "hello")
  check.eq({ socket.open("127.0.0.1", check.port()) }, { nil, "Connection refused" })
  check.ok(check.fails(socket.listen, wire.HOST, port):find "Listen error.*in use")

  local input = assert(socket.stdin()) -- the null device, which epoll refuses
  check.eq({ check.later("the end of input", socket.read, input)() }, { false, "" })
  socket.close(input)
  check.fails(socket.bind, 999)

  local writer, reader = wire.pair()
  socket.close(writer)
  check.eventually(function() return socket.disconnected(reader) end)
  socket.abandon(reader)
  check.fails(socket.start, tostring(reader))
  socket.start(reader)
  check.eq((check.later("a read after the end was abandoned", socket.read, reader)()), false)

  writer, reader = wire.pair()
  socket.limit(reader, 1000)
  local killed = skynet.fork(socket.read, reader, 1)
  skynet.yield()
  skynet.killthread(killed)
  socket.write(writer, ("x"):rep(1 << 20))
  check.eventually(function() return socket.disconnected(reader) end, "the limit holds after the reader is killed")

  local peer, near, far = check.spawn "peer", wire.pair()
  skynet.call(peer, "lua", "start", far)
  socket.abandon(far)
  socket.write(near, "handed over\n")
  check.eq(check.later("the new holder", skynet.call, peer, "lua", "line", far)(), "handed over")
end)
