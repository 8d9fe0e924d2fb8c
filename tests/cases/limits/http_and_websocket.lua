-- case: HTTP heads, chunks and bodies, idle connections and WebSocket's control frames keep to their limits exactly
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
-- config: http_max_body = 100000
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local httpc = require "http.httpc"
local httpd = require "http.httpd"
local past = require "past"
local socket = require "skynet.socket"
local web = require "web"
local websocket = require "http.websocket"

local CHUNKED = "Transfer-Encoding: chunked\r\n\r\n"

local function padded(before, after, bytes) return before .. ("x"):rep(bytes - #before - #after) .. after end
local function size_line(bytes) return CHUNKED .. padded("1;", "\r\n", bytes) .. "a\r\n0\r\n\r\n" end
local function trailer(bytes) return CHUNKED .. "0\r\n" .. padded("A: ", "\r\n\r\n", bytes) end

local function idle_connections()
  local held = {}
  local host = web.listen(function(fd)
    httpd.serve(fd, function()
      held[#held + 1] = fd
      check.eventually(function() return #held == 40 end)
      return 200
    end)
  end)
  httpc.keepalive = 100000
  local answered = 0
  for _ = 1, 40 do
    skynet.fork(function()
      httpc.get(host, "/")
      answered = answered + 1
    end)
  end
  check.eventually(function() return answered == 40 and web.connections() == 2 * 32 end, "32 idle connections")
end

local function pipelined_answers()
  local app, served, answer = require("skyloom.web").router(), 0, ("x"):rep(1 << 20)
  app:get("/", function()
    served = served + 1
    return 200, answer
  end)
  local fd = assert(socket.open("127.0.0.1", app:listen "127.0.0.1:0"))
  socket.pause(fd)
  socket.write(fd, ("GET / HTTP/1.1\r\n\r\n"):rep(50))
  check.eventually(function() return served > 0 end)
  skynet.sleep(10)
  check.ok(served < 25, served .. " answers are queued for a client that reads none")
  for _ = 1, 50 do check.ok(socket.readline(fd, "\r\n\r\n") and socket.read(fd, #answer) == answer) end
end

local function byte_by_byte()
  for head, status in pairs {
    ["\r\n\r\nGET / HTTP/1.1\r\nA: b\r\n\r\n"] = 200, ["GET /abc HTTP/1.1\n\n"] = 200,
    ["GET / HTTP/1.1\r\nno colon\r\r\n\r\n"] = 400,
    [("\n"):rep(32 << 10)] = 413, [padded("GET / HTTP/1.1\r\nA: ", "", 32 << 10)] = 413,
  } do
    check.eq(httpd.read_request(web.reader(head, 1)), status)
  end
end

check.case(function()
  local server = web.listen(function(fd) httpd.serve(fd, function() return 200 end) end)
  local function request(make)
    return function(size)
      local fd = assert(socket.open(server))
      socket.write(fd, "POST / HTTP/1.1\r\n" .. make(size))
      local status = socket.readline(fd, "\r\n")
      socket.close(fd)
      assert(status == "HTTP/1.1 200 OK", status)
    end
  end
  local function response(make)
    return function(size) httpc.get(web.canned("HTTP/1.1 200 OK\r\n" .. make(size)), "/") end
  end
  local sockets = "ws://" .. web.listen(function(fd)
    websocket.accept(fd, { message = function(id, reason) websocket.close(id, 1000, reason) end })
  end)
  past.each {
    { 32 << 10, "413", request(function(bytes) return padded("A: ", "\r\n\r\n", bytes - #"POST / HTTP/1.1\r\n") end) },
    { 256, "413", request(function(fields) return ("A: b\r\n"):rep(fields) .. "\r\n" end) },
    { 1 << 20, "413", request(function(bytes)
      return ("Content-Length: %d\r\n\r\n"):format(bytes) .. ("x"):rep(bytes <= 1 << 20 and bytes or 0)
    end) },
    { 1024, "400", request(size_line) }, { 1024, "chunk", response(size_line) },
    { 8192, "413", request(trailer) }, { 8192, "passes its limit", response(trailer) },
    { 100000, "passes its limit", function(bytes)
      local id = websocket.connect(web.ws_script(web.frame(0x82, ("x"):rep(bytes), true), socket.readall))
      local ok, problem = pcall(websocket.read, id)
      websocket.close(id)
      assert(ok, problem)
    end },
    { 125, "closed with 1002", function(bytes)
      local fd = web.upgrade(sockets:sub(6))
      socket.write(fd, web.frame(0x89, ("x"):rep(bytes)))
      local first, payload = web.unframe(fd)
      socket.close(fd)
      assert(first == 0x8a, "closed with " .. string.unpack(">I2", payload))
    end },
  }
  local fd = web.upgrade(sockets:sub(6))
  socket.write(fd, web.frame(0x81, ("x"):rep(124)))
  check.eq({ web.unframe(fd) }, { 0x88, "\3\232" .. ("x"):rep(123), false })
  socket.close(fd)
  idle_connections()
  pipelined_answers()
  byte_by_byte()
end)
