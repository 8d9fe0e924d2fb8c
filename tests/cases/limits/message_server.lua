-- case: a message server fails a reply that is too long, and cuts off a user with too many requests in progress
-- log: a string of at most 65530 bytes
-- log: too many at once
-- timeout: 60
local check = require "check"
local realm = require "realm"
local socket = require "skynet.socket"
local wire = require "wire"

check.case(function()
  realm.open(check.port())
  local fd = realm.join(check.port())
  local function send(text, number) socket.write(fd, wire.frame(text .. string.pack(">I4", number))) end
  local function reply_to(size)
    send(size, 0)
    return wire.unframe(fd)
  end
  check.eq(reply_to(65530), ("x"):rep(65530) .. "\1\0\0\0\0")
  check.eq(reply_to(65531), "\0\0\0\0\0")
  for number = 1, 1023 do send("never", number) end
  check.eq(reply_to(1), "x\1\0\0\0\0")
  send("never", 1024)
  check.eq(reply_to(1), false)
end)
