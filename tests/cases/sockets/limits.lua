-- case: a peer that does not read, does not write or does not answer is cut off, and a busy one is not
-- config: socket_queue_mb = 2
-- log: socket \d+ is closed: its peer is not reading, and over 2 MiB wait
local skynet = require "skynet"
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"

check.case(function()
  local near, far = wire.pair(true)
  local block, writes = ("x"):rep(1 << 16), 0
  while socket.write(near, block) and writes < 2000 do writes = writes + 1 end
  check.ok(writes >= 32 and writes < 2000, "writes accepted: " .. writes)
  check.eq((socket.read(near)), false)

  socket.close_fd(far)
  near = wire.pair()
  socket.timeout(near, 5)
  check.eq({ check.later("a silent peer", socket.read, near)(), socket.timed_out(near) }, { false, true })

  near, far = wire.pair()
  socket.timeout(far, 50)
  for _ = 1, 8 do
    skynet.timeout(10, function() socket.write(near, "line\n") end)
    check.eq(socket.readline(far), "line", "the limit is for each read")
  end
  skynet.sleep(60)
  check.eq({ socket.disconnected(far), socket.timed_out(far) }, { false, false }, "and only while it waits")

  -- Linux ignores new connections while a listener's backlog is full.
  local _, _, port = socket.listen(wire.HOST, 0, 1)
  local problem
  for _ = 1, 8 do problem = problem or select(2, socket.open(wire.HOST, port, 20)) end
  check.eq(problem, "timeout")
end)
