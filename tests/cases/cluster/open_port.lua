-- case: only a port beyond loopback without a secret earns a warning, and maxclient is kept
-- nolog: WARNING
-- log: cluster: refused .*: the port has its maximum of connections
local cluster = require "skynet.cluster"
local port = require "skyloom.private.cluster.port"
local check = require "check"
local node = require "fixture"

if ... == "peer" then return node.peer() end

check.case(function()
  for _, ip in ipairs { "127.0.0.1", "127.8.8.8", "::1", "::ffff:127.0.0.1" } do check.eq(port.warning(ip, 7), nil) end
  for _, ip in ipairs { "0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1" } do
    check.ok(port.warning(ip, 7):find(("port 7 is open on %s without cluster_secret"):format(ip), 1, true))
    check.eq(port.warning(ip, 7, "a secret"), nil)
  end

  local peer = check.spawn "peer"
  cluster.reload { first = node.address(1), second = node.address(1) }
  cluster.open("first", 1)
  check.eq(cluster.call("first", peer, "echo", 1), 1)
  check.fails(cluster.call, "second", peer, "echo")
  cluster.reload { first = false }
  check.eventually(function() return pcall(cluster.call, "second", peer, "echo") end, "room for another")
end)
