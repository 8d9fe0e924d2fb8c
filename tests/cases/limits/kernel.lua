-- case: a failure's reason is cut, a large heap is logged, a socket that nobody reads is paused, and a log line is cut
-- log: Memory warning
-- log: field64=64
-- nolog: field65=65
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local log = require "skyloom.log"
local socket = require "skynet.socket"
local socketchannel = require "skynet.socketchannel"
local wire = require "wire"

if ... then return check.serve { fail = function() error(("x"):rep(100000), 0) end } end

local function unread_input()
  local near, far = wire.pair()
  local bytes = wire.bytes(16 << 20)
  socket.write(near, bytes)
  check.eventually(function() return wire.stat(far).read > 128 << 10 and not wire.stat(far).reading end, "the pause")
  check.ok(wire.stat(far).read < 9 << 20, "only what was in the mailbox comes after it")
  check.ok(socket.read(far, #bytes) == bytes, "nothing is lost")
end

local function redirects()
  local ports, tries = { wire.serve(socket.readall), (wire.serve(socket.readall)) }, 0
  local channel = socketchannel.channel { host = wire.HOST, port = ports[1], auth = function(self)
    tries = tries + 1
    self:changehost(wire.HOST, ports[tries % 2 + 1])
  end }
  check.fails(channel.connect, channel, true)
  check.eq(tries, 16)
end

check.case(function()
  local reason = check.fails(skynet.call, check.spawn "failing", "lua", "fail"):match "xx+"
  check.ok(#reason > 3900 and #reason <= 4096, #reason)
  check.eq(#("x"):rep(33 << 20), 33 << 20)
  unread_input()
  redirects()
  local fields = {}
  for index = 1, 65 do fields[("field%02d"):format(index)] = index end
  log.info("wide", fields)
end)
