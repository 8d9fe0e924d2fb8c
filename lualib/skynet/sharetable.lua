-- Real, read-only tables, of which the node has one copy. A service keeps its version until it asks for the next.
-- A service lets go of old versions in `update`, on the console's `gc`, and about a second after a reload; even a weak
-- table keeps one. Strings of up to 40 bytes stay for the life of the node if they are in shared functions, or among
-- the first 131,072 keys of a name's first version. Those keys, and any that the game's code mentions, are found as
-- fast as in a private table. Others are compared by their bytes.
local client = require "skyloom.private.shared.client"
local frozen = require "skyloom.private.frozen"
local host = require "skyloom.private.host"

local sharetable = {}

---@type table<any, integer>
local ids = {}
---By id, the oldest version that the service may refer to.
---@type table<integer, integer>
local oldest = {}

---Shares the table that a file returns, under its path. Blocks.
---The file gets fresh globals, which it shares with what it runs by `require`, `dofile` or `load`. Its `require` looks
---in the working directory and then on `lua_path`, and reads the game's modules afresh.
---@param path string
---@param ... any the chunk's arguments
function sharetable.loadfile(path, ...)
  client.load("sharetable", path, nil, "file", ...)
end

---Shares the table that some source returns. Blocks.
---@param name string
---@param source string
---@param ... any the chunk's arguments
function sharetable.loadstring(name, source, ...)
  client.load("sharetable", name, nil, "source", source, ...)
end

---Shares a copy of a table, made as for a message. Blocks.
---@param name string
---@param value table
function sharetable.loadtable(name, value)
  client.load("sharetable", name, nil, "table", value)
end

---The newest version. Blocks until the service has once found the name.
---@param name string
---@return table?
function sharetable.query(name)
  local id = ids[name] or client.id("sharetable", name)
  if not id then return nil end
  local root, serial = frozen.find(id)
  ids[name], oldest[id] = id, oldest[id] or serial
  return root
end

---Blocks.
---@param names? string[] by default, all
---@return table<string, table>
function sharetable.queryall(names)
  local found = {}
  for _, name in pairs(names or client.ask("names", "sharetable")) do found[name] = sharetable.query(name) end
  return found
end

---Points every reference of this service to these tables, or to parts of them, at their newest versions.
---It reaches locals of every coroutine, upvalues, fields, keys and metatables. A part is found by its shortest path, by
---choice one that ends in an integer, and becomes nil if that has gone. A function that was taken out of the table
---stays as it is, and so does a table that is reached only as a key or under one.
---
---A `for` loop over a shared table, or a C function that was given one, finishes with the old version. A `pairs` loop
---over a table with shared keys meets each remaining key once, but calling `next` by hand loses its place.
---@param ... string names
function sharetable.update(...)
  local roots, serials = {}, {}
  for _, name in pairs { ... } do
    local id = ids[name]
    if id then
      local root, serial = frozen.find(id)
      if serial ~= oldest[id] then roots[id], serials[id] = root, serial end
    end
  end
  if not next(roots) then return end
  frozen.renew(roots)
  for id, serial in pairs(serials) do oldest[id] = serial end
  host.release_shared()
end

return sharetable
