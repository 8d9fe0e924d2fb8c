-- Makes what the new code built in its rehearsal fit for the running service, by pointing it at the service's own
-- objects and variables. Only the rehearsal's objects change.
local pairing = require "skyloom.private.reload.pairing"
local patterns = require "skyloom.private.reload.patterns"
local stand_ins = require "skyloom.private.reload.stand_ins"
local unknown = require "skyloom.private.reload.unknown"
local upvalues = require "skyloom.private.upvalues"

---@class skyloom.Adoption
---@field objects table<any, any> what stands for each of the rehearsal's objects in the service
---@field cells table<lightuserdata, skyloom.Cell> the same for its variables, by id
---@field package pending any[]
local Adoption = {}
Adoption.__index = Adoption

---@package
---@param value any
---@param name any where it is
---@return any
function Adoption:translate(value, name)
  local is_plain = pairing.is_plain(value)
  local known = not is_plain and (stand_ins.real[value] or self.objects[value])
  if known or not is_plain and self.objects[value] == false then return known end
  local origin = unknown.origin(value)
  if origin then
    local place = pairing.is_plain(name) and name or "a value"
    error(("%s would come from %s at the top level, and a reload does not make that call"):format(place, origin), 0)
  end
  if not is_plain then self.objects[value], self.pending[#self.pending + 1] = value, value end
  return value
end

---@package
---@param cell skyloom.Cell
---@param name string
---@return skyloom.Cell
function Adoption:translate_cell(cell, name)
  local id = upvalues.id(cell)
  if not self.cells[id] then
    self.cells[id] = cell
    upvalues.set(cell, self:translate(cell(), name))
  end
  return self.cells[id]
end

---@package
---@param object table
function Adoption:enter_table(object)
  local moved = {}
  for key, value in next, object do
    local new_key, new_value = self:translate(key), self:translate(value, key)
    if not rawequal(key, new_key) then
      moved[new_key] = new_value
      rawset(object, key, nil)
    elseif not pairing.is_plain(value) and not rawequal(value, new_value) then
      rawset(object, key, new_value)
    end
  end
  for key, value in next, moved do rawset(object, key, value) end
  local class = debug.getmetatable(object)
  local new_class = self:translate(class)
  if not rawequal(class, new_class) then debug.setmetatable(object, new_class) end
end

---@package
function Adoption:complete()
  local pending = self.pending
  while pending[1] do
    local object = table.remove(pending)
    if type(object) == "table" then
      self:enter_table(object)
    elseif patterns.is_pattern(object) then
      for _, capture in ipairs(patterns.captures(object)) do capture.detail = self:translate(capture.detail) end
    elseif type(object) == "function" and upvalues.is_game_function(object) then
      for index, name in upvalues.each(object) do
        local cell = self.cells[debug.upvalueid(object, index)]
        upvalues.join(object, index, cell or self:translate_cell(upvalues.cell(object, index), name))
      end
    end
  end
end

---Raises if the value holds the result of a call that the rehearsal did not make.
---@param value any of the rehearsal
---@param name any where it is, for that error
---@return any
function Adoption:take(value, name)
  value = self:translate(value, name)
  self:complete()
  return value
end

---As `take`, for a variable.
---@param cell skyloom.Cell
---@param name string
---@return skyloom.Cell
function Adoption:take_cell(cell, name)
  cell = self:translate_cell(cell, name)
  self:complete()
  return cell
end

---@return skyloom.Adoption
return function()
  return setmetatable({ objects = {}, cells = {}, pending = {} }, Adoption)
end
