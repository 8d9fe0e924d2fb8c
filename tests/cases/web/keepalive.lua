-- case: httpc.keepalive reuses a connection while that is safe, retries only what may be repeated, and lets it expire
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
local skynet = require "skynet"
local socket = require "skynet.socket"
local httpc = require "http.httpc"
local check = require "check"
local web = require "web"
local wire = require "wire"

check.case(function()
  local connections, latest = 0, nil
  local host = web.listen(function(fd)
    connections, latest = connections + 1, fd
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
  check.eq(served_by "/", 8, "one that was not does not")

  socket.write(latest, "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n0")
  check.eventually(function()
    local written = wire.stat(latest).write
    for _, row in ipairs(socket.netstat()) do
      if row.peer == host and row.read == written then return true end
    end
  end, "the stray response arrives")
  skynet.yield()
  httpc.keepalive = 5
  check.eq(served_by "/", 9, "what comes to an idle connection is nobody's response")
  check.eventually(function() return web.connections() == 0 end, "the idle connection expires")
end)
