-- Tables that a simulation may read and not change. Each is empty but for the entries below, whose keys it cannot get.
local encoding = require "skyloom.private.determinism.encoding"
local keys = require "skyloom.private.determinism.keys"
local states = require "skyloom.state"

local CONTENTS <const>, VIEWS <const> = {}, {}
-- Each level of shared tables can double a copy. No state has room for more items than this.
local MAX_REPEATS <const> = encoding.MAX_BYTES

local readonly = {}

---@param value table
---@return table contents which has its keys: itself, unless it is read-only
function readonly.contents(value)
  return rawget(value, CONTENTS) or value
end

---@param key any
local function refuse_constant(_, key)
  error(("cannot set %s: a module's tables are constant once it has loaded; keep what changes in the state")
    :format(keys.show(key)), 0)
end

---Makes a table read-only in place, so that whatever refers to it already is covered. Its children are not.
---@generic T: table
---@param constant T
---@return T constant
function readonly.freeze(constant)
  local contents = {}
  for key, value in next, constant do contents[key], constant[key] = value, nil end
  constant[CONTENTS] = contents
  return setmetatable(constant, { __index = contents, __newindex = refuse_constant, __metatable = encoding.CONSTANT })
end

local View = {}

---@param value any
---@param views table<table, table> by what they show, so that `==` holds between two views of a table
---@return any
local function view(value, views)
  if type(value) ~= "table" then return value end
  views[value] = views[value] or setmetatable({ [CONTENTS] = value, [VIEWS] = views }, View)
  return views[value]
end

---@param key any
---@return any
function View:__index(key)
  return view(self[CONTENTS][key], self[VIEWS])
end

---@param key any
function View.__newindex(_, key)
  error(("cannot set %s: ai and result do not run on every machine, so they may only read the state")
    :format(keys.show(key)), 0)
end

---A read-only view of a state, at any depth. It costs only for the tables that are read.
---@param state any
---@return any
function readonly.view(state)
  return view(state, {})
end

---@class skyloom.Thawing
---@field [table] boolean for each table that has been met, whether it is still being copied
---@field repeats integer items that have been copied a second time

---@param contents table
---@param depth integer
---@param met skyloom.Thawing
---@return table
local function thaw(contents, depth, met)
  if depth > encoding.MAX_DEPTH then error(("a value is more than %d tables deep"):format(encoding.MAX_DEPTH), 0) end
  local plain, is_repeat = {}, met[contents] ~= nil
  met[contents] = true
  for key, item in next, contents do
    if is_repeat then
      met.repeats = met.repeats + 1
      if met.repeats > MAX_REPEATS then
        error(("a value repeats more than %d items of tables that it holds twice"):format(MAX_REPEATS), 0)
      end
    end
    if type(item) == "table" then
      local inner = readonly.contents(item)
      if met[inner] then error("a table holds itself, through the key " .. keys.show(key), 0) end
      plain[key] = thaw(inner, depth + 1, met)
    else
      plain[key] = item
    end
  end
  met[contents] = false
  return plain
end

---Copies every table, read-only or not, into a plain one. One that is in two places gives two.
---@param value any
---@return any
function readonly.thaw(value)
  if type(value) ~= "table" then return value end
  return thaw(readonly.contents(value), 1, { repeats = 0 })
end

---As `state.copy`, for a value that may hold read-only tables.
---@param value any
---@return any
function readonly.copy(value)
  return states.copy(readonly.thaw(value))
end

return readonly
