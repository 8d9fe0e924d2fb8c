-- case: client.socket connects, sends, polls and sees the close
local skynet = require "skynet"
local socket = require "skynet.socket"
local client = require "client.socket"
local check = require "check"
local wire = require "wire"

check.case(function()
  local port = wire.serve(function(id) socket.write(id, socket.readall(id):upper()); socket.close(id) end)
  local descriptor = client.connect(wire.HOST, port)
  client.send(descriptor, "hello")
  skynet.sleep(2)
  check.eq(client.recv(descriptor), nil)
  client.shutdown(descriptor, "w")
  for _, expected in ipairs { "HELLO", "" } do
    check.eq(check.eventually(function() return client.recv(descriptor) end), expected)
  end
  client.close(descriptor)
  check.fails(client.send, descriptor, "late")
  check.fails(client.send, 1, "not its descriptor")
  check.fails(client.connect, wire.HOST, check.port())
end)
