-- The locals that closures share, for code that joins new functions to the state of running ones.
local upvalues = {}

---A local variable that some closure has captured. Calling it gives the value.
---@alias skyloom.Cell fun(): any

---Iterates over the upvalues that have names, which those of C functions and of stripped bytecode lack.
---@param closure function
---@return fun(): integer?, string, any
function upvalues.each(closure)
  local index = 0
  return function()
    index = index + 1
    local name, value = debug.getupvalue(closure, index)
    ---@diagnostic disable-next-line: missing-return-value
    if not (name and name:find "^[%a_]") then return nil end
    return index, name, value
  end
end

---@param closure function
---@param index integer
---@return skyloom.Cell # it does not keep the closure alive
function upvalues.cell(closure, index)
  local value = nil
  local function cell() return value end
  debug.upvaluejoin(cell, 1, closure, index)
  return cell
end

---@param cell skyloom.Cell
---@return lightuserdata # the same for all cells of one variable
function upvalues.id(cell)
  return debug.upvalueid(cell, 1)
end

---@param cell skyloom.Cell
---@param value any
function upvalues.set(cell, value)
  debug.setupvalue(cell, 1, value)
end

---Makes an upvalue of `closure` be that variable.
---@param closure function
---@param index integer
---@param cell skyloom.Cell
function upvalues.join(closure, index, cell)
  debug.upvaluejoin(closure, index, cell, 1)
end

---@param closure function
---@return boolean # whether it is neither native nor one of Skyloom's own
function upvalues.is_game_function(closure)
  local info = debug.getinfo(closure, "S")
  return info.what ~= "C" and not info.source:find "^@skyloom:"
end

return upvalues
