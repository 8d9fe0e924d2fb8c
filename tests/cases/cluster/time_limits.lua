-- case: a call fails at its own time limit or the node's; a late reply is dropped, and an unsent call stays unsent
-- config: cluster_call_ms = 500
local skynet = require "skynet"
local cluster = require "skynet.cluster"
local check = require "check"
local node = require "fixture"

if ... == "peer" then return node.peer() end

check.case(function()
  local peer = node.open()
  local patient = check.attempt("the patient call", cluster.call_within, math.huge, "home", peer, "hold", "kept")
  node.fails_with("timeout: no reply in 50 ms", cluster.call_within, 50, "home", peer, "hold", "late")
  node.fails_with("timeout: no reply in 500 ms", cluster.call, "home", peer, "hold", "late")
  node.fails_with("timeout", skynet.call, cluster.proxy("home", peer), "lua", "hold", "late")
  skynet.call(peer, "lua", "release")
  check.eq({ patient() }, { true, "kept" })
  check.eq(cluster.call_within(10000, "home", peer, "echo", "fresh"), "fresh")

  node.fails_with("timeout", cluster.call_within, 20, "later", peer, "note", "expired")
  cluster.send("later", peer, "note", "sent")
  cluster.reload { later = node.address(1) }
  check.eq(cluster.call_within(10000, "later", peer, "notes"), { "sent" })
  node.fails_with("a time limit is a number", cluster.call_within, "home", peer, "echo")
end)
