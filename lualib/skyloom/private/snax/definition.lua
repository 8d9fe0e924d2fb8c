-- Finding a snax file, and running it to learn its methods. Callers, the service and hotfixes all read one this way.
local skynet = require "skynet"

---@class skyloom.SnaxMethod
---@field group "accept"|"response"|"system"
---@field name string
---@field run function? nil for a system method that the file leaves out

---@class skynet.SnaxInterface each group maps a method's name to its number
---@field name string
---@field accept table<string, integer>
---@field response table<string, integer>
---@field system table<string, integer>

---The numbers cross between nodes, Skynet's too. A file's own methods follow these, in order of definition.
local definition = { SYSTEM = { init = 1, exit = 2, hotfix = 3, profile = 4 } }

---@param path string
---@param name string
---@param globals table
---@return function chunk
---@return string pattern
local function search(path, name, globals)
  local attempts = { ("no snax service '%s' could be loaded:"):format(name) }
  for pattern in path:gmatch "[^;]+" do
    local chunk, problem = loadfile((pattern:gsub("?", function() return name end)), "bt", globals)
    if chunk then return chunk, pattern end
    attempts[#attempts + 1] = problem
  end
  error(table.concat(attempts, "\n\t"), 0)
end

---@param name string
---@param globals table
---@return function chunk
---@return string pattern the entry of the `snax` path that found it
function definition.find(name, globals)
  local path = skynet.getenv "snax" or error('snax needs the config key snax, a path such as "./snax/?.lua"', 0)
  local loader = skynet.getenv "snax_loader"
  local chunk, pattern = (loader and dofile(loader) or search)(path, name, globals)
  if type(chunk) ~= "function" or type(pattern) ~= "string" then
    error(("the snax_loader %s gave no chunk and pattern for '%s'"):format(loader, name), 0)
  end
  return chunk, pattern
end

---A table that adds to `methods` whatever is defined in it.
---@param group "accept"|"response"
---@param methods skyloom.SnaxMethod[]
---@return table
local function collector(group, methods)
  local defined = {}
  return setmetatable({}, { __index = defined, __newindex = function(_, name, run)
    if type(name) ~= "string" then error(("a method's name is a string, not a %s"):format(type(name)), 2) end
    if type(run) ~= "function" then error(("%s.%s must be a function, not %s"):format(group, name, type(run)), 2) end
    if defined[name] then error(("%s.%s is defined twice"):format(group, name), 2) end
    defined[name], methods[#methods + 1] = run, { group = group, name = name, run = run }
  end })
end

---Runs a file or a patch, and takes what it defines out of its globals again. Blocks if the chunk does.
---@param chunk function
---@param globals table the chunk's
---@return skyloom.SnaxMethod[] # by number
function definition.read(chunk, globals)
  local methods = {}
  rawset(globals, "accept", collector("accept", methods))
  rawset(globals, "response", collector("response", methods))
  for name, number in pairs(definition.SYSTEM) do methods[number] = { group = "system", name = name } end
  local hooks = { "init", "exit", "hotfix" }
  -- Keys that exist get past a game's guard against new globals.
  for _, name in ipairs(hooks) do rawset(globals, name, false) end
  chunk()
  for _, name in ipairs(hooks) do
    local run = rawget(globals, name) or nil
    if run and type(run) ~= "function" then error(("%s must be a function, not %s"):format(name, type(run)), 0) end
    methods[definition.SYSTEM[name]].run = run
  end
  for _, name in ipairs { "accept", "response", table.unpack(hooks) } do rawset(globals, name, nil) end
  return methods
end

---@type table<string, skynet.SnaxInterface>
local interfaces = {}
definition.interfaces = interfaces

---Has this service use these numbers for the snax service `name` from now on.
---@param name string
---@param methods skyloom.SnaxMethod[]
---@return skynet.SnaxInterface
function definition.remember(name, methods)
  local interface = { name = name, accept = {}, response = {}, system = {} }
  for number, method in ipairs(methods) do interface[method.group][method.name] = number end
  interfaces[name] = interface
  return interface
end

---@param name string
---@return skynet.SnaxInterface
function definition.interface(name)
  if interfaces[name] then return interfaces[name] end
  if type(name) ~= "string" then error("a snax service's name must be a string, not " .. type(name), 0) end
  local module = skynet.getenv "snax_interface_g"
  local globals = setmetatable({}, { __index = module and require(module) or { require = function() end } })
  local ok, result = pcall(definition.read, definition.find(name, globals), globals)
  if not ok then
    local met_nil = not module and tostring(result):find "a nil value"
    local hint = met_nil and "; callers run its top level with no globals, and a require that gives nil" or ""
    error(("cannot read the snax service '%s': %s%s"):format(name, result, hint), 0)
  end
  return definition.remember(name, result)
end

return definition
