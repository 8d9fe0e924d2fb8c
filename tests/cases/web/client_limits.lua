-- case: httpc bounds what a server declares and how long a stream may stall, and keeps its arguments inside their lines
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
-- config: http_max_body = 100
local skynet = require "skynet"
local socket = require "skynet.socket"
local httpc = require "http.httpc"
local check = require "check"
local web = require "web"

local function fails_with(cause, ...)
  local problem = check.fails(...)
  check.ok(problem:find(cause, 1, true), problem)
end

check.case(function()
  local OK = "HTTP/1.1 200 OK\r\n"
  local CHUNKED = OK .. "Transfer-Encoding: chunked\r\n\r\n"
  local CHUNK = "3c\r\n" .. ("x"):rep(60) .. "\r\n"
  for response, cause in pairs {
    [OK .. "Content-Length: 101\r\n\r\n"] = "the body passes its limit",
    [OK .. "\r\n" .. ("x"):rep(101)] = "the body passes its limit",
    [CHUNKED .. CHUNK .. "3c\r\n"] = "the body passes its limit",
    [OK .. "Content-Length: -1\r\n\r\n"] = "length is malformed",
    [OK .. "Big: " .. ("x"):rep(70000)] = "the header passes its limit",
    [OK .. ("A: b\r\n"):rep(257) .. "\r\n"] = "the header passes its limit",
    [("HTTP/1.1 100 Continue\r\n\r\n"):rep(17)] = "too many interim responses",
  } do
    fails_with(cause, httpc.get, web.canned(response), "/")
  end

  local function stalling(start) return web.script(function(fd) socket.write(fd, start); socket.read(fd) end) end
  httpc.stream_timeout = 20
  local stream = httpc.request_stream("GET", stalling(CHUNKED .. CHUNK:rep(3)), "/")
  check.eq({ #stream(), #stream(), #stream() }, { 60, 60, 60 }, "a stream's total has no limit")
  fails_with("timeout", stream)
  check.eq({ stream.connected, stream() }, { false })
  fails_with("the body passes its limit",
    httpc.request_stream("GET", stalling(CHUNKED .. "65\r\n" .. ("x"):rep(101)), "/"))

  httpc.stream_timeout, httpc.timeout = nil, 50
  stream = httpc.request_stream("GET", web.script(function(fd)
    socket.write(fd, OK .. "\r\n"); skynet.sleep(70); socket.write(fd, "late")
  end), "/")
  check.eq({ stream(), stream() }, { "late" }, "httpc.timeout covers only a stream's head")
  httpc.timeout = nil
  httpc.request_stream("GET", stalling(CHUNKED), "/") -- left to the collector

  local line
  local host = web.script(function(fd, head)
    line = head:match "[^\r]*"
    socket.write(fd, OK .. "\r\n")
  end)
  httpc.get(host, "/a b\r\nX: 1")
  check.eq(line, "GET /a%20b%0D%0AX:%201 HTTP/1.1")
  fails_with("holds a line end", httpc.get, host, "/", nil, { Name = "a\nX: 1" })
  fails_with("cannot be a header's name", httpc.get, host, "/", nil, { ["X: 1\r\nName"] = "a" })
  fails_with("cannot be an HTTP method", httpc.request, "GET / HTTP/1.1\r\n", host, "/")
  fails_with("no valid host and port", httpc.get, "127.0.0.1:99999", "/")
  check.eventually(function()
    collectgarbage()
    return web.connections() == 0
  end, "all released")
end)
