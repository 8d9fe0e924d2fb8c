-- From stored rows to an entity's state in today's form.
local skynet = require "skynet"
local cache = require "skyloom.private.entity.host.cache"
local codec = require "skyloom.private.entity.codec"
local gather = require "skyloom.private.entity.host.gather"
local shards = require "skyloom.private.entity.host.shards"
local soft = require "skyloom.private.entity.host.soft"

local unpack = skynet.unpack

local loading = {}

---@type table<string, table> the fields that other versions of the game had, by digest
local shapes = {}

local fetch = gather(function(keys)
  local rows, found = shards.read("entities", keys), {}
  local cached = cache.is_on and cache.read(keys) or {}
  for index, key in ipairs(keys) do
    found[index] = { entity = rows.entities[key], soft = rows.soft[key], cached = cached[index] }
  end
  return found
end)

---Blocks the first time for each shape.
---@param definition skyloom.Definition
---@param part "state"|"soft"
---@param shape string
---@param bytes string
---@return table
local function restore(definition, part, shape, bytes)
  local value = unpack(bytes)
  if type(value) ~= "table" then error(("its stored %s is damaged"):format(part), 0) end
  if shape == definition.shape then return value end
  if not shapes[shape] then
    local row = shards.read("shape", shape)[1]
    shapes[shape] = row and unpack(row[1]) or {}
  end
  codec.add_defaults(value, unpack(definition[part]), shapes[shape][part] or {})
  return value
end

---Blocks.
---@param definition skyloom.Definition
---@param row any[]?
---@return table state
---@return skyloom.Books
local function load_state(definition, row)
  if not row then return unpack(definition.state), {} end
  local version, shape, bytes, books = table.unpack(row, 2)
  if version > definition.version then
    error(("it was stored by version %d of its code, and this is version %d"):format(version, definition.version), 0)
  end
  local state = restore(definition, "state", shape, bytes)
  if version < definition.version and definition.migrate then
    local ok, migrated = pcall(definition.migrate, state, version)
    if not ok then error(("migrate failed from version %d: %s"):format(version, migrated), 0) end
    if type(migrated) == "table" then state = migrated end
  end
  return state, unpack(books)
end

---Blocks.
---@param definition skyloom.Definition
---@param row any[]?
---@param cached string?
---@return table soft
---@return boolean is_stored
local function load_soft(definition, row, cached)
  local is_sound, stamp, shape, bytes = pcall(soft.parse_cached, cached)
  if is_sound and stamp > (row and row[2] or 0) then
    local ok, value = pcall(restore, definition, "soft", shape, bytes)
    if ok then return value, false end
  end
  return row and restore(definition, "soft", row[3], row[4]) or unpack(definition.soft), true
end

---Sets the resident's `saved` and `books`. Blocks, and raises why it cannot be loaded.
---@param resident skyloom.Resident
---@return table state
---@return table? soft
function loading.load(resident)
  local definition, found = resident.definition, fetch(resident.key) --[[@as table]]
  local state, books = load_state(definition, found.entity)
  local saved, problem = codec.encode("state", codec.MAX_STATE_BYTES, state)
  resident.saved, resident.books = saved or error(problem, 0), books
  if not definition.soft then return state end
  local value, is_stored = load_soft(definition, found.soft, found.cached)
  local bytes = codec.encode("soft", codec.MAX_STATE_BYTES, value) or false
  resident.soft_stored, resident.soft_cached = is_stored and bytes, cache.is_on and bytes or nil
  if not is_stored then soft.touch(resident) end
  return state, value
end

return loading
