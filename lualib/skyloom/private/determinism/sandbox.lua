-- Loads and calls a game's code, keeps it from remembering anything outside the state, and gives errors its lines.
local keys = require "skyloom.private.determinism.keys"
local library = require "skyloom.private.determinism.library"
local readonly = require "skyloom.private.determinism.readonly"
local source = require "skyloom.private.determinism.source"
local xxh64 = require "skyloom.private.determinism.xxh64"

local getinfo, getupvalue, set_metatable = debug.getinfo, debug.getupvalue, debug.setmetatable
local setlocale = os and os.setlocale

local MAX_NAME_BYTES <const> = 255
-- Past the kit's deepest calls, which go down a state once to encode it, and from there again to say what is wrong.
local MAX_SEARCHED_LEVELS <const> = 160
local LOADING <const> = {}

---@alias skyloom.ReadSource fun(name: string): string?, string? a module's text and file name, or nil and a reason

---@class skyloom.ModuleLocal a local of a module that its functions still refer to
---@field name string
---@field value any what it held when the game had loaded
---@field users function[] the functions that refer to it
---@field index integer its number among the upvalues of the first

---@class skyloom.Sandbox
---@field source_hashes integer[] in the order of loading
---@field package read skyloom.ReadSource
---@field package environment table
---@field package modules table<string, any>
---@field package texts table<string, string> by the `source` of their functions
---@field package is_game_file table<string, true> by the names that errors start with
---@field package variables skyloom.ModuleLocal[]
---@field package is_loaded boolean
---@field package is_calling boolean?
---@field package host_strings table? the metatable of strings outside the sandbox
---@field package locate fun(problem: any): string
local Sandbox = {}
Sandbox.__index = Sandbox

---@param action function
---@return string position where it is defined
function Sandbox.position(action)
  local info = getinfo(action, "S")
  return info.short_src .. ":" .. info.linedefined
end

---`<` on strings follows the locale, as do `upper` and `%a`, and no metamethod sees them.
local function check_locale()
  if not setlocale or setlocale() == "C" then return end
  for _, category in ipairs { "collate", "ctype" } do
    local locale = setlocale(nil, category)
    if locale ~= "C" and not locale:find "^C%." then
      error(("a simulation needs the C locale, and this process has %s for %s"):format(locale, category), 0)
    end
  end
end

---Gives strings back to the host, even if an interrupt closes the coroutine.
---@package
function Sandbox:__close()
  set_metatable("", self.host_strings)
end

---@package
---@param problem any
---@return boolean
function Sandbox:is_located(problem)
  return type(problem) == "string" and self.is_game_file[string.match(problem, "^(.-):%d+: ")] or false
end

---@package
---@param action function
---@param ... any
---@return boolean ok
---@return any result
function Sandbox:enter(action, ...)
  check_locale()
  self.host_strings = debug.getmetatable ""
  local _ <close> = self
  set_metatable("", library.string_metatable)
  return xpcall(action, self.locate, ...)
end

