-- case: a multi-part request that declares 2 GiB and carries a few bytes does not end the node
-- beyond: the node aborts, out of memory
local socket = require "skynet.socket"
local cluster = require "skynet.cluster"
local check = require "check"
local node = require "node"

if ... == "peer" then return node.peer() end

check.case(function()
  local peer = node.open()
  local fd = socket.open(node.address(1))
  local start = node.frame(string.pack("<BI4I4I4", 1, peer, 5, 0x80000000))
  socket.write(fd, start .. node.frame(string.pack("<BI4", 3, 5) .. "x"))
  check.ok(check.attempt("an error reply or a close", socket.read, fd)())
  check.eq(cluster.call("home", peer, "echo", 1), 1)
end)
