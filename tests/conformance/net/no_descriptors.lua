-- case: with no file descriptors left, open fails, the node does not spin, and the listener serves again afterwards
-- needs: prlimit
local skynet = require "skynet"
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"

check.case(function()
  local port = wire.serve(function(fd) socket.write(fd, "hello"); socket.close(fd) end)
  local a, b = wire.pair()
  check.ok(os.execute "prlimit --pid $PPID --nofile=200:", "lower the node's own limit")
  local files = {}
  for file in function() return io.open(skynet.getenv "scratch" .. "/filler", "w") end do files[#files + 1] = file end
  check.eq((socket.open(wire.HOST, port)), nil)
  check.fails(socket.listen, wire.HOST, 0)
  table.remove(files):close()
  check.ok(socket.open(wire.HOST, port), "one descriptor: enough to connect, not to accept")
  local before = os.clock()
  skynet.sleep(50)
  check.ok(os.clock() - before < 0.2, "the node stays idle")
  socket.write(a, "old")
  check.eq(socket.read(b, 3), "old")
  for _, file in ipairs(files) do file:close() end
  check.eq(check.later("service resumes", socket.read, wire.dial(port), 5)(), "hello")
end)
