-- A client for Redis Cluster, which sends each command to the node that holds its key.
-- It follows MOVED and ASK. After TRYAGAIN, CLUSTERDOWN, LOADING, MASTERDOWN, a failed connect or a read whose
-- connection is lost, it reloads the slots and tries again in 0.1 s. A write whose connection is lost raises.
local skynet = require "skynet"
local socketchannel = require "skynet.socketchannel"
local codec = require "skyloom.private.redis.codec"
local commands = require "skyloom.private.redis.commands"
local keys = require "skyloom.private.redis.keys"
local link = require "skyloom.private.redis.link"
local Direct = require "skyloom.private.redis.direct"
local Pool = require "skyloom.private.redis.pool"
local SlotMap = require "skyloom.private.redis.slot_map"
local Watch = require "skyloom.private.redis.watch"

local read_reply = link.read_reply

local SLOTS <const> = 16384
local MAX_ATTEMPTS <const> = 16
local RETRY_TICKS <const> = 10
---No attempt is begun this long after the first one failed.
local PATIENCE_TICKS <const> = 1000
local CONNECT_TICKS <const> = 500
local ASKING <const> = codec.encode "ASKING"
---Refusals that pass, of a command that has not been run.
local IS_PASSING <const> = { TRYAGAIN = true, CLUSTERDOWN = true, LOADING = true, MASTERDOWN = true }
---These would change a connection that other commands share.
local IS_REFUSED <const> = { WATCH = true, MULTI = true, PIPELINE = true, SSUBSCRIBE = true }

---@class skynet.RedisClusterOptions
---@field auth string?
---@field username string?
---@field db integer? a cluster has only 0
---@field max_connections integer? by default 256
---@field read_slave boolean? whether reads go to replicas, which may lag behind, and to the master if that fails
---@field overload fun(is_backed_up: boolean)?
---@field connect_timeout number? in ticks, by default 500

---Gets the messages of the client's subscriptions, one at a time. Its errors are logged.
---@alias skynet.RedisListener fun(data: string, channel: string, pattern: string?) may block

---@class skyloom.RedisClusterState
---@field map skyloom.SlotMap
---@field pool skyloom.RedisPool
---@field direct skyloom.RedisDirect
---@field options_for fun(node: skyloom.RedisNode): skynet.RedisOptions
---@field reads_replicas boolean?
---@field onmessage skynet.RedisListener?
---@field watch skynet.RedisWatch?
---@field closes integer

---Any other method is a command, which blocks and raises an error reply.
---@class skynet.RedisCluster
---@field package _state skyloom.RedisClusterState the underscore keeps it apart from the commands
---@field connections table<string, skynet.Redis> a client of each master, by "host:port"; reading it may block
---@field [string] fun(db: skynet.RedisCluster, ...: any): any
local Cluster = {}
local METATABLE <const> = { __index = Cluster }

---- Commands ----

---Blocks.
---@param sock skynet.ChannelSocket
local function read_after_asking(sock)
  read_reply(sock)
  return read_reply(sock)
end

---Whether a command that failed may succeed later, or at another node.
---@param ok boolean? nil if nothing was sent
---@param reply any
---@return boolean
local function is_outage(ok, reply)
  return ok == nil or reply == socketchannel.error or type(reply) == "string" and IS_PASSING[reply:match "^%u+"] == true
end

---One attempt. Blocks.
---@param pool skyloom.RedisPool
---@param node skyloom.RedisNode
---@param data string
---@param is_asking boolean
---@return boolean? ok nil if nothing was sent
---@return any reply
local function attempt(pool, node, data, is_asking)
  local loan <close> = pool:borrow(node)
  local connection = loan.channel:connect_once()
  if not connection or not connection.is_open then return nil, "cannot connect" end
  if is_asking then return pcall(connection.exchange, connection, ASKING .. data, read_after_asking) end
  return pcall(connection.exchange, connection, data, read_reply)
end

---@param reply any
---@param from skyloom.RedisNode whose host is meant if none is named
---@return skyloom.RedisNode? target
---@return boolean is_temporary
local function redirection(reply, from)
  if type(reply) ~= "string" then return nil, false end
  local kind, host, port = reply:match "^(%u+) %d+ (%S*):(%d+)$"
  if kind ~= "MOVED" and kind ~= "ASK" then return nil, false end
  return SlotMap.node(host == "" and from.host or host, port), kind == "ASK"
end

---Follows redirects, and tries again for as long as that cannot run a write twice. Blocks.
---@param state skyloom.RedisClusterState
---@param name string
---@param slot integer
---@param data string
---@return any reply
local function send(state, name, slot, data)
  local map, only_reads, closes = state.map, keys.ONLY_READS[name], state.closes
  local node, is_asking, deadline = map:server_of(slot, only_reads and state.reads_replicas), false, nil
  for count = 1, MAX_ATTEMPTS do
    local ok, reply = attempt(state.pool, node, data, is_asking)
    if ok then return reply end
    local target, is_temporary = redirection(reply, node)
    if not target then
      if not is_outage(ok, reply) then error(reply, 0) end
      if state.closes == closes then map:doubt() end
      if reply == socketchannel.error and not only_reads then error(reply) end
    elseif not is_temporary then
      map:move(slot, target)
    end
    deadline = deadline or skynet.now() + PATIENCE_TICKS
    if count == MAX_ATTEMPTS or skynet.now() > deadline then
      error(("redis: %s failed %d times, last at %s: %s"):format(name, count, node.name, reply), 0)
    end
    if not target then skynet.sleep(RETRY_TICKS) end
    if state.closes ~= closes then error(socketchannel.error) end
    node, is_asking = target or map:server_of(slot), is_temporary
  end
