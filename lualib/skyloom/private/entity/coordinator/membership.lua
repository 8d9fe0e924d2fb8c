-- This node's place in the cluster: its lease in etcd, its view of the others, and the routes that follow from that.
local skynet = require "skynet"
local cluster = require "skynet.cluster"
local etcd = require "skyloom.private.entity.coordinator.etcd"
local holdings = require "skyloom.private.entity.coordinator.holdings"
local json = require "skyloom.json"
local peers = require "skyloom.private.pubsub.peers"
local settings = require "skyloom.private.entity.settings"

local LEASE_SECONDS <const> = 3
---How long after it asked for a renewal the node goes on serving. The rest of the lease is its margin.
local TRUSTED_TICKS <const> = 250
local RENEW_TICKS <const>, RETRY_TICKS <const> = 40, 10

local membership = {}

---@type string?
membership.lease = nil
---@type skyloom.View
membership.view = { members = {}, owners = {} }

---@type string
local prefix
---@type skyloom.Listing?
local listing
local renewed_at, read_at = -math.huge, -math.huge
local cause = "it has not answered yet"
---@type table<string, string> the other nodes' addresses, as last given to `skynet.cluster`
local nodes = {}

---@param address string
---@return string # the name for `skynet.cluster`
function membership.node_name(address)
  return "entities " .. address
end

---@param number integer
---@return string
function membership.shard_key(number)
  return ("%sshards/%d"):format(prefix, number)
end

---A leader that is cut off from its majority may still renew a lease, but cannot answer a read. So both must be recent.
---@return number
local function lease_until()
  return membership.lease and math.min(renewed_at, read_at) + TRUSTED_TICKS or 0
end

---@return string? # why this node may not serve
function membership.trouble()
  return skynet.now() > lease_until() and "this node has no lease from etcd: " .. cause or nil
end

local function tell_lease()
  holdings.tell_hosts("lease", lease_until(), membership.trouble())
end

---Renews the lease, or gets one. Blocks.
---@return boolean succeeded
local function ask_for_lease()
  local asked_at, lease = skynet.now(), membership.lease
  -- A new lease must not make the hosts trust the shards of the last.
  if not lease and next(holdings.held) then return false end
  -- A node that cannot read serves nothing, and so must not keep its shards from the others.
  if lease and asked_at > read_at + TRUSTED_TICKS then return false end
  local ok, result = pcall(lease and etcd.renew or etcd.grant, lease or LEASE_SECONDS)
  if not ok then
    cause = result --[[@as string]]
  elseif not result then
    membership.lease, cause = nil, "it has expired or been revoked"
  else
    membership.lease, renewed_at = lease or result --[[@as string]], asked_at
    if not membership.trouble() then cause = "it was not renewed in time" end
  end
  return ok and result and true
end

---Blocks until the node has left.
local function keep_lease()
  while not membership.has_left do
    local succeeded = ask_for_lease()
    tell_lease()
    skynet.sleep(succeeded and RENEW_TICKS or RETRY_TICKS)
  end
end

---Blocks.
---@param view skyloom.View
local function publish_routes(view)
  local live, new, gone, others, routes = {}, {}, {}, {}, {}
  for _, member in pairs(view.members) do
    if member.address ~= settings.address then live[membership.node_name(member.address)] = member.address end
  end
  for node, address in pairs(live) do
    others[#others + 1], new[node] = node, not nodes[node] and address or nil
  end
  for node in pairs(nodes) do
    if not live[node] then gone[node] = false end
  end
  for number, lease in pairs(view.owners) do
    local owner = view.members[lease]
    if owner and owner.address ~= settings.address then
      routes[number] = { node = membership.node_name(owner.address), hosts = owner.hosts }
    end
  end
  nodes = live
  -- In this order no route leads to a node that is marked down, where a request would fail as if it might have run.
  if next(new) then cluster.reload(new) end
  holdings.tell_hosts("routes", routes)
  if next(new) or next(gone) then peers.publish(others) end
  -- This fails the calls that wait for those nodes, as they would for long on one that is frozen.
  if next(gone) then cluster.reload(gone) end
end

---@param values table<string, string>
---@return skyloom.View
local function parse(values)
  local view = { members = {}, owners = {} }
  for key, value in pairs(values) do
    local folder, name = key:match "^(%a+)/(%-?%d+)$"
    if folder == "nodes" then view.members[name] = json.decode(value) end
    if folder == "shards" then view.owners[math.tointeger(name)] = value end
  end
  return view
end

local reading = require "skynet.queue"()

---Brings the view up to date, and tells whether it could. Blocks.
---@return boolean
function membership.read()
  return reading(function()
    local asked_at, had_trouble = skynet.now(), membership.trouble()
    local ok, result = pcall(etcd.list, prefix, listing)
    if not ok then
      cause = result --[[@as string]]
      return false
    end
    if result ~= listing then
      listing, membership.view = result, parse(result.values)
      publish_routes(membership.view)
    end
    read_at = asked_at
    if had_trouble then tell_lease() end
    return true
  end)
end

---Tells the others of this node. Blocks, and raises if etcd fails.
---@param lease string
---@param weight integer
function membership.announce(lease, weight)
  local member = { address = settings.address, weight = weight, hosts = settings.hosts }
  etcd.put(prefix .. "nodes/" .. lease, json.encode(member), lease)
end

---Blocks.
---@param store_id string
function membership.start(store_id)
  local node = membership.node_name(settings.address)
  prefix = ("skyloom/%s/"):format(store_id)
  cluster.reload { [node] = settings.address }
  cluster.open(node)
  skynet.fork(keep_lease)
end

---Blocks.
function membership.leave()
  membership.has_left = true
  if membership.lease then pcall(etcd.revoke, membership.lease) end
end

return membership
