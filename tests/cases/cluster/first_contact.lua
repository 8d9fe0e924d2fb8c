-- case: the calls and sends of several coroutines keep their order while the sender is still being found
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
  skynet.yield()
  check.eq(cluster.call("home", peer, "notes"), want)
end)
