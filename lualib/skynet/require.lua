-- A `require` under which a module may block while it loads, and the lists of `skynet.init` functions.
local host = require "skyloom.private.host"

local plain_require, loaded = require, package.loaded

---@class skynet.Load a module that some coroutine is loading
---@field thread thread
---@field inits function[] registered by the module, and run before `require` returns
---@field waiters table<thread, true>
---@field outer skynet.Load? the load that this one is part of
---@field value any
---@field finished boolean?
---@field succeeded boolean?

---@type function[]? nil once they have run
local main_inits = {}
---@type table<string, skynet.Load>
local loads = {}
---@type table<thread, skynet.Load>, table<thread, skynet.Load>
local innermost_load, awaited_load = {}, {}

local requiring = { loads = loads }

---Blocks until another coroutine has loaded `name`.
---@param name string
---@param load skynet.Load
---@return any
local function await(name, load)
  local thread, blocker = coroutine.running(), load
  if load.thread == thread and load.value then return load.value end
  while blocker do
    if blocker.thread == thread then error("circular dependency: " .. name, 3) end
    blocker = awaited_load[blocker.thread]
  end
  load.waiters[thread], awaited_load[thread] = true, load
  local _ <close> = setmetatable({}, { __close = function() load.waiters[thread], awaited_load[thread] = nil, nil end })
  repeat host.wait() until load.finished
  -- The loader's coroutine has gone on meanwhile, and may have taken the module out of `package.loaded` again.
  return loaded[name] or load.succeeded and load.value
    or error(("module '%s' failed to load in another coroutine"):format(name), 3)
end

---Runs a module and its `init` functions. Blocks if they do.
---@param name string
---@param loader function
---@param origin any
---@return any
local function run(name, loader, origin)
  local thread = coroutine.running()
  local load = { thread = thread, inits = {}, waiters = {}, outer = innermost_load[thread] }
  loads[name], innermost_load[thread] = load, load
  local _ <close> = setmetatable({}, { __close = function()
    loads[name], innermost_load[thread], load.finished = nil, load.outer, true
    for waiter in pairs(load.waiters) do host.wakeup(waiter) end
  end })
  local value = loader(name, origin)
  if value == nil then value = loaded[name] end
  load.value = value == nil or value
  for _, init in ipairs(load.inits) do init() end
  loaded[name], load.succeeded = load.value, true
  return load.value
end

---Lua's `require`, but inside a coroutine the module may block, and others who want it meanwhile block too.
---@param name string
---@return any
function requiring.require(name)
  local module = loaded[name]
  if module then return module end
  if coroutine.isyieldable() then
    local load = loads[name]
    if load and coroutine.status(load.thread) ~= "dead" then return (await(name, load)) end
    for _, searcher in ipairs(package.searchers) do
      local loader, origin = searcher(name)
      if type(loader) == "function" then return run(name, loader, origin) end
    end
  end
  -- Here it cannot block, or else it is missing and Lua's own report is wanted.
  return (plain_require(name))
end

---Has `init` run before the start function or, from a module required later, before that `require` returns.
---@param init fun() may block
function requiring.init(init)
  if type(init) ~= "function" then error("skynet.init needs a function", 2) end
  local thread, is_main = coroutine.running()
  local inits = is_main and main_inits or innermost_load[thread] and innermost_load[thread].inits
  if not inits then error("skynet.init must be called from the main chunk, or by a module that is loading", 2) end
  inits[#inits + 1] = init
end

---Runs the main chunk's `init` functions. Blocks if they do.
function requiring.init_all()
  local inits = main_inits or {}
  main_inits = nil
  for _, init in ipairs(inits) do init() end
end

return requiring
