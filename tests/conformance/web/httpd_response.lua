-- case: httpd.write_response writes sized, chunked and empty bodies, and returns false when the writer raises
local socket = require "skynet.socket"
local httpd = require "http.httpd"
local sockethelper = require "http.sockethelper"
local check = require "check"
local web = require "web"

local function written(...)
  local parts = {}
  check.eq(httpd.write_response(function(text) parts[#parts + 1] = text end, ...), true)
  return table.concat(parts)
end

check.case(function()
  check.eq(written(200, "hi"), "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nhi")
  check.eq(written(204), "HTTP/1.1 204 No Content\r\n\r\n")
  check.eq(written(404, "", { ["X-Age"] = 7 }), "HTTP/1.1 404 Not Found\r\nX-Age: 7\r\ncontent-length: 0\r\n\r\n")
  check.eq(written(299, nil, { ["Set-Cookie"] = { "a=1", "b=2" } }),
    "HTTP/1.1 299 \r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\n\r\n")
  local pieces = { "ab", "", ("x"):rep(26) }
  check.eq(written(200, function() return table.remove(pieces, 1) end),
    "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nab\r\n1a\r\n" .. ("x"):rep(26) .. "\r\n0\r\n\r\n")

  local fd = socket.open(web.listen(socket.close_fd))
  local ok, err = httpd.read_request(sockethelper.readfunc(fd))
  check.ok(ok == nil and err == sockethelper.socket_error, "a lost connection is socket_error when reading")
  socket.close(fd)
  check.eventually(function() return #socket.netstat() == 1 end)
  ok, err = httpd.write_response(sockethelper.writefunc(fd), 200, "late")
  check.ok(ok == false and err == sockethelper.socket_error, "and when writing")
end)
