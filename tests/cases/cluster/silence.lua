-- case: a silent peer's calls fail and the next call reconnects; a slow call to a live peer is left alone
-- config: cluster_silence_ms = 800
-- log: cluster node mute \(127\.0\.0\.1:\d+\) has been silent for 800 ms
-- nolog: nobody waits
local skynet = require "skynet"
local socket = require "skynet.socket"
local cluster = require "skynet.cluster"
local check = require "check"
local node = require "fixture"

if ... == "peer" then return node.peer() end

check.case(function()
  local peer, heard = node.open(), {}
  node.impersonate(2, function(fd) table.insert(heard, socket.readall(fd)) end)
  cluster.reload { mute = node.address(2) }
  local slow = check.attempt("the slow call", cluster.call, "home", peer, "hold", "slow")
  for round = 1, 2 do
    node.fails_with("has been silent", cluster.call, "mute", 9)
    local call = node.frame(string.pack("<BI4I4", 0, 9, 2 * round - 1))
    local probe = node.frame(string.pack("<BI4I4", 0, 0, 2 * round) .. skynet.packstring "")
    check.eq(check.eventually(function() return heard[round] end, "the close"), call .. probe)
  end
  skynet.call(peer, "lua", "release")
  check.eq({ slow() }, { true, "slow" })
end)
