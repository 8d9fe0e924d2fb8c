-- Host names to addresses, without holding up the service: from the hosts file, then a cache, then a name server.
local skynet = require "skynet"
local socket = require "skynet.socket"
local packets = require "skyloom.private.dns"
local exchange = require "skyloom.private.dns_exchange"

local LOOKUP_TICKS <const> = 3000
---Each takes a descriptor. Further look-ups wait their turn.
local MAX_EXCHANGES <const> = 64
local MAX_CACHED <const> = 4096
local PROBLEMS = { [0] = "it has no address", [2] = "the server failed", [3] = "no such name", [5] = "it was refused" }

---@class skynet.dns
---@field DEFAULT_HOSTS string? the hosts file; nil for none
---@field DEFAULT_RESOLV_CONF string? the file that names the system's server
local dns = { DEFAULT_HOSTS = "/etc/hosts", DEFAULT_RESOLV_CONF = "/etc/resolv.conf" }

---@class skynet.DnsLookup shared by everybody who wants the same name meanwhile
---@field key string
---@field query string
---@field server skynet.DnsServer
---@field deadline integer
---@field waiting thread[]
---@field addresses string[]?
---@field problem string?

---@type skynet.DnsServer?
local server
---@type table<string, string[]>, string?
local hosts, hosts_path = {}, nil
---@type table<string, { addresses: string[], expiry: integer }>, integer
local cache, cached = {}, 0
---@type table<string, skynet.DnsLookup>, skynet.DnsLookup[], integer
local pending, backlog, exchanges = {}, {}, 0

---@param name string
---@param ipv6 boolean?
---@return string
local function key_of(name, ipv6)
  return (ipv6 and "6 " or "4 ") .. name:lower():gsub("%.$", "")
end

---- The system's files ----

---The words of each line, without comments. A file that cannot be read has no lines.
---@param path string?
---@return string[][]
local function read_words(path)
  local file <close> = path and io.open(path)
  local lines = {}
  for line in (file and file:read "a" or ""):gmatch "[^\n]+" do
    local words = {}
    for word in line:match("[^#;]*"):gmatch "%S+" do words[#words + 1] = word end
    if words[2] then lines[#lines + 1] = words end
  end
  return lines
end

---@param key string
---@return string[]?
local function listed(key)
  if hosts_path ~= dns.DEFAULT_HOSTS then
    hosts, hosts_path = {}, dns.DEFAULT_HOSTS
    for _, words in ipairs(read_words(hosts_path)) do
      local version = packets.ip_version(words[1])
      for i = 2, version and #words or 0 do
        local host = key_of(words[i], version == 6)
        hosts[host] = hosts[host] or {}
        table.insert(hosts[host], words[1])
      end
    end
  end
  return hosts[key]
end

---@return string
local function system_server()
  for _, words in ipairs(read_words(dns.DEFAULT_RESOLV_CONF)) do
    if words[1] == "nameserver" and packets.ip_version(words[2]) then return words[2] end
  end
  error(("%s names no name server; give one to dns.server"):format(dns.DEFAULT_RESOLV_CONF or "DEFAULT_RESOLV_CONF"), 0)
end

---- Asking the server ----

---@param key string
---@param reply skynet.DnsReply
local function remember(key, reply)
  if not cache[key] then
    if cached == MAX_CACHED then cache, cached = {}, 0 end
    cached = cached + 1
  end
  cache[key] = { addresses = reply, expiry = skynet.now() + reply.ttl * 100 }
end

---Blocks until the backlog is empty. It has a coroutine of its own, so that a caller who is killed strands nobody.
local function serve_backlog()
  while backlog[1] do
    local lookup = table.remove(backlog, 1)
    local ok, reply = pcall(exchange, lookup.server, lookup.query, lookup.deadline)
    if not ok or not reply then
      lookup.problem = tostring(reply or "no reply")
    elseif reply[1] then
      lookup.addresses = reply
      remember(lookup.key, reply)
    else
      lookup.problem = PROBLEMS[reply.code] or ("error " .. reply.code)
    end
    pending[lookup.key] = nil
    for _, thread in ipairs(lookup.waiting) do skynet.wakeup(thread) end
  end
  exchanges = exchanges - 1
end

---Blocks until the look-up has its addresses or its problem.
---@param key string
---@param query string
---@return skynet.DnsLookup
local function ask(key, query)
  local lookup = pending[key]
  if not lookup then
    if not server then dns.server() end
    lookup = { key = key, query = query, server = assert(server), deadline = skynet.now() + LOOKUP_TICKS, waiting = {} }
    pending[key], backlog[#backlog + 1] = lookup, lookup
    if exchanges < MAX_EXCHANGES then
      exchanges = exchanges + 1
      skynet.fork(serve_backlog)
    end
  end
  -- Where `wait` can only raise, the coroutine must not be woken later in some other wait.
  if coroutine.isyieldable() then table.insert(lookup.waiting, (coroutine.running())) end
  repeat skynet.wait() until pending[key] ~= lookup
  return lookup
end

---- The interface ----

---Picks this service's name server.
---@param ip? string by default the first in `DEFAULT_RESOLV_CONF`
---@param port? integer by default 53
function dns.server(ip, port)
  local number = math.tointeger(tonumber(port or 53))
  if not number or number < 1 or number > 65535 then error(("%s is not a port"):format(port), 2) end
  server = { ip = socket.resolve(ip or system_server())[1], port = number }
end

---Blocks, for at most 30 seconds. If the server gives no address, an expired one will do; without that it raises
---"timeout or no answer".
---A lost query is sent again after 1, 3, 7 and 15 seconds, and a truncated reply is fetched over TCP.
---@param name string an IP address comes back unchanged
---@param ipv6? boolean
---@return string? ip nil for a malformed name
---@return string[]|string|nil all every address, or "illegal name"
function dns.resolve(name, ipv6)
  if packets.ip_version(name) then return name end
  local key = key_of(name, ipv6)
  local addresses, entry = listed(key), cache[key]
  addresses = addresses or entry and entry.expiry > skynet.now() and entry.addresses or nil
  if not addresses then
    local query = packets.query(name:lower(), ipv6)
    if not query then return nil, "illegal name" end
    local lookup = ask(key, query)
    addresses = lookup.addresses or entry and entry.addresses
    if not addresses then
      local asked = lookup.server
      error(("timeout or no answer for %s from %s:%d: %s"):format(name, asked.ip, asked.port, lookup.problem), 2)
    end
  end
  return addresses[1], table.move(addresses, 1, #addresses, 1, {})
end

---Empties this service's cache, and has the hosts file read again.
function dns.flush()
  hosts, hosts_path, cache, cached = {}, nil, {}, 0
end

return dns
