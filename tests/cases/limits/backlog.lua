-- case: a listener that accepts nothing holds 4,096 connections, or as many as the system allows
-- heavy: it opens 4,097 sockets
-- timeout: 120
local socket = require "skynet.socket"
local check = require "check"

check.case(function()
  local setting <close> = assert(io.open "/proc/sys/net/core/somaxconn")
  local backlog = math.min(4096, setting:read "n")
  local _, host, port = socket.listen("127.0.0.1", 0)
  -- Linux holds one more than it is told to.
  for _ = 1, backlog + 1 do assert(socket.open(host, port, 3000)) end
  check.eq({ socket.open(host, port, 200) }, { nil, "timeout" })
end)
