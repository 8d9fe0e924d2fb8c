-- Builds and names the node's frozen tables, for sharetable, sharedata and datasheet, and tells readers of changes.
local skynet = require "skynet"
local frozen = require "skyloom.private.frozen"
local host = require "skyloom.private.host"
local build = require "skyloom.private.shared.build"
local key_path = require "skyloom.private.key_path"

---After a version of this size, what it took to build it goes back to the system at once.
local LARGE <const> = 1 << 20

---@class skyloom.SharedEntry
---@field id integer
---@field size integer bytes of the current version
---@field readers table<integer, true>
---@field until_pruning integer new readers that may come before those that have ended are forgotten

---@type table<skyloom.SharedKind, table<any, skyloom.SharedEntry>>
local entries = { sharetable = {}, sharedata = {}, datasheet = {} }
local last_id = 0

---@param entry skyloom.SharedEntry
local function prune(entry)
  local living = {}
  entry.until_pruning = 64
  for reader in pairs(entry.readers) do
    if host.is_alive(reader) then living[reader], entry.until_pruning = true, entry.until_pruning + 1 end
  end
  entry.readers = living
end

---@param entry skyloom.SharedEntry
local function announce(entry)
  for reader in pairs(entry.readers) do
    if not skynet.send(reader, "debug", "SHARED_CHANGED", entry.id, entry.size) then entry.readers[reader] = nil end
  end
end

---@param kind skyloom.SharedKind
---@param name any
---@param expected? "new"|"known"
---@param root table
---@return integer size
local function publish(kind, name, expected, root)
  local entry = entries[kind][name]
  if entry and expected == "new" then error("the name is in use", 0) end
  if not entry and expected == "known" then error("there is nothing of that name", 0) end
  last_id = last_id + 1
  entry = entry or { id = last_id, size = 0, readers = {}, until_pruning = 64 }
  local size, holder, key, what = frozen.publish(entry.id, root, kind ~= "sharetable")
  if not size then
    local place = key_path.find(root, holder, key)
    error(("cannot share %s%s"):format(what, place == "" and "" or ", at " .. place), 0)
  end
  announce(entry)
  entries[kind][name], entry.size = entry, size
  return size
end

local commands = {}

---Makes a new version. Blocks if its source does.
---@param kind skyloom.SharedKind
---@param name any
---@param expected? "new"|"known" what the name must be
---@param form string a function of `build`, which gets the rest
---@return string? problem
function commands.load(kind, name, expected, form, ...)
  local ok, result = pcall(function(...) return publish(kind, name, expected, build[form](name, ...)) end, ...)
  skynet.fork(function()
    collectgarbage()
    host.release_shared()
    if not ok or result >= LARGE then frozen.return_free_memory() end
  end)
  if not ok then return tostring(result) end
end

---@param kind skyloom.SharedKind
---@param name any
---@return boolean existed
function commands.delete(kind, name)
  local entry = entries[kind][name]
  if not entry then return false end
  entries[kind][name] = nil
  frozen.withdraw(entry.id)
  announce(entry)
  return true
end

---@param kind skyloom.SharedKind
---@param name any
---@param reader integer the service to tell of each change
---@return integer? id
function commands.follow(kind, name, reader)
  local entry = entries[kind][name]
  if not entry then return nil end
  entry.readers[reader], entry.until_pruning = true, entry.until_pruning - 1
  if entry.until_pruning == 0 then prune(entry) end
  return entry.id
end

---@param kind skyloom.SharedKind
---@return any[]
function commands.names(kind)
  local names = {}
  for name in pairs(entries[kind]) do names[#names + 1] = name end
  return names
end

skynet.info_func(function()
  local sizes = {}
  for kind, named in pairs(entries) do
    for name, entry in pairs(named) do sizes[("%s %s"):format(kind, name)] = entry.size end
  end
  return sizes
end)

-- So that edits are seen, and the strings of data files are not kept for good.
skynet.cache.mode "OFF"
require("skyloom.private.commands").serve(commands)
