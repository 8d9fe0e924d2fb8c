-- A message server with one user. A request is the size of its reply, or "never".
local skynet = require "skynet"
local crypt = require "skynet.crypt"

if SERVICE_NAME == "realm" then
  local server = require "snax.msgserver"
  return server.start {
    register_handler = tostring, login_handler = server.login, logout_handler = server.logout, kick_handler = server.ip,
    request_handler = function(_, size) return size == "never" and skynet.wait() or ("x"):rep(tonumber(size)) end,
  }
end

local socket = require "skynet.socket"
local wire = require "wire"

local realm = {}

function realm.open(port)
  local server = skynet.newservice "realm"
  skynet.call(server, "lua", "open", { address = wire.HOST, port = port, servername = "realm" })
  skynet.call(server, "lua", "login", "ann", "8bytekey")
end

function realm.join(port)
  local fd = wire.dial(port)
  socket.write(fd, wire.frame("ann:1:" .. crypt.base64encode(crypt.hmac_hash("8bytekey", "ann:1"))))
  assert(wire.unframe(fd) == "200 OK")
  return fd
end

return realm
