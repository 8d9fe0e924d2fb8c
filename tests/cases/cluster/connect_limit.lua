-- case: a cluster connect and a socketchannel's give up on a host that does not answer
-- config: cluster_connect_ms = 200
-- log: socketchannel: cannot connect to 127\.0\.0\.1:\d+: timeout
local socket = require "skynet.socket"
local socketchannel = require "skynet.socketchannel"
local cluster = require "skynet.cluster"
local check = require "check"
local node = require "fixture"

check.case(function()
  -- The system ignores connects to a listener whose backlog is full.
  socket.listen("127.0.0.1", check.port(), 1)
  check.eventually(function() return not socket.open("127.0.0.1", check.port(), 50) end, "a full backlog")

  cluster.reload { deaf = node.address(1) }
  node.fails_with("cannot be reached: timeout", cluster.call, "deaf", 9)
  local channel = socketchannel.channel { host = "127.0.0.1", port = check.port(), connect_timeout = 20 }
  check.eq({ pcall(channel.request, channel, "hello") }, { false, socketchannel.error })
end)
