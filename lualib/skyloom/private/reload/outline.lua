-- The functions and the top-level locals of some versions of some files, under names that hold across versions.
local labels = require "skyloom.private.reload.labels"
local native = require "skyloom.private.reload.native"
local read_bytecode = require "skyloom.private.reload.bytecode"
local upvalues = require "skyloom.private.upvalues"

---A function in one version of a file.
---@class skyloom.Site
---@field key string? its file and its labels; none if another function there has the same
---@field path string
---@field line integer
---@field parent skyloom.Site?
---@field position integer? among those that its parent defines
---@field chunk function? of a whole file
---@field captures string[] for each upvalue, its name and how deeply the function that declares it is nested
---@field variables table<integer, string> for each upvalue that is a top-level local, its key
---@field age integer 0 for a file's version in use or its new one, and more for older ones

---@class skyloom.Outline
---@field sites table<lightuserdata, skyloom.Site> by prototype
local Outline = {}
Outline.__index = Outline

---Keys by position. A block's local has none if another has its name, since their order may change.
---@param path string
---@param main skyloom.Prototype
---@return table<integer, string>
local function key_variables(path, main)
  local keys, counts, in_blocks = {}, {}, {}
  for position, variable in ipairs(main.locals) do
    local name = variable.name
    if variable.after == #main.code // 4 then
      counts[name] = (counts[name] or 0) + 1
      keys[position] = ("%s\0%s\0%d"):format(path, name, counts[name])
    elseif in_blocks[name] then
      keys[in_blocks[name]] = nil
    else
      keys[position], in_blocks[name] = ("%s\0%s"):format(path, name), position
    end
  end
  return keys
end

---@param chunk function of a file
---@param path string
---@param age integer
---@return table<string, skyloom.Site> sites those of this version, by key
function Outline:add(chunk, path, age)
  local ok, main = pcall(read_bytecode, chunk)
  if not ok then error(("%s: %s"):format(path, main), 0) end
  local variable_keys, by_key = key_variables(path, main), {}

  local function add_nested(parent, prototype, closure, depth)
    if not prototype.nested[1] then return end
    local found, counts = labels(prototype), {}
    for _, nested in ipairs(found) do counts[nested.label] = (counts[nested.label] or 0) + 1 end
    for position, nested in ipairs(found) do
      local inner, captures, variables = prototype.nested[position], {}, {}
      for index, upvalue in ipairs(inner.upvalues) do
        if upvalue.is_local then
          captures[index] = depth .. upvalue.name
          variables[index] = depth == 0 and variable_keys[nested.scope[index]] or nil
        else
          captures[index], variables[index] = parent.captures[upvalue.index + 1], parent.variables[upvalue.index + 1]
        end
      end
      local key = parent.key and counts[nested.label] == 1 and parent.key .. "\0" .. nested.label or nil
      local site = {
        key = key, path = path, line = inner.line, parent = parent, position = position, captures = captures,
        variables = variables, age = age,
      }
      local blank = native.nested(closure, position)
      self.sites[native.prototype(blank)] = site
      if key then by_key[key] = site end
      add_nested(site, inner, blank, depth + 1)
    end
  end
  add_nested({ key = path, chunk = chunk, captures = { "_ENV" }, variables = { path .. "\0_ENV" } }, main, chunk, 0)
  return by_key
end

---@param closure any
---@return skyloom.Site?
function Outline:site_of(closure)
  return self.sites[native.prototype(closure)]
end

---The closures of its functions, garbage included, and the tables that hold one.
---@return (function|table)[]
function Outline:instances()
  return native.instances(self.sites)
end

---The top-level locals that closures have captured. One with several values, as a loop's has, is left out.
---@param instances (function|table)[]
---@param claimed table<lightuserdata, skyloom.Cell> variables to pass over, by id; those that it finds are added
---@return table<string, skyloom.Cell> by key
function Outline:variables(instances, claimed)
  local cells, ages, repeated = {}, {}, {}
  for _, closure in ipairs(instances) do
    local site = self:site_of(closure)
    for index, key in pairs(site and site.variables or {}) do
      ---@cast site -nil
      ---@cast closure function
      local id = debug.upvalueid(closure, index)
      local is_found = cells[key] and upvalues.id(cells[key]) == id
      if is_found then ages[key] = math.min(ages[key], site.age) end
      if not claimed[id] then
        claimed[id] = upvalues.cell(closure, index)
        if not cells[key] or site.age < ages[key] then
          cells[key], ages[key], repeated[key] = claimed[id], site.age, nil
        elseif site.age == ages[key] then
          repeated[key] = true
        end
      end
    end
  end
  for key in pairs(repeated) do cells[key] = nil end
  return cells
end

local outline = {}

---@return skyloom.Outline
function outline.new()
  return setmetatable({ sites = {} }, Outline)
end

---@param key string of a top-level local
---@return string
function outline.variable_name(key)
  return (key:match "\0([^\0]*)")
end

---@param site skyloom.Site
---@return function # a closure of it, whose upvalues are nil and its own
function outline.instantiate(site)
  return site.chunk or native.nested(outline.instantiate(site.parent), site.position)
end

return outline
