-- Read and write functions over a socket, for `http.httpd`. They raise `socket_error`.
local socket = require "skynet.socket"
local Link = require "skyloom.private.http.link"

local sockethelper = {
  socket_error = Link.socket_error, readall = socket.readall, close = socket.close, shutdown = socket.shutdown,
}

---Keep one for the connection's life: it holds what `httpd.read_request` has read of the next request.
---@param id integer
---@param prefix? string bytes already taken from the socket, which are read first
---@return http.Read
function sockethelper.readfunc(id, prefix)
  local link = Link.new(id)
  if prefix then link:unread(prefix) end
  return link:reader()
end

---@param id integer
---@return http.Write
function sockethelper.writefunc(id)
  return Link.new(id):writer()
end

---Blocks.
---@param host string
---@param port? integer
---@param ticks? integer
---@return integer id
function sockethelper.connect(host, port, ticks)
  return Link.connect(host, port, ticks).id
end

return sockethelper
