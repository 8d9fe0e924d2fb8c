-- case: each fixed time limit ends its wait, and no earlier than it says
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
-- variant: console_token = "sixteen-bytes-and-more"
-- variant: console_token = nil
-- heavy: it waits for a minute
-- timeout: 120
local skynet = require "skynet"
local check = require "check"
local dns = require "skynet.dns"
local driver = require "skynet.socketdriver"
local httpd = require "http.httpd"
local nameserver = require "nameserver"
local past = require "past"
local realm = require "realm"
local socket = require "skynet.socket"
local web = require "web"
local websocket = require "http.websocket"
local wire = require "wire"

if skynet.localname ".case" then
  return require "snax.loginserver" {
    host = wire.HOST, port = check.port(3), instance = 1, auth_handler = error, login_handler = error,
  }
end

-- Sends, and waits to be closed. What it has heard by then must match.
local function stall(port, bytes, pattern)
  return function()
    local fd = wire.dial(port)
    socket.write(fd, bytes)
    local heard = socket.readall(fd) or ""
    check.ok(heard:find(pattern), heard)
  end
end

local function port_of(handler) return tonumber(web.listen(handler):match "%d+$") end

local function closed_but_not_taken(bytes)
  return function()
    local near, far = wire.pair()
    socket.pause(far)
    socket.write(near, ("x"):rep(bytes))
    skynet.fork(socket.close, near)
    while wire.stat(near) do skynet.sleep(10) end
  end
end

local function closed_during_its_look_up()
  local listener, _, port = socket.listen(wire.HOST, 0)
  socket.start(listener, function() end)
  local block, size = driver.str2p(("x"):rep(32 << 20))
  local id = driver.connect("localhost", port)
  driver.send(id, block, size)
  driver.close(id)
  while wire.stat(id) do skynet.sleep(10) end
end

local function unread_http_answers()
  local app = require("skyloom.web").router()
  app:get("/", function() return 200, ("x"):rep(1 << 20) end)
  local fd = wire.dial(app:listen("127.0.0.1:0", { timeout_ms = 10000 }))
  socket.pause(fd)
  socket.write(fd, ("GET / HTTP/1.1\r\n\r\n"):rep(100))
  skynet.sleep(2000)
  local heard = #socket.readall(fd)
  check.ok(heard > 1 << 20 and heard < 50 << 20, heard)
end

-- Its UDP replies are marked as truncated, and over TCP it says nothing.
local function silent_over_tcp()
  local id, port = nil, wire.serve(socket.readall)
  id = socket.udp(function(query, from) socket.sendto(id, from, query:sub(1, 2) .. "\x83\x80" .. query:sub(5)) end,
    wire.HOST, port)
  dns.server(wire.HOST, port)
  past.refuses("no answer for long.test", dns.resolve, "long.test")
end

check.case(function()
  skynet.newservice("debug_console", check.port(1))
  if skynet.getenv "console_token" then
    return past.outwait {
      { "the wait for a token", stall(check.port(1), "", "^Welcome[^\n]*\n$"), seconds = 30 },
      { "unread answers", unread_http_answers, seconds = 20 },
    }
  end
  skynet.register ".case"
  realm.open(check.port(2))
  check.spawn "login"
  nameserver.start(function() end)
  past.outwait {
    { "a console's request", stall(check.port(1), "GET /list HTTP/1.1\r\n", "^Welcome[^\n]*\n$"), seconds = 30 },
    { "a message server's handshake", stall(check.port(2), "\0", "^$"), seconds = 30 },
    { "a login line", stall(check.port(3), "x", "^[^\n]*\n$"), seconds = 30 },
    { "a WebSocket's handshake", stall(port_of(function(fd) websocket.accept(fd, {}) end), "GET ", ""), seconds = 30 },
    { "a request", stall(port_of(function(fd) httpd.serve(fd, error) end), "GET ", "^$"), seconds = 60 },
    { "a look-up", function() past.refuses("no reply", dns.resolve, "silent.test") end, seconds = 30 },
    { "a look-up over TCP", silent_over_tcp, seconds = 5 },
    { "a closed socket", closed_but_not_taken(32 << 20), seconds = 60 },
    { "a closed socket whose output the system has", closed_but_not_taken(512 << 10), seconds = 60 },
    { "a socket closed during its look-up", closed_during_its_look_up, seconds = 60 },
  }
end)
