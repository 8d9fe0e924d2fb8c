-- The coordinator of a node's entities. It starts the hosts and their stores, gets them shards, and says when the node
-- is ready. `docs/architecture.md` has the protocol.
local skynet = require "skynet.manager"
local directory = require "skyloom.private.entity.directory"
local fail_node = require("skyloom.private.host").fail_node
local holdings = require "skyloom.private.entity.coordinator.holdings"
local log = require "skyloom.private.entity.log"
local settings = require "skyloom.private.entity.settings"
local stop_hooks = require "skyloom.private.stop.hooks"

local QUIESCE_TICKS <const> = 300

local has_etcd = settings.etcd[1] ~= nil
---@type skyloom.Ownership
local ownership = require("skyloom.private.entity.coordinator." .. (has_etcd and "election" or "alone"))
local is_stopping = false
---@type string?
local last_loss

---@return string?
local function trouble()
  return is_stopping and "it is stopping" or ownership.trouble()
end

---Blocks.
---@return integer resident
---@return integer unanswered
local function count()
  local resident, unanswered = 0, 0
  for _, host in ipairs(directory.manifest().hosts) do
    local entities, requests = skynet.call(host, "lua", "count")
    resident, unanswered = resident + entities, unanswered + requests
  end
  return resident, unanswered
end

local commands = {}

---@return string? # why the node should have no clients. It waits for no other service.
function commands.trouble()
  return trouble()
end

---Blocks.
---@return skyloom.EntityStatus
function commands.status()
  local resident, reason = count(), trouble()
  return {
    ready = not reason, reason = reason, shards = #holdings.list "open", nodes = ownership.count_nodes(),
    resident = resident,
  }
end

---Blocks.
---@return any[][]
function commands.operations(...)
  return assert(skynet.call(holdings.store, "lua", "operations", ...))
end

---@param number integer
---@param epoch integer
---@param reason string
function commands.lost(number, epoch, reason)
  if reason ~= last_loss then log("entities: shards are dropped, as %s", reason) end
  last_loss = reason
  holdings.forget(number, epoch)
  ownership.lost(reason)
end

---Blocks until no caller waits, or for a few seconds.
local function quiesce()
  local deadline = skynet.now() + QUIESCE_TICKS
  while select(2, count()) > 0 and skynet.now() < deadline do skynet.sleep(1) end
end

---@param address string
local function serve_readiness(address)
  local httpd, socket = require "http.httpd", require "skynet.socket"
  local function answer(url)
    if url:match "^[^?]*" ~= "/ready" then return 404, "the route is /ready\n" end
    local reason = trouble()
    return reason and 503 or 200, (reason or "ready") .. "\n", { ["content-type"] = "text/plain; charset=utf-8" }
  end
  socket.start(socket.listen(address), function(id) httpd.serve(id, answer, { limit = 0, timeout = 1000 }) end)
end

---The node cannot serve its shards without these, and a restart is what frees them for another.
---@param name string
---@return integer
local function launch_essential(name, ...)
  local address = assert(skynet.newservice(name, ...))
  skynet.fork(function()
    pcall(skynet.call, address, "debug", "LINK")
    fail_node(("%s %s has ended"):format(name, skynet.address(address)))
  end)
  return address
end

---Blocks.
local function start()
  if settings.sqlite then skynet.name(".skyloom_sqlite", assert(skynet.launch("skyloom_sqlite", settings.sqlite))) end
  local hosts = {}
  for number = 1, settings.hosts do hosts[number] = launch_essential("skyloom_entity_host", number) end
  local methods, shapes = skynet.call(hosts[1], "lua", "describe")
  holdings.store = launch_essential "skyloom_entity_store"
  local store_id, problem = skynet.call(holdings.store, "lua", "prepare", shapes)
  if not store_id then error(problem, 0) end
  local node = has_etcd and require("skyloom.private.entity.coordinator.membership").node_name(settings.address) or nil
  directory.publish { coordinator = skynet.self(), hosts = hosts, methods = methods, node = node }
  for _, host in ipairs(hosts) do
    skynet.call(host, "lua", "begin", launch_essential "skyloom_entity_store", store_id)
  end
  ownership.start(store_id)
  if settings.readiness then serve_readiness(settings.readiness) end
  stop_hooks.add(stop_hooks.CLIENTS, function() is_stopping = true end)
  stop_hooks.add(stop_hooks.ENTITIES, function() ownership.leave(quiesce) end)
end

skynet.info_func(commands.status)
require("skyloom.private.commands").serve(commands, start)
