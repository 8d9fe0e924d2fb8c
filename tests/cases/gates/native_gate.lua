-- case: the native gate reports, forwards, writes, kicks, and refuses too many clients or too large a packet
local skynet = require "skynet"
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"

local heard = {}
local function note(session, source, text)
  skynet.ignoreret()
  heard[#heard + 1] = { text, session, source }
end
skynet.register_protocol { name = "text", id = 0, pack = tostring, unpack = skynet.tostring, dispatch = note }
skynet.register_protocol { name = "client", id = 3, pack = tostring, unpack = skynet.tostring, dispatch = note }

local function hear() return check.eventually(function() return table.remove(heard, 1) end, "a message") end

check.case(function()
  local me, address = skynet.address(skynet.self()), wire.HOST .. ":" .. check.port()
  for _, bad in ipairs { "", "X ! @ 0 1", "S .nobody @ 0 1", "S ! 127.0.0.1:0 0 1", "S ! @ 0 0", "S ! @ 300 1" } do
    check.eq(skynet.launch("gate", (bad:gsub("@", address))), nil, bad)
  end
  local gate = skynet.launch("gate", "L", me, address, 0, 2)
  local function tell(...) skynet.send(gate, "text", table.concat({ ... }, " ")) end
  local function join()
    local client = wire.dial(check.port())
    local id = tonumber(hear()[1]:match "^(%d+) open %1 127%.0%.0%.1:%d+:0$")
    tell("start", id)
    return client, id
  end
  local client, id = join()
  socket.write(client, string.pack(">s4s4", "", "hello"))
  check.eq(hear(), { id .. " data hello", id, gate })
  tell("forward", id, me, ":4d")
  skynet.send(gate, "client", "out" .. string.pack("<I4", id))
  check.eq(socket.read(client, 3), "out")
  local large = wire.bytes(200000)
  socket.write(client, string.pack(">s4", large))
  check.eq(hear(), { large, id, 77 })

  local greedy, greedy_id = join()
  check.eq(socket.read(wire.dial(check.port())), false, "a third client")
  socket.write(greedy, "\1\0\0\0")
  check.eq({ hear()[1], (socket.read(greedy)) }, { greedy_id .. " close", false })

  tell("broker", me)
  check.fails(skynet.call, gate, "text", "nonsense")
  socket.write(client, string.pack(">s4", "brokered"))
  check.eq(hear(), { "brokered", id, gate })
  tell("kick", id)
  check.eq({ hear()[1], (socket.read(client)) }, { id .. " close", false })
  client = join()
  skynet.kill(gate)
  check.eq(socket.read(client), false)
  check.eventually(function() return not socket.open(wire.HOST, check.port()) end, "the port closes")
end)
