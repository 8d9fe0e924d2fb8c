-- Named data that a service reads as tables of its own. Each is filled on first use, and again after an update.
local client = require "skyloom.private.shared.client"

local next, rawset, setmetatable, type = next, rawset, setmetatable, type

---The frozen table that each sheet shows.
---@type table<table, table>
local sources = setmetatable({}, { __mode = "k" })
---The sheets below each, by key. They outlast the refilling, so that a held one follows.
---@type table<table, table<any, table>>
local children = setmetatable({}, { __mode = "k" })

local NOTHING <const> = {}
local Unfilled = {}

---@param source table
---@return table
local function new_sheet(source)
  local sheet = setmetatable({}, Unfilled)
  sources[sheet] = source
  return sheet
end

---@param sheet table
---@return table sheet
local function fill(sheet)
  local source, below = sources[sheet], children[sheet]
  if not source then error("this part of a datasheet is gone from the current version", 3) end
  for key, value in next, source do
    if type(value) == "table" then
      below = below or {}
      below[key] = below[key] or new_sheet(value)
      value = below[key]
    end
    rawset(sheet, key, value)
  end
  children[sheet] = below
  return setmetatable(sheet, nil)
end

function Unfilled:__index(key) return fill(self)[key] end
function Unfilled:__newindex(key, value) fill(self)[key] = value end
function Unfilled:__len() return #fill(self) end
function Unfilled:__pairs() return next, fill(self), nil end

---@param sheet table
---@param source table? nil if its path has gone
local function rebind(sheet, source)
  for key in next, sheet do rawset(sheet, key, nil) end
  sources[setmetatable(sheet, Unfilled)] = source
  local below = children[sheet] or NOTHING
  for key, child in next, below do
    local value = source and source[key]
    if type(value) ~= "table" then value, below[key] = nil, nil end
    rebind(child, value)
  end
end

local datasheet = {}

---Blocks the first time for each name, and raises for an unknown one.
---`next` sees a table's contents only after it has been indexed, and writes last until the next update. That empties
---it, so a `pairs` loop that blocks may end early.
---@type fun(name: string): table
datasheet.query = client.views("datasheet", new_sheet, rebind)

return datasheet
