-- How any service reaches an entity: through the host on its own node that looks after that entity's shard.
local skynet = require "skynet"
local batch = require "skyloom.private.entity.batch"
local frozen = require "skyloom.private.frozen"
local names = require "skyloom.private.entity.names"

---Among the frozen tables, where `sharedatad` has the positive ids.
local ID <const> = -1

---@class skyloom.Manifest
---@field coordinator integer
---@field hosts integer[]
---@field methods table<string, table<string, skyloom.MethodSort>> by kind
---@field node string? this node's name for `skynet.cluster`, if there are several

---What goes with a request, besides the key, the method and the packed arguments.
---@class skyloom.RequestOptions
---@field op string?
---@field ticks integer? its time limit
---@field chain string[]? the entities that wait for it, the caller last
---@field generation integer? of the client's connection that it comes from
---@field sequence integer? a client's command counts up from 1 in its session
---@field answered integer? the client has the replies up to this sequence
---@field source integer? the shard whose outbox it comes from
---@field serial integer? its place there
---@field hops integer? how often it has been sent to another node

---`refused`: the handler raised. `busy`: a queue is full. `failed`: it did not take effect, for another reason.
---`timeout` and `unknown`: it may have. `replaced`: a newer connection has come. `moved` never reaches a caller.
---`lost`: a client's command has run, but its reply is not kept. `overtaken`: it has not, and a later one has.
---@alias skyloom.FailureCode "refused"|"lost"|"overtaken"|"busy"|"failed"|"timeout"|"unknown"|"replaced"|"moved"

local directory = {}

---@type skyloom.Manifest?
local manifest
---@type table<integer, skyloom.MessageBatch> by host
local events = {}

---@param new skyloom.Manifest
function directory.publish(new)
  assert(frozen.publish(ID, new, true))
end

---Tells the node's services of the methods that a reload has added.
---@param methods table<string, table<string, skyloom.MethodSort>>
function directory.publish_methods(methods)
  local old = directory.manifest()
  local hosts = table.move(old.hosts, 1, #old.hosts, 1, {})
  directory.publish { coordinator = old.coordinator, hosts = hosts, methods = methods, node = old.node }
end

---@return skyloom.Manifest
function directory.manifest()
  manifest = manifest or frozen.find(ID)
  return manifest or error("this node runs no entities, or not yet: list their modules in the config key entities", 0)
end

---@param kind any
---@return table<string, skyloom.MethodSort>
function directory.methods(kind)
  return directory.manifest().methods[kind]
    or error(("there is no kind of entity called %s; the config key entities lists them"):format(kind), 0)
end

---@param kind any
---@param method any
---@return skyloom.MethodSort? # nil if the kind has no such method, even after the latest reload
function directory.sort(kind, method)
  local sort = directory.methods(kind)[method]
  if sort then return sort end
  manifest = frozen.find(ID)
  return directory.methods(kind)[method]
end

---@param key string
---@return integer address
function directory.host(key)
  local hosts = directory.manifest().hosts
  return hosts[names.shard(key) % #hosts + 1]
end

---Blocks.
---@param host integer
---@param key string
---@param method string
---@param arguments string packed
---@param options? skyloom.RequestOptions
---@return boolean ok
---@return string payload the packed results, or why it failed
---@return skyloom.FailureCode? code
function directory.call(host, key, method, arguments, options)
  if events[host] then batch.flush(events[host]) end
  return skynet.call(host, "lua", "call", key, method, arguments, options)
end

---@param host integer
---@return skyloom.MessageBatch
local function open_events(host)
  events[host] = batch.new(function(values) skynet.send(host, "lua", "posts", values) end)
  return events[host]
end

---Sends an event, which no later call from this service overtakes. A failure is logged.
---@param host integer
---@param key string
---@param method string
---@param arguments string packed
---@param generation? integer of the client's connection that it comes from
function directory.post(host, key, method, arguments, generation)
  batch.add(events[host] or open_events(host), key, method, arguments, generation or false)
end

---Asks the node's coordinator. Blocks.
---@return any ...
function directory.ask(...)
  return skynet.call(directory.manifest().coordinator, "lua", ...)
end

return directory
