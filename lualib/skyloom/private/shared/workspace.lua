-- The globals, paths and modules of a source that is being run. A Lua state has one set of them, and a source that
-- blocks lets others run, so each gets its own put back whenever it loads more code.
local host = require "skyloom.private.host"

local REGISTRY <const> = debug.getregistry()
---Where `load`, `dofile` and `require` find the globals of a new chunk.
local GLOBALS_SLOT <const> = 2
local loaded = package.loaded

---@class skyloom.Workspace
---@field task thread
---@field globals table
---@field path string
---@field cpath string
---@field modules table<any, any> the game's, while another is in place
local Workspace = {}

local OWN <const> = { globals = _ENV, path = package.path, cpath = package.cpath, modules = {} }
local own_modules = {}
for name in pairs(loaded) do own_modules[name] = true end

---@type skyloom.Workspace?
local current
---@type table<thread, skyloom.Workspace>
local by_task = {}

---@param name any
---@return boolean
local function stays_loaded(name)
  local root = tostring(name):match "^[^.]*"
  return own_modules[name] or root == "skynet" or root == "skyloom"
end

---@param space skyloom.Workspace? none for the service's own
local function put_in_place(space)
  local modules = {}
  for name, module in pairs(loaded) do
    if not stays_loaded(name) then modules[name], loaded[name] = module, nil end
  end
  if current then current.path, current.cpath, current.modules = package.path, package.cpath, modules end
  current, space = space, space or OWN
  REGISTRY[GLOBALS_SLOT], package.path, package.cpath = space.globals, space.path, space.cpath
  for name, module in pairs(space.modules) do loaded[name] = module end
end

for _, name in ipairs { "require", "load", "loadfile", "dofile" } do
  local plain = _ENV[name]
  _ENV[name] = function(...)
    local space = by_task[host.running_task() or false]
    if space and space ~= current then put_in_place(space) end
    return plain(...)
  end
end

---The game's modules are forgotten, so that the next version gets them afresh.
function Workspace:__close()
  by_task[self.task] = nil
  put_in_place(nil)
end

---Gives the running coroutine a workspace, until the result is closed.
---@param globals table for the chunks that it loads
---@param path_prefix string goes before the service's `package.path`
---@return skyloom.Workspace
return function(globals, path_prefix)
  local task = coroutine.running()
  local space = { task = task, globals = globals, path = path_prefix .. OWN.path, cpath = OWN.cpath, modules = {} }
  by_task[task] = space
  put_in_place(space)
  return setmetatable(space, Workspace)
end
