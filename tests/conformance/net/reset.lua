-- case: a peer that resets in the middle of a large write ends the read, frees the backlog and harms nobody else
-- needs: python3
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"

check.case(function()
  local a, b = wire.pair()
  local fd
  local port = wire.serve(function(accepted) fd = accepted end)
  local peer = wire.python(port, [[
s.recv(1000)
s.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
s.close()
]])
  check.eventually(function() return fd end, "accept")
  local reader = check.later("the read ends", socket.read, fd, 1)
  socket.write(fd, ("x"):rep(16 << 20))
  check.eq((reader()), false)
  check.eventually(function() return not socket.write(fd, "more") end, "write reports the loss")
  check.later("close", socket.close, fd)()
  check.eventually(function() return not wire.stat(fd) end, "release")
  peer:close()
  socket.write(a, "fine")
  check.eq(socket.read(b, 4), "fine")
end)
