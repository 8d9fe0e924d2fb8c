-- case: httpd.serve keeps a connection for pipelined requests, and ends it when the client, a fault or time says so
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
-- log: HTTP handler failed: .*no such shop
local skynet = require "skynet"
local socket = require "skynet.socket"
local httpd = require "http.httpd"
local check = require "check"
local web = require "web"

local function handler(url, method, header, body)
  if url == "/raise" then error "no such shop" end
  if url == "/split" then return 302, "", { Location = "/\r\nSet-Cookie: a=1" } end
  if url:find "^/echo" then return 200, url end
  if url == "/role" then return 200, header.role or "none", { Connection = "close" } end
  if url == "/none" then return 204 end
  if url == "/last" then return 200, "", { Connection = "close" } end
  if url == "/pieces" then
    local pieces = { "a", "b", false }
    return 200, function() return table.remove(pieces, 1) end
  end
  return 200, method .. body
end

check.case(function()
  local address = web.listen(function(fd) httpd.serve(fd, handler, { limit = 10 }) end)
  local function exchange(text)
    local fd = socket.open(address)
    socket.write(fd, text)
    local _, answer = web.attempt("the server closes", socket.readall, fd)
    socket.close(fd)
    return answer
  end
  local function get(url) return ("GET %s HTTP/1.1\r\n\r\n"):format(url) end
  local OK, CLOSE = "HTTP/1.1 200 OK\r\n", "connection: close\r\n"
  local GOT, LAST = OK .. "content-length: 3\r\n\r\nGET", OK .. "Connection: close\r\ncontent-length: 0\r\n\r\n"

  check.eq(exchange(get "/":rep(3000) .. get "/last" .. get "/"), GOT:rep(3000) .. LAST)
  check.eq(exchange("PUT / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi\r\n" ..
    "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n!\r\n0\r\n\r\n" ..
    "HEAD / HTTP/1.1\r\n\r\n" .. get "/none" .. get "/pieces" .. "GET / HTTP/1.1\r\nConnection: Close\r\n\r\n"),
    OK .. "content-length: 5\r\n\r\nPUThi" .. OK .. "content-length: 4\r\n\r\nPUT!" ..
    OK .. "content-length: 4\r\n\r\n" .. "HTTP/1.1 204 No Content\r\n\r\n" ..
    OK .. "transfer-encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\n\r\n" ..
    OK .. CLOSE .. "content-length: 3\r\n\r\nGET")
  check.eq(exchange "GET /pieces HTTP/1.0\r\n\r\n", OK .. CLOSE .. "\r\nab")
  check.eq(exchange("GET /echo \xff\xb0 HTTP/1.0\r\nCookie: " .. ("c"):rep(30000) .. "\r\n\r\n"),
    OK .. CLOSE .. "content-length: 8\r\n\r\n/echo \xff\xb0", "what Skynet serves, though it is not standard")
  check.eq(exchange(get "/echo\rX: 1"), "")

  local function refusal(status) return "HTTP/1.1 " .. status .. "\r\n" .. CLOSE .. "content-length: 0\r\n\r\n" end
  check.eq(exchange(get "/" .. get "/raise" .. get "/"), GOT .. refusal "500 Internal Server Error")
  check.eq(exchange(get "/split"), refusal "500 Internal Server Error")
  check.eq(exchange "PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 11\r\n\r\n",
    refusal "413 Content Too Large", "a body that will be refused is not asked for")
  check.eq(exchange "PUT / HTTP/1.1\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    refusal "400 Bad Request")
  for _, fold in ipairs {
    "Content-Length: 0\r\n\t5", "Transfer-Encoding: chun\r\n\tked", "Transfer-Encoding:\r\n chunked",
    "Transfer-Enc\r\n\toding: chunked",
  } do
    check.eq(exchange("PUT /last HTTP/1.1\r\n" .. fold .. "\r\n\r\n0\r\n\r\n"), refusal "400 Bad Request", fold)
  end
  check.eq(exchange "PUT /last HTTP/1.1\r\n\r\r\n\t\nContent-Length: 5\r\n\r\n", "", "a fold cannot end the head")
  local function role(rest) return exchange("PUT /role HTTP/1.1\r\n" .. rest):match "\r\n\r\n(.*)" end
  check.eq(role "Role: a\r\n b\r\n\tc\r\n\r\n", "a bc")
  check.eq(role "Transfer-Encoding: chunked\r\n\r\n0\r\nRole: admin\r\n\r\n", "none", "a trailer is not the header")

  local fd = socket.open(address)
  socket.write(fd, "PUT / HTTP/1.1\r\nExpect: 100-Continue\r\nContent-Length: 1\r\n\r\n")
  check.eq(socket.readline(fd, "\r\n\r\n"), "HTTP/1.1 100 Continue")
  socket.write(fd, "?")
  check.eq(socket.readline(fd, "PUT?"), OK .. "content-length: 4\r\n\r\n")
  socket.close(fd)

  fd = socket.open(web.listen(function(id) httpd.serve(id, handler, { timeout = 20 }) end))
  check.eventually(function()
    socket.write(fd, "G")
    skynet.sleep(1)
    return socket.disconnected(fd)
  end, "a request that trickles in is cut off")
  socket.close(fd)

  local large, has_given_up = ("x"):rep(16 << 20), false
  fd = socket.open(web.listen(function(id)
    socket.start(id)
    socket.block(id)
    httpd.serve(id, function() return 200, large end, { timeout = 5 })
    has_given_up = true
  end))
  socket.write(fd, get "/")
  check.eventually(function() return has_given_up end, "the end of the wait for a second request")
  socket.readline(fd, "\r\n\r\n")
  check.eq(#socket.readall(fd), #large, "a slow client gets all of its answer")
  socket.close(fd)
  check.eventually(function() return web.connections() == 0 end, "all released")
end)
