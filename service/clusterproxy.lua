-- A local address for a service of another node. Replies come straight from the sender.
local skynet = require "skynet"
local core = require "skynet.core"
local relay = require "skyloom.private.cluster.relay"

---@type integer, string
local sender, envelope

---@type skyloom.Shortcut
local function forward(message, size, session, source)
  core.redirect(sender, source, skynet.PTYPE_LUA, session, envelope .. skynet.tostring(message, size))
  return true
end

---@type skyloom.Shortcut
local function forward_tag(tag, size, _, source)
  core.redirect(sender, source, skynet.PTYPE_TRACE, 0, tag, size)
  return true
end

relay.start({
  [skynet.PTYPE_LUA] = forward, [skynet.PTYPE_SNAX] = forward, [skynet.PTYPE_TRACE] = forward_tag,
}, function()
  skynet.dispatch("system", function(_, _, node_sender, address)
    sender, envelope = node_sender, skynet.packstring(address, nil)
  end)
end)
