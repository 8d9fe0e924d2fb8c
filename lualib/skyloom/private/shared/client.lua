-- A service's dealings with `sharedatad`, and its part in freeing the versions that have been replaced.
local skynet = require "skynet"
local frozen = require "skyloom.private.frozen"
local host = require "skyloom.private.host"

-- Looking for unused versions walks the heap. So it waits until they may amount to a share of that, and then for a
-- burst of reloads to end, unless they amount to a lot.
local HEAP_SHARE <const> = 8
local DELAY_TICKS <const> = 100
local URGENT_BYTES <const> = 8 << 20

---@alias skyloom.SharedKind "sharetable"|"sharedata"|"datasheet"

local client = {}

---@type integer?
local daemon
---@type table<integer, fun(root: table?)>
local listeners = {}
local replaced_bytes, release_pending = 0, false

---Blocks.
---@return any ...
function client.ask(...)
  daemon = daemon or skynet.uniqueservice "sharedatad"
  return skynet.call(daemon, "lua", ...)
end

---Makes a new version, or raises why not. Blocks.
---@param kind skyloom.SharedKind
---@param name any
---@param expected? "new"|"known" what the name must be
---@param form string a function of `skyloom.private.shared.build`, which gets the rest
function client.load(kind, name, expected, form, ...)
  if name == nil then error(kind .. " needs a name", 3) end
  local problem = client.ask("load", kind, name, expected, form, ...)
  if problem then error(("%s %s: %s"):format(kind, name, problem), 3) end
end

---Lets go of every version that the service no longer uses.
function client.release()
  replaced_bytes = 0
  if collectgarbage "isrunning" then collectgarbage() end
  host.release_shared()
end

local function release_later()
  release_pending = false
  client.release()
end

---@param id integer
---@param size integer of the version that has been replaced
require("skyloom.private.debug.protocol").builtin.SHARED_CHANGED = function(id, size)
  local listener = listeners[id]
  if listener then listener(frozen.find(id)) end
  replaced_bytes = replaced_bytes + size
  if replaced_bytes * HEAP_SHARE < collectgarbage "count" * 1024 then return end
  if replaced_bytes >= URGENT_BYTES then
    replaced_bytes = 0
    host.release_shared()
  end
  if not release_pending then
    release_pending = true
    skynet.timeout(DELAY_TICKS, release_later)
  end
end

---Blocks.
---@param kind skyloom.SharedKind
---@param name any
---@return integer? id for `frozen.find`
function client.id(kind, name)
  return client.ask("follow", kind, name, skynet.self())
end

---Makes a `query` function, which gives one object for each name, and keeps that up to date.
---@generic View
---@param kind skyloom.SharedKind
---@param create fun(root: table, name: any): View
---@param rebind fun(view: View, root: table)
---@return fun(name: any): View # blocks the first time for each name, and raises for an unknown one
function client.views(kind, create, rebind)
  local views = {}
  return function(name)
    if views[name] then return views[name] end
    local id = client.id(kind, name)
    if views[name] then return views[name] end
    local view = create(id and frozen.find(id) or error(("there is no %s called %s"):format(kind, name), 2), name)
    ---@cast id integer
    views[name] = view
    listeners[id] = function(root)
      if root then return rebind(view, root) end
      views[name], listeners[id] = nil, nil
    end
    return view
  end
end

return client
