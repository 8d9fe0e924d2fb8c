-- case: httpc get, post, head and request reach an httpd server and leave no connection behind
local socket = require "skynet.socket"
local httpc = require "http.httpc"
local httpd = require "http.httpd"
local sockethelper = require "http.sockethelper"
local url = require "http.url"
local check = require "check"
local web = require "web"

check.case(function()
  local seen
  local function serve(fd)
    socket.start(fd)
    local _, path, method, header, body = httpd.read_request(sockethelper.readfunc(fd))
    seen = { method = method, path = path, header = header, body = body }
    httpd.write_response(sockethelper.writefunc(fd), path == "/gone" and 404 or 200, method .. body,
      { ["X-Tag"] = { "a", "b" } })
    socket.close(fd)
  end
  local host, got = web.listen(serve), {}
  check.eq({ httpc.get(host, "/p?q=1", got) }, { 200, "GET" })
  check.eq(got, { ["x-tag"] = { "a", "b" }, ["content-length"] = "3" })
  check.eq({ seen.path, seen.header.host }, { "/p?q=1", host })
  check.eq({ httpc.get("HTTP://" .. host, "/gone") }, { 404, "GET" }, "an error status is a result")

  check.eq(httpc.post(host, "/", { ["a b"] = "1&2=\u{e9}", n = 5 }), 200)
  check.eq(seen.header["content-type"], "application/x-www-form-urlencoded")
  check.eq(url.parse_query(seen.body), { ["a b"] = "1&2=\u{e9}", n = "5" })

  got = {}
  check.eq({ httpc.head(host, "/", got) }, { 200 })
  check.eq({ seen.method, got["content-length"] }, { "HEAD", "4" })

  local big = ("0123456789"):rep(100000)
  check.eq({ httpc.request("PUT", host, "/", nil, { Host = "game", ["X-Id"] = 7 }, big) }, { 200, "PUT" .. big })
  check.eq({ seen.header.host, seen.header["x-id"] }, { "game", "7" })
  httpc.request("POST", host, "/", nil, { ["transfer-encoding"] = "chunked" }, "2\r\nhi\r\n0\r\n\r\n")
  check.eq({ seen.body, seen.header["content-length"] }, { "hi" }, "a body that the caller has chunked")

  local listener, _, port = socket.listen("::1", 0)
  socket.start(listener, serve)
  check.eq({ httpc.get("http://[::1]:" .. port, "/"), seen.header.host }, { 200, "[::1]:" .. port })
  check.fails(httpc.get, "ftp://127.0.0.1", "/")
  check.eventually(function() return web.connections() == 0 end, "all released")
end)
