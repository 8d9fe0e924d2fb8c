-- The other nodes of the entity cluster.
local frozen = require "skyloom.private.frozen"

---Among the frozen tables, where `sharedatad` has the positive ids.
local ID <const> = -2
local NONE <const> = {}

local peers = {}

---@return string[] # their names for `skynet.cluster`
function peers.list()
  return frozen.find(ID) or NONE
end

---@param nodes string[]
function peers.publish(nodes)
  assert(frozen.publish(ID, nodes, true))
end

return peers
