-- case: a request in parts that announces 2 GiB and brings 4 bytes is refused, and the node lives
-- beyond: Skynet aborts with an out-of-memory message
local check = require "check"

if ... == "peer" then return check.serve { ping = function() return "pong" end } end

local cluster = require "skynet.cluster"
local socket = require "skynet.socket"

check.case(function()
  cluster.register("peer", check.spawn "peer")
  cluster.reload { here = "127.0.0.1:" .. check.port() }
  cluster.open "here"

  local fd = assert(socket.open("127.0.0.1", check.port()))
  socket.write(fd, string.pack(">s2>s2", "\x81\5@peer" .. string.pack("<I4I4", 1, 0x80000000), "\3\1\0\0\0data"))
  local reply = socket.read(fd, 7)
  check.ok(not reply or reply:sub(3) == "\1\0\0\0\0", "an error response or a closed connection")
  check.eq(cluster.call("here", "@peer", "ping"), "pong")
end)
