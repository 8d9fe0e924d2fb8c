-- case: with cluster_secret, nothing is served to a stranger or sent to one, and no proof can be used twice
-- config: cluster_secret = "sixteen or more bytes" cluster_connect_ms = 1000
-- log: cluster: refused 127\.0\.0\.1:\d+: it offered no proof of cluster_secret
local skynet = require "skynet"
local socket = require "skynet.socket"
local cluster = require "skynet.cluster"
local check = require "check"
local node = require "fixture"

if ... == "peer" then return node.peer() end

local function dial(bytes)
  local fd = assert(socket.open(node.address(1)))
  socket.write(fd, bytes)
  return fd
end

check.case(function()
  local peer, large = node.open(), ("x"):rep(100000)
  check.eq(cluster.call("home", "@peer", "echo", large), large)

  local note = node.frame(string.pack("<BI4I4", 0, peer, 1) .. skynet.packstring("note", "from a stranger"))
  check.ok(socket.readall(dial(note)):find "cluster_secret")
  check.eq(socket.readall(dial "") or "", "", "a stranger who says nothing is cut off")

  -- An impostor sends the dialer's own proof back.
  local hello, proof, rest
  node.impersonate(2, function(fd)
    hello = node.unframe(fd)
    socket.write(fd, node.frame("\1\0\0\0\1" .. hello:sub(-32)))
    proof = node.unframe(fd)
    socket.write(fd, node.frame(proof))
    rest = socket.readall(fd) or ""
  end)
  cluster.reload { impostor = node.address(2) }
  node.fails_with("its cluster_secret is not this node's", cluster.call, "impostor", 9, "private")
  check.eq(check.eventually(function() return rest end, "the close"), "")

  -- Then it plays what it heard to the real node.
  local fd = dial(node.frame(hello))
  check.eq(#node.unframe(fd), 5 + 32)
  socket.write(fd, node.frame(proof) .. note)
  check.eq(socket.readall(fd) or "", "")
  check.eq(cluster.call("home", peer, "notes"), {})

  node.impersonate(3, socket.readall)
  cluster.reload { mute = node.address(3) }
  node.fails_with("did not come within cluster_connect_ms", cluster.call, "mute", 9)
end)
