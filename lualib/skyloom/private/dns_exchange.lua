-- One query and its reply: over UDP with retries, and over TCP if the reply does not fit a datagram.
local skynet = require "skynet"
local socket = require "skynet.socket"
local packets = require "skyloom.private.dns"

---Ticks before the first retry. Each later wait is twice the one before.
local FIRST_WAIT <const> = 100
local TCP_TICKS <const> = 500

---@class skynet.DnsServer
---@field ip string
---@field port integer

---Blocks.
---@param server skynet.DnsServer
---@param query string
---@param deadline integer
---@return skynet.DnsReply?
local function over_udp(server, query, deadline)
  local thread, wait, reply = coroutine.running(), FIRST_WAIT, nil
  local listening = true
  -- A socket for each query makes a forger guess its port as well as its id.
  local id = socket.udp_dial(server.ip, server.port, function(packet, from)
    local ip, port = socket.udp_address(from)
    if reply or not listening or ip ~= server.ip or port ~= server.port then return end
    reply = packets.reply(query, packet)
    if reply then skynet.wakeup(thread) end
  end)
  while not reply and skynet.now() < deadline do
    socket.write(id, query)
    skynet.sleep(math.min(wait, deadline - skynet.now()))
    wait = wait * 2
  end
  listening = false
  socket.close(id)
  return reply
end

---Blocks.
---@param server skynet.DnsServer
---@param query string
---@param deadline integer
---@return skynet.DnsReply?
local function over_tcp(server, query, deadline)
  deadline = math.min(deadline, skynet.now() + TCP_TICKS)
  local function ticks_left() return math.max(deadline - skynet.now(), 1) end
  local id = socket.open(server.ip, server.port, ticks_left())
  if not id then return nil end
  local function read(size)
    socket.timeout(id, ticks_left())
    return socket.read(id, size)
  end
  socket.write(id, string.pack(">s2", query))
  local size = read(2)
  local packet = size and read((string.unpack(">I2", size)))
  socket.close(id)
  return packet and packets.reply(query, packet) or nil
end

---Blocks until the server replies, or until `deadline`.
---@param server skynet.DnsServer
---@param query string
---@param deadline integer as `skynet.now` counts
---@return skynet.DnsReply?
return function(server, query, deadline)
  local reply = over_udp(server, query, deadline)
  return reply and reply.truncated and over_tcp(server, query, deadline) or reply
end