end

commands.extend(Cluster, function(name)
  return function(db, ...)
    if IS_REFUSED[name] then error(("redis: a cluster client has no %s; use EVAL"):format(name), 2) end
    local data, first = commands.encode(name, ...), ...
    local key = keys.first(name, type(first) == "table" and first or { ... })
    if key == nil then error(("redis: this %s has no key to choose a node of the cluster by"):format(name), 2) end
    return send(db._state, name, codec.slot(key), data)
  end
end)

---Blocks.
---@param name string a command
---@param ... any
---@return any reply
function Cluster:call(name, ...)
  return self[name](self, ...)
end

---@param key any
---@return integer
function Cluster.keyslot(_, key)
  return codec.slot(key)
end

---Has the slots asked for again, in the background.
function Cluster:flush_slots_cache()
  self._state.map:doubt()
end

---- Single nodes ----

---A plain client of the slot's master, which follows no redirect. Blocks if it has to connect.
---@param slot integer
---@return skynet.Redis
function Cluster:get_connection_by_slot(slot)
  if not math.type(slot) or slot < 0 or slot >= SLOTS then error("redis: a slot is a number from 0 to 16383", 2) end
  return self._state.direct:client(self._state.map:server_of(slot))
end

---As `get_connection_by_slot`, for any slot. Blocks if it has to connect.
---@return skynet.Redis
function Cluster:get_random_connection()
  return self:get_connection_by_slot(math.random(0, SLOTS - 1))
end

---- Subscriptions ----

---Blocks until the client lets go of `watch`.
---@param state skyloom.RedisClusterState
---@param watch skynet.RedisWatch
local function deliver_messages(state, watch)
  while state.watch == watch do
    local ok, data, channel, pattern = pcall(watch.message, watch)
    if ok then
      local is_handled, problem = xpcall(state.onmessage, debug.traceback, data, channel, pattern)
      if not is_handled then skynet.error("redis: onmessage failed:", problem) end
    else
      if data ~= socketchannel.error then skynet.error("redis: a subscription failed:", data) end
      skynet.sleep(RETRY_TICKS)
    end
  end
end

---One connection serves all subscriptions, since every node is sent every message. Blocks.
---@param state skyloom.RedisClusterState
---@return skynet.RedisWatch
local function watch_of(state)
  if state.watch then return state.watch end
  if not state.onmessage then error("redis: a cluster client needs onmessage to subscribe", 3) end
  local nodes = state.map:nodes()
  local watch = Watch.open(state.options_for(nodes[math.random(#nodes)]), nodes)
  if state.watch then
    watch:disconnect()
  else
    state.watch = watch
    skynet.fork(deliver_messages, state, watch)
  end
  return state.watch
end

for _, method in ipairs { "subscribe", "psubscribe", "unsubscribe", "punsubscribe" } do
  ---Blocks if it has to connect.
  local function change(db, ...) Watch[method](watch_of(db._state), ...) end
  Cluster[method], Cluster[method:upper()] = change, change
end

---Fails the commands under way, and ends the subscriptions. A later command connects again.
function Cluster:close_all_connection()
  local state = self._state
  if state.watch then state.watch:disconnect() end
  state.watch, state.closes = nil, state.closes + 1
  state.pool:clear()
  state.direct:clear()
end

---- Starting ----

---Blocks.
---@param channel skynet.Channel
local function allow_replica_reads(channel)
  channel:request(codec.encode "READONLY", read_reply)
end

local cluster = {}

---Asks the nodes for the cluster's slots. If none answers, that is logged, and the commands ask again. Blocks.
---@param nodes { host: string, port: integer? }[] one or more of the cluster's
---@param options? skynet.RedisClusterOptions
---@param onmessage? skynet.RedisListener
---@return skynet.RedisCluster
function cluster.new(nodes, options, onmessage)
  options = options or {}
  if type(nodes) ~= "table" or nodes[1] == nil then error("redis: a cluster client needs a list of nodes", 2) end
  local seeds, limit = {}, options.max_connections or 256
  for index, node in ipairs(nodes) do
    seeds[index] = type(node) == "table" and SlotMap.node(node.host, node.port or link.DEFAULT_PORT)
      or error(("redis: node %d needs a host and a port"):format(index), 2)
  end
  if type(limit) ~= "number" or limit < 1 then error("redis: max_connections must be a number, 1 or more", 2) end
  local function options_for(node)
    return {
      host = node.host, port = node.port, auth = options.auth, username = options.username, db = options.db,
      overload = options.overload, connect_timeout = options.connect_timeout or CONNECT_TICKS,
    }
  end
  local prepare = options.read_slave and allow_replica_reads or nil
  local state = {
    map = SlotMap.new(seeds, options_for), options_for = options_for, reads_replicas = options.read_slave,
    pool = Pool.new(limit, function(node) return (link.new(options_for(node), prepare)) end),
    direct = Direct.new(options_for), onmessage = onmessage, closes = 0,
  }
  state.map:refresh()
  return setmetatable({ _state = state, connections = state.direct:of_masters(state.map) }, METATABLE)
end

return cluster
