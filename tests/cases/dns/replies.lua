-- case: skynet.dns ignores replies that are broken or not its server's, and fetches a truncated one over TCP
local socket = require "skynet.socket"
local dns = require "skynet.dns"
local check = require "check"
local nameserver = require "nameserver"

local function reply(query, last_byte, flags)
  local head = string.pack(">I2I2I2I4", flags or 0x8180, 1, 1, 0)
  return query:sub(1, 2) .. head .. query:sub(13) .. nameserver.record(1, 60, "\127\0\0" .. string.char(last_byte))
end

check.case(function()
  local port, stranger = check.port(1), socket.udp(function() end, "127.0.0.1", 0)
  local server
  server = socket.udp(function(query, from)
    if query:find "large" then return socket.sendto(server, from, reply(query, 3, 0x8380)) end
    socket.sendto(stranger, from, reply(query, 66))
    socket.sendto(server, from, reply(string.char(query:byte() ~ 1) .. query:sub(2), 66))
    socket.sendto(server, from, reply(query:gsub("game", "gate"), 66))
    socket.sendto(server, from, reply(query, 66):sub(1, -2))
    socket.sendto(server, from, "x")
    socket.sendto(server, from, reply(query, 2))
  end, "127.0.0.1", port)
  dns.DEFAULT_HOSTS, dns.DEFAULT_RESOLV_CONF = nil, nil
  dns.server("127.0.0.1", port)
  check.eq(dns.resolve "game.test", "127.0.0.2")
  check.eq(dns.resolve "large.test", "127.0.0.3", "without TCP, what the datagram had")

  socket.start(socket.listen("127.0.0.1", port), function(id)
    socket.start(id)
    local query = socket.read(id, (string.unpack(">I2", (socket.read(id, 2)))))
    socket.write(id, string.pack(">s2", reply(query, 4)))
    socket.close(id)
  end)
  dns.flush()
  check.eq(dns.resolve "large.test", "127.0.0.4")
end)
