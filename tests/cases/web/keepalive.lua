-- case: httpc.keepalive reuses a connection while that is safe, retries only what may be repeated, and lets it expire
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
local socket = require "skynet.socket"
local httpc = require "http.httpc"
local check = require "check"
local web = require "web"

check.case(function()
  local connections = 0
  local host = web.listen(function(fd)
    connections = connections + 1
    local number, served = connections, 0
    socket.start(fd)
    for head in function() return socket.readline(fd, "\r\n\r\n") or nil end do
      local path = head:match " (%S+)"
      if path == "/drop" and served > 0 then break end
      served = served + 1
      socket.write(fd, ("HTTP/1.1 200 OK\r\n%sContent-Length: 1\r\n\r\n%d%s")
        :format(path == "/close" and "Connection: close\r\n" or "", number, path == "/surplus" and "!" or ""))
    end
    socket.close(fd)
  end)
  local function served_by(path) return tonumber((select(2, httpc.get(host, path)))) end

  check.eq({ served_by "/", served_by "/" }, { 1, 2 }, "it is off by default")
  httpc.keepalive = 1000
  check.eq({ served_by "/", served_by "/", served_by "/close", served_by "/" }, { 3, 3, 3, 4 })
  check.eq({ served_by "/surplus", served_by "/" }, { 4, 5 }, "bytes that nobody asked for spoil a connection")
  check.eq(served_by "/drop", 6, "a GET is sent again")
  check.ok(check.fails(httpc.request, "POST", host, "/drop"):find "closed by the peer")
  check.eq(connections, 6, "a POST is not")

  for piece in httpc.request_stream("GET", host, "/") do check.eq(piece, "7") end
  check.eq(served_by "/", 7, "a stream that was read to its end gives its connection back")
  httpc.request_stream("GET", host, "/"):close()
  httpc.keepalive = 5
  check.eq(served_by "/", 8, "one that was not does not")
  check.eventually(function() return web.connections() == 0 end, "the idle connection expires")
end)
