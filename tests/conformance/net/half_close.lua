-- case: a peer that ends only its sending side still gets a large, late reply; the socket stays until it is closed
-- needs: python3
local skynet = require "skynet"
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"

check.case(function()
  local fd
  local port = wire.serve(function(accepted) fd = accepted end)
  local peer = wire.python(port, [[
s.sendall(b"question")
s.shutdown(socket.SHUT_WR)
print(sum(map(len, iter(lambda: s.recv(1 << 20), b""))))
]])
  check.eventually(function() return fd and socket.disconnected(fd) end, "end of input")
  check.eq(socket.readall(fd), "question")
  skynet.sleep(10)
  check.ok(wire.stat(fd), "the node does not close on its own")
  check.eq(socket.write(fd, wire.bytes(8000000)), true)
  socket.close(fd)
  check.eventually(function() return not wire.stat(fd) end, "release")
  check.eq(peer:read "n", 8000000)
  peer:close()
end)
