-- case: what a peer sent before it reset the connection can be read, though a write was the first to find it gone
local skynet = require "skynet"
local client = require "client.socket"
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"

check.case(function()
  local near
  local far = client.connect(wire.HOST, (wire.serve(function(id) near = id end)))
  check.eventually(function() return near end, "the connection")
  -- So that the poller does not read it first.
  socket.pause(near)
  skynet.yield()
  client.send(far, "too large")
  client.close(far)
  check.eventually(function() return not socket.write(near, "more") end, "a write that fails")
  check.eq(socket.readall(near), "too large")
end)
