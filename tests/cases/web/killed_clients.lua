-- case: a coroutine that is killed while it connects, shakes hands or closes leaves no socket behind
local skynet = require "skynet"
local socket = require "skynet.socket"
local httpc = require "http.httpc"
local websocket = require "http.websocket"
local check = require "check"
local wire = require "wire"

--- Kills `f` where it first blocks.
local function kill_at_once(f, ...)
  local thread, is_killed = skynet.fork(f, ...), nil
  skynet.fork(function() is_killed = skynet.killthread(thread) end)
  skynet.yield()
  check.ok(is_killed)
end

check.case(function()
  local greetings = 0
  local port = wire.serve(function(id)
    if socket.read(id) then greetings = greetings + 1 end
    socket.readall(id)
    socket.close(id)
  end)
  local function await_only_listener(what) check.eventually(function() return #socket.netstat() == 1 end, what) end

  kill_at_once(socket.open, wire.HOST, port)
  await_only_listener "open"
  kill_at_once(socket.listen, wire.HOST, 0)
  await_only_listener "listen"
  local id = wire.dial(port)
  kill_at_once(socket.close, id)
  check.ok(socket.invalid(id), "close")

  local function get(url) httpc.get(url, "/") end
  for scheme, connect in pairs { http = get, https = get, ws = websocket.connect, wss = websocket.connect } do
    local before = greetings
    local thread = skynet.fork(connect, ("%s://%s:%d"):format(scheme, wire.HOST, port))
    check.eventually(function() return greetings > before end, "the first bytes")
    check.ok(skynet.killthread(thread))
    await_only_listener(scheme)
  end
end)
