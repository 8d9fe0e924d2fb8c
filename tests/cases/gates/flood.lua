-- case: neither stock gate lets a client fill the mailbox of an agent that is behind, and no packet is lost
-- variant: native = true
-- variant: native = nil
local skynet = require "skynet"
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"

local PACKETS, SIZE = 60000, 1000

if ... == "agent" then
  local received = 0
  skynet.register_protocol { name = "client", id = skynet.PTYPE_CLIENT, unpack = function() end,
    dispatch = function() received = received + 1 end }
  return check.serve {
    received = function() return received end,
    stall = function(flag) repeat os.execute "sleep 0.05" until os.remove(flag) end,
  }
end

check.case(function()
  local agent, flag, id = check.spawn "agent", skynet.getenv "scratch" .. "/flag", nil
  local gate
  skynet.send(agent, "lua", "stall", flag)
  if skynet.getenv "native" then
    skynet.register_protocol { name = "text", id = 0, pack = tostring, unpack = skynet.tostring,
      dispatch = function(_, _, text)
        id = tonumber(text:match "^%d+")
        skynet.send(gate, "text", ("forward %d %s :0"):format(id, skynet.address(agent)))
        skynet.send(gate, "text", "start " .. id)
      end }
    gate = skynet.launch("gate", "S", skynet.address(skynet.self()), wire.HOST .. ":" .. check.port(), 0, 1)
  else
    skynet.dispatch("lua", function(_, _, _, _, opened)
      id = opened
      skynet.send(gate, "lua", "forward", id, 0, agent)
    end)
    gate = skynet.newservice "gate"
    skynet.call(gate, "lua", "open", { address = wire.HOST, port = check.port() })
  end
  socket.write(wire.dial(check.port()), wire.frame(("x"):rep(SIZE)):rep(PACKETS))
  check.eventually(function() return id and wire.stat(id).read > 0 and not wire.stat(id).reading end, "the pause")
  skynet.sleep(20)
  check.ok(wire.stat(id).read < 12 << 20, "reading has stopped")
  io.open(flag, "w"):close()
  check.eventually(function() return skynet.call(agent, "lua", "received") == PACKETS end, "every packet", 10)
end)