---The game's `require`.
---@package
---@param name any
---@return any
function Sandbox:require(name)
  if type(name) ~= "string" or #name > MAX_NAME_BYTES or not name:find "^[%w_][%w_./-]*$" or name:find "%.%." then
    error(keys.show(name) .. " is not the name of a module", 0)
  end
  local module = library.modules[name] or self.modules[name]
  if module == LOADING then error(name .. " requires itself", 0) end
  if module ~= nil then return module end
  if name:find "^skyloom%." or name == "skynet" or name:find "^skynet%." then
    error(name .. " is not available in a simulation, which has skyloom.fixed, skyloom.rng and skyloom.state", 0)
  end
  if self.is_loaded then error(("require %s at the top of the file, for the code hash"):format(name), 0) end

  -- `read` is the host's code, and other code of the host's may run while it blocks.
  set_metatable("", self.host_strings)
  local text, file = self.read(name)
  set_metatable("", library.string_metatable)
  if type(text) ~= "string" then error(("cannot read the module %s: %s"):format(name, file or "not found"), 0) end
  text, file = source.normalize(text), file or name
  self.texts["@" .. file], self.source_hashes[#self.source_hashes + 1] = text, xxh64(text)
  -- Lua's own messages shorten a long name.
  self.is_game_file[file], self.is_game_file[getinfo(assert(load("", "@" .. file)), "S").short_src] = true, true

  self.modules[name] = LOADING
  module = source.compile(text, file, self.environment)(name)
  self.modules[name] = module == nil or module
  return self.modules[name]
end

---Freezes every table that the game's modules can reach, and notes the value of every local that they can.
---@package
function Sandbox:seal()
  local pending, holders, variables = {}, {}, {}
  local function reach(value, holder)
    if (type(value) == "table" or type(value) == "function") and not holders[value] then
      holders[value], pending[#pending + 1] = holder, value
    end
  end
  for name, module in pairs(self.modules) do reach(module, "the module " .. name) end
  -- The list grows as it is read. Tables with metatables are the sandbox's own.
  for _, object in ipairs(pending) do
    if type(object) == "table" and getmetatable(object) == nil then
      for key, value in next, object do
        reach(key, holders[object])
        reach(value, holders[object])
      end
      readonly.freeze(object)
    elseif type(object) == "function" and self.texts[getinfo(object, "S").source] then
      for index = 1, getinfo(object, "u").nups do
        local id, name, value = debug.upvalueid(object, index), getupvalue(object, index)
        if not variables[id] then
          variables[id] = { name = name, value = value, users = {}, index = index }
          table.insert(self.variables, variables[id])
          reach(value, Sandbox.position(object) .. ": " .. name)
        end
        table.insert(variables[id].users, object)
      end
    elseif type(object) == "function" and not library.is_offered[object] and object ~= self.environment.require then
      error(holders[object] .. " holds an iterator, whose place no snapshot holds", 0)
    end
  end
  self.is_loaded = true
end

---@package
---@param variable skyloom.ModuleLocal
---@return string position a line that assigns to it, or else a function that refers to it
function Sandbox:find_assignment(variable)
  for _, user in ipairs(variable.users) do
    local info, number = getinfo(user, "S"), 0
    for line in self.texts[info.source]:gmatch "[^\n]*" do
      number = number + 1
      local is_inside = number >= info.linedefined and number <= info.lastlinedefined
      if is_inside and (" " .. line .. " "):find("[^%w_.]" .. variable.name .. "%f[^%w_][%w_%s,.]*=[^=]") then
        return info.short_src .. ":" .. number
      end
    end
  end
  return Sandbox.position(variable.users[1])
end

---Puts back the locals that a call changed, so that one match cannot affect another.
---@package
---@return skyloom.ModuleLocal? changed
function Sandbox:restore_variables()
  local changed
  for _, variable in ipairs(self.variables) do
    local _, value = getupvalue(variable.users[1], variable.index)
    if value ~= variable.value then
      debug.setupvalue(variable.users[1], variable.index, variable.value)
      changed = changed or variable
    end
  end
  return changed
end

---@param name string
---@return any module
function Sandbox:load(name)
  local ok, module = self:enter(self.require, self, name)
  if not ok then error(module, 0) end
  self:seal()
  return module
end

---@param action function one of the game's
---@param ... any
---@return any result its first
function Sandbox:call(action, ...)
  -- A call that was stopped in a loop has not put them back, which is not this one's fault.
  if self.is_calling then self:restore_variables() end
  self.is_calling = true
  local ok, result = self:enter(action, ...)
  local changed = self:restore_variables()
  self.is_calling = false
  -- A tail call leaves no line of the game's on the stack.
  if not ok then error(self:is_located(result) and result or Sandbox.position(action) .. ": " .. result, 0) end
  if changed then
    local problem = "%s: %s is a local of the module, which no snapshot holds; keep what changes in the state"
    error(problem:format(self:find_assignment(changed), changed.name), 0)
  end
  return result
end

---@param read skyloom.ReadSource
---@return skyloom.Sandbox
function Sandbox.new(read)
  local self = setmetatable({
    read = read, modules = {}, texts = {}, is_game_file = {}, source_hashes = {}, variables = {}, is_loaded = false,
  }, Sandbox)
  self.environment = library.environment(function(name) return self:require(name) end)
  self.locate = function(problem)
    if self:is_located(problem) then return problem end
    if type(problem) ~= "string" then problem = "raised " .. keys.show(problem) end
    for level = 2, MAX_SEARCHED_LEVELS do
      local info = getinfo(level, "Sl")
      if not info then break end
      if self.texts[info.source] then return info.short_src .. ":" .. info.currentline .. ": " .. problem end
    end
    return problem
  end
  return self
end

return Sandbox
