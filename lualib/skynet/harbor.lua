-- Global names. A node is always a harbor network of its own.
local skynet = require "skynet"
local host = require "skyloom.private.host"

local harbor = {}

---Gives `address` a global name, and the messages that have been held for it. A living owner keeps the name.
---@param name string under 16 bytes, and not a number
---@param address? integer by default this service
function harbor.globalname(name, address)
  if #name == 0 or #name >= 16 or tonumber(name) or name:find "^[:.]" then
    error(("%q cannot be a global name: it must have 1 to 15 bytes, and not look like an address"):format(name), 2)
  end
  address = address or skynet.self()
  local owner = host.global_name(name, address)
  if owner ~= address then
    skynet.error(("the global name %s stays with %s"):format(name, skynet.address(owner)))
  end
  skynet.send(".cslave", "lua", "REGISTER", name, address)
end

---Blocks until a global name has an owner. A local name is only looked up.
---@param name string
---@return integer? address
function harbor.queryname(name)
  return skynet.call(".cslave", "lua", "QUERYNAME", name)
end

---Blocks until node `id` is down, which every other node is.
---@param id integer
function harbor.link(id)
  skynet.call(".cslave", "lua", "LINK", id)
end

---Blocks until node `id` is up. Raises for any other node, since none can join.
---@param id integer
function harbor.connect(id)
  skynet.call(".cslave", "lua", "CONNECT", id)
end

---Blocks until the master is down, that is, for as long as this node runs.
function harbor.linkmaster()
  skynet.call(".cslave", "lua", "LINKMASTER")
end

return harbor
