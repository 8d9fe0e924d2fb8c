-- The rule of a reload. A field or a variable takes the new code's value if that differs from the old code's, and the
-- service still has the old code's. Anything else is state, and stays.
local has_unseen_edit = require "skyloom.private.reload.unseen_edit"
local native = require "skyloom.private.reload.native"
local new_adoption = require "skyloom.private.reload.adoption"
local pairing = require "skyloom.private.reload.pairing"
local patterns = require "skyloom.private.reload.patterns"
local stand_ins = require "skyloom.private.reload.stand_ins"
local upvalues = require "skyloom.private.upvalues"

---Stands for the metatable among a table's keys.
local CLASS <const> = {}

---@class skyloom.Edit
---@field place table|skyloom.Cell
---@field key any or the variable's name
---@field expected any
---@field value any

local merge = {}

---@param a any
---@param b any
---@return boolean # 1 is not 1.0, and NaN is NaN
local function is_same(a, b)
  if type(a) ~= "number" or type(b) ~= "number" then return rawequal(a, b) end
  return a == b and math.type(a) == math.type(b) or a ~= a and b ~= b
end

---@param place table|skyloom.Cell
---@param key any
---@return any
local function read(place, key)
  if type(place) == "function" then return place() end
  if key == CLASS then return debug.getmetatable(place) end
  return rawget(place, key)
end

---@param old any
---@param other any
---@param found skyloom.Pairing
---@return boolean
local function corresponds(old, other, found)
  if pairing.is_plain(old) then return is_same(old, other) end
  if patterns.is_pattern(old) then
    return patterns.are_alike(old, other, function(a, b) return corresponds(a, b, found) end)
  end
  local real = stand_ins.real
  return rawequal(real[old] or old, real[other] or other) or other ~= nil and rawequal(found.partners[old], other)
end

---@param old any
---@param to_new skyloom.Pairing
---@return boolean # whether it is a library's object, which may hold state that the rule cannot reach
local function is_sealed(old, to_new)
  if type(old) == "function" then return not upvalues.is_game_function(old) end
  return to_new.sealed[old] or type(old) == "userdata" and not patterns.is_pattern(old)
end

---@param old table
---@param other table
---@param found skyloom.Pairing
---@return boolean # whether the list has another length, or its tables have other places
local function is_rearranged(old, other, found)
  if rawlen(old) ~= rawlen(other) then return true end
  for position = 1, rawlen(old) do
    local item = rawget(old, position)
    if type(item) == "table" and not corresponds(item, rawget(other, position), found) then return true end
  end
  return false
end

---Tells the adoption which of the new code's objects and variables the service has already.
---@param to_live skyloom.Pairing
---@param to_new skyloom.Pairing
---@return skyloom.Adoption
---@return table<function, function> successors the new closures, by the live ones whose code has changed
local function relate(to_live, to_new)
  local adoption, successors = new_adoption(), {}
  for old, new in next, to_new.partners do
    local live = to_live.partners[old]
    if type(new) == "function" and live and native.prototype(new) ~= native.prototype(live) then
      successors[live] = new
    else
      adoption.objects[new] = live
    end
  end
  for id, pair in pairs(to_new.cells) do
    adoption.cells[upvalues.id(pair.other)] = to_live.cells[id] and to_live.cells[id].other
  end
  return adoption, successors
end

---The new code's finalizers are about to share the service's variables, so they must not run for its objects' doubles.
---@param to_live skyloom.Pairing
---@param to_new skyloom.Pairing
local function disarm_doubles(to_live, to_new)
  for _, old in ipairs(to_new.tables) do
    local double = to_new.partners[old]
    local class = debug.getmetatable(double)
    if class and rawget(class, "__gc") and to_live.partners[old] then debug.setmetatable(double, nil) end
  end
end

---Changes nothing in the service. Raises if it would need the result of a call that the rehearsal did not make.
---@param to_live skyloom.Pairing
---@param to_new skyloom.Pairing
---@param variables { live: table<string, skyloom.Cell>, new: table<string, skyloom.Cell> } the top-level locals
---@param notes string[] gets what the new code gives another value, but the service keeps
---@return skyloom.Edit[]
---@return table<function, function> successors
---@return skyloom.Adoption
function merge.plan(to_live, to_new, variables, notes)
  local adoption, successors = relate(to_live, to_new)
  for key, cell in pairs(variables.new) do
    if variables.live[key] then adoption.cells[upvalues.id(cell)] = variables.live[key] end
  end

  local edits = {}
  local function note(verdict, name)
    notes[#notes + 1] = ("%s: %.60s"):format(verdict, (name or "a table"):gsub("%c", "?"))
  end
  local function compare(old, new, live, key)
    local was, value, expected = read(old, key), read(new, key), read(live, key)
    local name = type(key) == "string" and key or to_live.names[old]
    -- What the service shares with the old rehearsal, as it does shared data, has no double in the new one.
    local is_shared = rawequal(was, expected) and not pairing.is_plain(was)
    if is_shared and rawequal(was, stand_ins.real[value] or value) then return end
    if not is_shared and corresponds(was, value, to_new) then
      if is_sealed(was, to_new) and has_unseen_edit(was, value, to_live) then note("not made anew", name) end
    elseif corresponds(was, expected, to_live) then
      edits[#edits + 1] = { place = live, key = key, expected = expected, value = value }
    elseif not is_same(expected, value) then
      note("kept as state", name)
    end
  end
  for _, old in ipairs(to_live.tables) do
    local new, live = to_new.partners[old], to_live.partners[old]
    if new then
      -- A list that both have rearranged stays whole. Place by place, it would get holes, and lose or repeat items.
      local is_contested = is_rearranged(old, new, to_new) and is_rearranged(old, live, to_live)
      local kept_length = is_contested and math.max(rawlen(old), rawlen(new)) or 0
      local function is_merged(key)
        return pairing.is_plain(key) and not (math.type(key) == "integer" and key >= 1 and key <= kept_length)
      end
      if is_contested then note("kept as state", to_live.names[old]) end
      for key in next, old do
        if is_merged(key) then compare(old, new, live, key) end
      end
      for key in next, new do
        if is_merged(key) and rawget(old, key) == nil then compare(old, new, live, key) end
      end
      if not stand_ins.real[old] then compare(old, new, live, CLASS) end
    end
  end
  for id, pair in pairs(to_live.cells) do
    if to_new.cells[id] then compare(pair.old, to_new.cells[id].other, pair.other, pair.name) end
  end

  disarm_doubles(to_live, to_new)
  for _, edit in ipairs(edits) do edit.value = adoption:take(edit.value, edit.key) end
  for _, new in pairs(successors) do adoption:take(new) end
  return edits, successors, adoption
end

---Passes over what the service has changed since the edits were planned.
---@param edits skyloom.Edit[]
function merge.apply(edits)
  for _, edit in ipairs(edits) do
    local place, key = edit.place, edit.key
    if is_same(read(place, key), edit.expected) then
      if type(place) == "function" then
        upvalues.set(place, edit.value)
      elseif key == CLASS then
        debug.setmetatable(place, edit.value)
      else
        rawset(place, key, edit.value)
      end
    end
  end
end

return merge
