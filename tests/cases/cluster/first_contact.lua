-- case: the calls and sends of several coroutines keep their order and values while the sender is still being found
local skynet = require "skynet"
local cluster = require "skynet.cluster"
local check = require "check"
local node = require "fixture"

if ... == "peer" then return node.peer() end

check.case(function()
  local peer, want = node.open(), {}
  for i = 1, 30 do
    want[i] = i
    skynet.fork(i % 3 == 0 and cluster.call or cluster.send, "home", peer, "note", i)
  end
  local bag = { gold = 1 }
  skynet.fork(cluster.call, "home", peer, "note", bag)
  skynet.fork(cluster.call_within, 60000, "home", peer, "note", bag)
  skynet.fork(function() bag.gold = 2 end)
  want[31], want[32] = { gold = 1 }, { gold = 1 }
  skynet.yield()
  check.eq(cluster.call("home", peer, "notes"), want)
end)
