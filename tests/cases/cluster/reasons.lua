-- case: cluster failures name their cause, and a sender that is killed fails its calls
local skynet = require "skynet"
local cluster = require "skynet.cluster"
local core = require "skynet.cluster.core"
local check = require "check"
local node = require "fixture"

if ... == "peer" then return node.peer() end

check.case(function()
  local peer, fails_with = node.open(), node.fails_with
  check.eq({ core.isname "@db", core.isname ".db" or false, core.isname(7) or false }, { true, false, false })
  fails_with("on purpose", cluster.call, "home", peer, "fail")
  fails_with("call to invalid address -1", cluster.call, "home", "-1")
  fails_with("a remote address is a handle", cluster.send, "home", ("n"):rep(256))
  fails_with("a remote address is a handle", cluster.call, "home", -1)
  fails_with("cluster node nowhere is not in the node list", cluster.open, "nowhere")
  fails_with('cluster node bad must be "host:port" or false', cluster.reload, { bad = "no port", home = false })
  check.eq(cluster.call("home", peer, "echo", "unchanged"), "unchanged")
  cluster.reload { closed = node.address(2), off = false }
  fails_with("cannot be reached: Connection refused", cluster.call, "closed", peer)
  fails_with("cluster node off is marked down", cluster.call, "off", peer)

  for _, name in ipairs { "home", "unlisted" } do
    local sender = cluster.get_sender(name)
    local call = check.attempt("the call to " .. name, cluster.call, name, peer, "hold")
    skynet.call(sender, "debug", "PING")
    skynet.kill(sender)
    check.ok(select(2, call()):find "the cluster sender has ended")
  end
end)
