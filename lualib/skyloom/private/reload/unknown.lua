-- What a call gives when a rehearsal does not make it. Whatever is done with it gives another such value.
local unknown = {}

---Text that was made from one carries this.
local MARK <const> = "\1unknown\1"

---@type table<table, string>
local origins = setmetatable({}, { __mode = "k" })
---@type table<table, fun(name: string, ...): table>
local recorders = setmetatable({}, { __mode = "k" })

local behaviour = {}

---@param origin string the call
---@param record fun(name: string, ...): table what stands in for calling it, or one of its methods
---@return table
function unknown.new(origin, record)
  local value = setmetatable({}, behaviour)
  origins[value], recorders[value] = origin, record
  return value
end

---@param value any
---@return string? # the call that it stands for, or whose result went into it
function unknown.origin(value)
  if type(value) == "string" then return value:find(MARK, 1, true) and value:match(MARK .. "([^\1]*)") end
  return origins[value]
end

local function derive(left, right)
  local source = origins[left] and left or right
  return unknown.new(origins[source], recorders[source])
end

for name in ("add sub mul div mod pow unm idiv band bor bxor shl shr bnot concat"):gmatch "%S+" do
  behaviour["__" .. name] = derive
end

function behaviour.__index(value, key)
  -- Or `ipairs` would never end.
  if type(key) == "number" then return nil end
  return unknown.new(("%s.%s"):format(origins[value], type(key) == "string" and key or "?"), recorders[value])
end

function behaviour.__call(value, ...) return recorders[value](origins[value], ...) end
function behaviour.__tostring(value) return MARK .. origins[value] .. "\1" end
function behaviour.__lt() return false end
function behaviour.__le() return false end
function behaviour.__close() end

return unknown
