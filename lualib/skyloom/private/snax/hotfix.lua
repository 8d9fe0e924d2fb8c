-- Patching a running snax service. Everything is checked before anything changes.
local definition = require "skyloom.private.snax.definition"
local upvalues = require "skyloom.private.upvalues"

---@class skyloom.Variable a local, as one of the closures that share it sees it
---@field closure function
---@field index integer
---@field name string
---@field value any
---@field id lightuserdata

local HOTFIX <const> = definition.SYSTEM.hotfix

---The chunk names of the service's file and of its patches.
---@type table<string, true>
local own_sources = {}
local patches = 0

---@param closure function
---@return string
local function source_of(closure)
  return debug.getinfo(closure, "S").source
end

---The variables of the functions that `roots` lead to.
---@param roots any[]
---@param enters fun(value: any): boolean whether to look inside a function or a table
---@return skyloom.Variable[]
local function variables(roots, enters)
  local found, seen, queue = {}, {}, {}
  local function visit(value)
    if (type(value) ~= "function" and type(value) ~= "table") or seen[value] then return end
    seen[value] = true
    if enters(value) then queue[#queue + 1] = value end
  end
  for _, root in ipairs(roots) do visit(root) end
  for _, holder in ipairs(queue) do
    if type(holder) == "table" then
      for _, value in next, holder do visit(value) end
    else
      for index, name, value in upvalues.each(holder) do
        if name ~= "_ENV" then
          local id = debug.upvalueid(holder, index)
          found[#found + 1] = { closure = holder, index = index, name = name, value = value, id = id }
          visit(value)
        end
      end
    end
  end
  return found
end

---@param value any
---@return boolean
local function is_own_function(value)
  return type(value) == "function" and own_sources[source_of(value)] == true
end

---Skyloom's modules are left out, so that a patch's new local is never taken for one of their private ones.
---@param value any
---@return boolean
local function is_game_function(value)
  return type(value) == "function" and upvalues.is_game_function(value)
end

---@param methods skyloom.SnaxMethod[]
---@return function[]
local function functions_of(methods)
  local functions = {}
  for _, method in ipairs(methods) do functions[#functions + 1] = method.run end
  return functions
end

---The running code's variable of that name, from the first scope that has one.
---@param scopes skyloom.Variable[][]
---@param name string
---@return skyloom.Variable?
local function find_live(scopes, name)
  for _, scope in ipairs(scopes) do
    local match
    for _, variable in ipairs(scope) do
      if variable.name == name then
        match = match or variable
        local is_same_module = type(match.value) == "table" and rawequal(match.value, variable.value)
        if match.id ~= variable.id and not is_same_module then
          error(("the hotfix's local %s is ambiguous: the service has several of that name"):format(name), 0)
        end
      end
    end
    if match then return match end
  end
end

---Pairs each method of the patch with the one that it replaces.
---@param methods skyloom.SnaxMethod[]
---@param patch skyloom.SnaxMethod[]
---@return skyloom.SnaxMethod[] targets
---@return function[] replacements
local function match_methods(methods, patch)
  local by_name, targets, replacements = {}, {}, {}
  for _, method in ipairs(methods) do by_name[method.group .. "." .. method.name] = method end
  for number, method in ipairs(patch) do
    if method.run and number ~= HOTFIX then
      local name = method.group .. "." .. method.name
      targets[#targets + 1] = by_name[name] or error(("a hotfix cannot add the method %s"):format(name), 0)
      replacements[#targets] = method.run
    end
  end
  return targets, replacements
end

---Makes the patch's nil locals share the running code's of the same names.
---@param unset skyloom.Variable[]
---@param scopes skyloom.Variable[][]
local function join(unset, scopes)
  local live = {}
  for _, variable in ipairs(unset) do live[variable.name] = live[variable.name] or find_live(scopes, variable.name) end
  for _, variable in ipairs(unset) do
    local target = live[variable.name]
    if target then debug.upvaluejoin(variable.closure, variable.index, target.closure, target.index) end
  end
end

---@param roots any[]
---@param source string the patch's chunk name
---@return skyloom.Variable[]
local function unset_locals(roots, source)
  local modules, unset = {}, {}
  for _, module in pairs(package.loaded) do modules[module] = true end
  local function is_from_patch(value)
    if type(value) == "table" then return not modules[value] end
    return source_of(value) == source
  end
  for _, variable in ipairs(variables(roots, is_from_patch)) do
    if variable.value == nil then unset[#unset + 1] = variable end
  end
  return unset
end

---Blocks if the patch does.
---@param methods skyloom.SnaxMethod[] the service's
---@param file function the chunk that defined them
---@param text string
---@return any ... what the patch's `hotfix(...)` gives
return function(methods, file, text, ...)
  if type(text) ~= "string" then error("a hotfix is Lua source in a string, not a " .. type(text), 0) end
  patches = patches + 1
  local globals = setmetatable({}, { __index = _G })
  local chunk, problem = load(text, "=patch " .. patches, "bt", globals)
  if not chunk then error(problem, 0) end
  local patch = definition.read(chunk, globals)
  local targets, replacements = match_methods(methods, patch)

  own_sources[source_of(file)] = true
  local running = functions_of(methods)
  join(unset_locals({ globals, functions_of(patch) }, source_of(chunk)), {
    variables(functions_of(targets), is_own_function),
    variables(running, is_own_function),
    variables(running, is_game_function),
  })

  own_sources[source_of(chunk)] = true
  -- Every function of the patch shares this one `_ENV`.
  debug.setupvalue(chunk, 1, _G)
  for name, value in pairs(globals) do rawset(_G, name, value) end
  for index, target in ipairs(targets) do target.run = replacements[index] end
  if patch[HOTFIX].run then return patch[HOTFIX].run(...) end
end
