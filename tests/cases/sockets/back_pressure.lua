-- case: a service that falls behind is sent no more socket input until it catches up, and then loses nothing
local skynet = require "skynet"
local check = require "check"

if ... == "sink" then
  local driver, received = require "skynet.socketdriver", 0
  skynet.register_protocol { name = "socket", id = skynet.PTYPE_SOCKET, unpack = driver.unpack,
    dispatch = function(_, _, kind, _, size, data)
      if kind == 1 then received = received + size; driver.drop(data, size) end
    end }
  return check.serve {
    received = function() return received end,
    stall = function(id, flag)
      driver.start(id)
      repeat os.execute "sleep 0.05" until os.remove(flag)
    end,
  }
end

local socket = require "skynet.socket"
local wire = require "wire"

check.case(function()
  local sink, flag, total = check.spawn "sink", skynet.getenv "scratch" .. "/flag", 40 << 20
  local near, far = wire.pair(true)
  skynet.send(sink, "lua", "stall", far, flag)
  socket.write(near, ("x"):rep(total))
  check.eventually(function() return wire.stat(far).read > 7 << 20 end)
  skynet.sleep(30)
  check.ok(wire.stat(far).read < 9 << 20, "reading stops near 8 MiB")
  io.open(flag, "w"):close()
  check.eventually(function() return skynet.call(sink, "lua", "received") == total end)

  -- An error event for a socket that is gone must not count against its receiver.
  check.eq({ socket.start(99999) }, { nil, "invalid socket" })
  near, far = wire.pair()
  socket.write(near, "after")
  check.eq(check.later("a read", socket.read, far, 5)(), "after")
end)
