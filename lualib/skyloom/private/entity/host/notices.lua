-- What entities tell their clients' gateways, in one message for each gateway and burst of work.
local skynet = require "skynet"
local batch = require "skyloom.private.entity.batch"
local directory = require "skyloom.private.entity.directory"

---Where a connection is.
---@class skyloom.ClientLink
---@field node string? nil on a single node
---@field gateway string a local name there
---@field connection integer never used twice by a gateway of that name
---@field patience integer ticks of silence after which the gateway counts as gone

local notices = {}

---By node ("" if it is the only one) and gateway.
---@type table<string, table<string, skyloom.MessageBatch>>
local outgoing = {}

---@param node string
---@param gateway string
---@return skyloom.MessageBatch
local function open(node, gateway)
  local is_here = node == "" or node == directory.manifest().node
  local opened = batch.new(function(values)
    if is_here then return skynet.send(gateway, "lua", "notices", values) end
    require("skynet.cluster").send(node, gateway, "notices", values)
  end)
  -- Weak, since gateways come and go.
  local gateways = outgoing[node] or setmetatable({}, { __mode = "v" })
  outgoing[node], gateways[gateway] = gateways, opened
  return opened
end

---A notice is a connection and three values: a stream, a number and a push; "bye", a code and a reason; or "dropped", a
---method and a reason.
---@param link skyloom.ClientLink
---@return skyloom.MessageBatch # the notices for its gateway
function notices.batch(link)
  local node, gateway = link.node or "", link.gateway
  local gateways = outgoing[node]
  return gateways and gateways[gateway] or open(node, gateway)
end

---@param link skyloom.ClientLink
---@param verb "bye"|"dropped"
---@param subject string a code, or a method
---@param reason string
function notices.send(link, verb, subject, reason)
  batch.add(notices.batch(link), link.connection, verb, subject, reason)
end

return notices
