-- case: a cluster port bounds its handshakes, a name query, a failure's text and a trace tag
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/cluster/?.lua"
-- config: cluster_connect_ms = 600000
-- variant: cluster_secret = "sixteen bytes and more"
-- variant: cluster_max_bytes = 1000000
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local cluster = require "skynet.cluster"
local codec = require "skyloom.private.cluster.wire"
local node = require "node"
local past = require "past"
local socket = require "skynet.socket"
local wire = require "wire"

if ... == "peer" then return node.peer() end

local function handshakes()
  local long = wire.dial(check.port())
  socket.write(long, string.pack(">I2", 129))
  check.ok(socket.readall(long):find "cluster_secret", "a long frame is refused by its header")
  local strangers = {}
  for index = 1, 1025 do strangers[index] = wire.dial(check.port()) end
  check.eq(socket.read(strangers[1]), false)
  check.ok(not socket.disconnected(strangers[2]))
end

local function texts(peer)
  past.each { { 4096 - 3, "name not found", function(bytes)
    cluster.register(("n"):rep(bytes), peer)
    cluster.query("home", ("n"):rep(bytes))
  end } }
  local near, far = wire.pair()
  local link = codec.link(near, 1000000)
  codec.write_response(link, 1, false, ("x"):rep(100000))
  codec.write_trace(link, ("x"):rep(100000))
  codec.flush(link)
  for _ = 1, 2 do check.eq(#wire.unframe(far):match "x+", 32 << 10) end
end

check.case(function()
  local peer = node.open()
  if skynet.getenv "cluster_secret" then handshakes() else texts(peer) end
  check.eq(cluster.call("home", peer, "echo", 1), 1)
end)
