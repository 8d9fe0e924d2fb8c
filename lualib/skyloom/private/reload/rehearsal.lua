-- Runs the top levels of a service's files again, with globals and modules of their own, to learn what they define.
-- Nothing that they do reaches the running code.
local host = require "skyloom.private.host"
local native = require "skyloom.private.reload.native"
local stand_ins = require "skyloom.private.reload.stand_ins"

local LIBRARIES <const> = { "coroutine", "debug", "io", "math", "os", "string", "table", "utf8" }
local PLAIN_GLOBALS <const> = [[
  assert error ipairs next pairs pcall rawequal rawget rawlen rawset select setmetatable tonumber tostring type xpcall
  _VERSION SERVICE_NAME SERVICE_PATH
]]

---How the service came to be.
---@class skyloom.Script
---@field words string[] its name and its arguments
---@field preload string? a path
---@field main string? a path, unless the file is built in
---@field modules string[] the game's, roughly in the order of loading
---@field paths table<string, string|false> what `find_module` has found
---@field new_random fun(): function
---@field limit_ms integer for computing without a pause

---@class skyloom.Rehearsal
---@field globals table
---@field loaded table<string, any> the game's modules
---@field libraries skyloom.StandIns
---@field files table<string, true> the paths that it has loaded
---@field outcomes table<string, true|string> of the files that it has run: true, or the error

local rehearsal = {}

---@param name string
---@param search_path string
---@return string? path unless the module is built in, native or missing
function rehearsal.find_module(name, search_path)
  if name == "skynet" or name:find "^skynet%." or name:find "^skyloom%." then return nil end
  local path = package.searchpath(name, search_path)
  return path and not native.is_builtin(path) and path or nil
end

---@param world skyloom.Rehearsal
local function add_standard_library(world)
  local globals = world.globals
  for name in PLAIN_GLOBALS:gmatch "%S+" do globals[name] = rawget(_G, name) end
  for _, name in ipairs(LIBRARIES) do globals[name] = world.libraries:get(name, package.loaded[name]) end
  for _, name in ipairs { "print", "warn", "collectgarbage" } do
    globals[name] = world.libraries:get(name, rawget(_G, name))
  end
  function globals.getmetatable(value)
    return type(value) == "string" and world.libraries:string_class() or getmetatable(value)
  end
  globals._G, stand_ins.real[globals.getmetatable] = globals, getmetatable
end

---Gives a world its own ways to load code.
---@param world skyloom.Rehearsal
---@param script skyloom.Script
---@param find_chunk fun(path: string): function|false, string?
---@return fun(path: string, ...): any run_file
local function add_loaders(world, script, find_chunk)
  local globals, loaded, loading = world.globals, world.loaded, {}
  local own = {}
  own.package = {
    loaded = loaded, preload = {}, searchers = {}, path = package.path, cpath = package.cpath, config = package.config,
    searchpath = package.searchpath,
  }

  function own.load(text, name, mode, ...)
    if select("#", ...) > 0 then return load(text, name, mode, ...) end
    return load(text, name, mode, globals)
  end

  function own.loadfile(path, _, ...)
    local chunk, problem = find_chunk(path)
    if not chunk then return nil, problem end
    world.files[path] = true
    debug.setupvalue(chunk, 1, select("#", ...) == 0 and globals or ...)
    return chunk
  end

  local function finish(path, ok, ...)
    local outcome, earlier = ok or tostring((...)), world.outcomes[path]
    -- A second run may trip over what the first has left, or get further than it did. Either error may be the cause.
    if not ok and type(earlier) == "string" then
      outcome = earlier:find(outcome --[[@as string]], 1, true) and earlier or earlier .. "; run again: " .. outcome
    end
    world.outcomes[path] = outcome
    if not ok then error(..., 0) end
    return ...
  end
  local function run_file(path, ...)
    local chunk, problem = own.loadfile(path)
    if not chunk then return finish(path, false, problem) end
    return finish(path, pcall(chunk, ...))
  end
  function own.dofile(path) return run_file(path) end

  function own.require(name)
    if loaded[name] then return loaded[name] end
    if name == "_G" or name == "package" then return rawget(globals, name) end
    local search = own.package.path .. "\0" .. name
    if script.paths[search] == nil then
      script.paths[search] = rehearsal.find_module(name, own.package.path) or false
    end
    local path, preload = script.paths[search], own.package.preload[name]
    if not (path or preload) then return world.libraries:require(name) end
    if loading[name] then error("circular dependency: " .. name, 2) end
    loading[name] = true
    local _ <close> = setmetatable({}, { __close = function() loading[name] = nil end })
    local value
    if preload then value = preload(name) else value = run_file(path --[[@as string]], name, path) end
    if value == nil then value = loaded[name] end
    loaded[name] = value == nil or value
    return loaded[name]
  end

  for name, value in pairs(own) do globals[name], stand_ins.real[value] = value, rawget(_G, name) end
  return run_file
end

local LIMIT <const> = setmetatable({}, { __close = function() host.set_time_limit(nil) end })

---Blocks if a top level reads shared data. It goes on after a file that fails.
---@param script skyloom.Script
---@param find_chunk fun(path: string): function|false, string? a new closure of the version to use
---@return skyloom.Rehearsal
function rehearsal.run(script, find_chunk)
  local function resume(ok, ...)
    host.set_time_limit(script.limit_ms)
    if not ok then error(..., 0) end
    return ...
  end
  local libraries = stand_ins.new(function(read, ...)
    host.set_time_limit(nil)
    return resume(pcall(read, ...))
  end, script.new_random())
  local world = { globals = {}, loaded = {}, libraries = libraries, files = {}, outcomes = {} }
  add_standard_library(world)
  local run_file = add_loaders(world, script, find_chunk)
  local require_module = world.globals.require

  local _ <close> = LIMIT
  host.set_time_limit(script.limit_ms)
  if script.preload then pcall(run_file, script.preload, table.unpack(script.words)) end
  if script.main then pcall(run_file, script.main, table.unpack(script.words, 2)) end
  -- Twice, since one may need globals that another sets.
  for _ = 1, 2 do
    for _, name in ipairs(script.modules) do pcall(require_module, name) end
  end
  return world
end

return rehearsal
