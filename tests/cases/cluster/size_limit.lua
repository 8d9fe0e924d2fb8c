-- case: cluster_max_bytes bounds requests, replies and what waits for a connection, and fails only what passes it
-- config: cluster_max_bytes = 100000
local skynet = require "skynet"
local cluster = require "skynet.cluster"
local check = require "check"
local node = require "fixture"

if ... == "peer" then return node.peer() end

check.case(function()
  local peer, fits = node.open(), ("x"):rep(99000)
  check.eq(cluster.call("home", peer, "echo", fits), fits)
  node.fails_with("passes the receiver's cluster_max_bytes", cluster.call, "home", peer, "echo", fits .. fits)
  skynet.call(peer, "lua", "note", fits .. fits)
  node.fails_with("a reply that passes cluster_max_bytes", cluster.call, "home", peer, "notes")

  local first = check.attempt("the first call", cluster.call, "later", peer, "echo", fits)
  local second = check.attempt("the second call", cluster.call, "later", peer, "echo", fits)
  node.fails_with("cluster_max_bytes of requests wait", cluster.call, "later", peer, "echo")
  cluster.reload { later = node.address(1) }
  check.eq({ { first() }, { second() } }, { { true, fits }, { true, fits } })
end)
