-- case: cluster reaches a service by registered name, local name or handle, and keeps a sender's messages in order
local skynet = require "skynet"
local cluster = require "skynet.cluster"
local check = require "check"
local node = require "node"

if ... == "peer" then return node.peer() end

check.case(function()
  local peer = node.open()
  for i = 1, 50 do cluster.send("home", "@peer", "note", i) end -- before any connection exists
  check.eventually(function() return #cluster.call("home", "@peer", "notes") == 50 end)
  for i = 51, 100 do cluster.send("home", peer, "note", i) end
  local notes = cluster.call("home", peer, "notes")
  for i = 1, 100 do check.eq(notes[i], i) end

  check.eq(cluster.query("home", "peer"), peer)
  skynet.name(".local_peer", peer)
  for _, address in ipairs { "@peer", ".local_peer", peer } do
    local echoed = table.pack(cluster.call("home", address, "echo", 1, nil, { x = { 2.5 } }, nil))
    check.eq(echoed, { 1, nil, { x = { 2.5 } }, n = 4 })
  end
  check.eq(select("#", cluster.call("home", peer, "echo")), 0)

  local slow = check.attempt("the held call", cluster.call, "home", peer, "hold", "slow")
  check.eq({ cluster.call("home", peer, "held"), slow.done }, { 1 }, "a later call may finish first")
  cluster.send("home", peer, "release")
  check.eq({ slow() }, { true, "slow" })

  local other = check.spawn "peer"
  check.fails(cluster.register, "peer", other)
  cluster.unregister "peer"
  check.fails(cluster.query, "home", "peer")
  cluster.register("peer", other)
  check.eq(cluster.call("home", "@peer", "self"), other)
  cluster.register("renamed", other) -- a service has one name
  check.fails(cluster.call, "home", "@peer", "self")
  cluster.register "main"
  check.eq(cluster.query("home", "main"), skynet.self())
end)
