-- A port that other nodes connect to: who is let in.
local skynet = require "skynet"
local socket = require "skynet.socket"
local handshake = require "skyloom.private.cluster.handshake"
local settings = require "skyloom.private.cluster.settings"
local wire = require "skyloom.private.cluster.wire"

local DEFAULT_MAX_CLIENTS <const> = 1024
---Past this many handshakes under way the oldest is cut, so that idle strangers cannot keep a real node out.
local MAX_HANDSHAKES <const> = 1024
local MAX_HANDSHAKE_BYTES <const> = 64 << 10

local port = {}

---@type table<integer, integer> by order of arrival
local shaking, arrivals = {}, 0
local quiet_until = 0

---Logs one refusal a second at most, since anybody can cause them.
---@param peer string
---@param problem string?
local function log_refusal(peer, problem)
  if skynet.now() < quiet_until then return end
  quiet_until = skynet.now() + 100
  skynet.error(("cluster: refused %s: %s"):format(peer, problem))
end

---Blocks, and lets go of the socket.
---@param id integer
---@param secret string
---@return fun()? confirm
---@return string? problem
local function authenticate(id, secret)
  arrivals = arrivals + 1
  local arrival, oldest = arrivals, shaking[arrivals - MAX_HANDSHAKES]
  if oldest then socket.shutdown(oldest) end
  shaking[arrival] = id
  local confirm
  local started, problem = socket.start(id)
  if started then
    socket.limit(id, MAX_HANDSHAKE_BYTES)
    socket.timeout(id, settings.connect_ticks)
    confirm, problem = handshake.accept(id, secret)
  end
  shaking[arrival] = nil
  if confirm then socket.abandon(id) else socket.close(id) end
  return confirm, problem
end

---@param ip string
---@param number integer
---@param secret string?
---@return string? # what to log about listening there
function port.warning(ip, number, secret)
  if secret or wire.is_loopback(ip) then return nil end
  return ("WARNING: cluster port %d is open on %s without cluster_secret, so whoever reaches it controls this node")
    :format(number, ip)
end

---Listens. Blocks.
---@param address string a host, or "host:port"
---@param number integer?
---@param max_clients integer?
---@param serve fun(id: integer, peer: string) blocks for as long as the connection lasts
---@return string ip
---@return integer number
function port.open(address, number, max_clients, serve)
  local listener, ip, bound = socket.listen(address, number)
  local warning, room = port.warning(ip, bound, settings.secret), max_clients or DEFAULT_MAX_CLIENTS
  if warning then skynet.error(warning) end
  socket.start(listener, function(id, peer)
    local confirm, problem
    if settings.secret then
      confirm, problem = authenticate(id, settings.secret)
      if not confirm then return log_refusal(peer, problem) end
    end
    if room <= 0 then
      log_refusal(peer, "the port has its maximum of connections")
    else
      if confirm then confirm() end
      room = room - 1
      pcall(serve, id, peer) -- whatever ended it has been logged
      room = room + 1
    end
    socket.close_fd(id)
  end)
  return ip, bound
end

return port
