-- The ways to get a table that is to be shared. Each takes its name first, and raises the cause of a failure.
local skynet = require "skynet"
local open_workspace = require "skyloom.private.shared.workspace"

local build = {}

---The start of a bare Lua state's path, in which Skynet runs a sharetable source.
local WORKING_DIRECTORY <const> = "./?.lua;./?/init.lua;"

---Blocks if the chunk does.
---@param chunk function?
---@param problem string?
---@return any ...
local function run(chunk, problem, ...)
  return (chunk or error(problem, 0))(...)
end

---Its globals are a copy, so that a guard which the game's preload has put on the real ones does not apply.
---@return skyloom.Workspace
local function imitate_new_state()
  local globals = {}
  for name, value in next, _ENV do globals[name] = value end
  globals._G = globals
  return open_workspace(globals, WORKING_DIRECTORY)
end

---@param value any
---@return table
local function expect_table(value)
  return type(value) == "table" and value or error("expected a table, got " .. type(value), 0)
end

---@param value table
---@return table
function build.table(_, value)
  return expect_table(value)
end

---@param bytes string
---@return table
function build.packed(_, bytes)
  return expect_table(skynet.unpack(bytes))
end

---What a file returns. Blocks if that does.
---@param path string
---@return table
function build.file(path, ...)
  if type(path) ~= "string" then error("expected a path, got " .. type(path), 0) end
  local _ <close> = imitate_new_state()
  local chunk, problem = loadfile(path)
  return expect_table(run(chunk, problem, ...))
end

---What some source returns. Blocks if that does.
---@param name any
---@param source string
---@return table
function build.source(name, source, ...)
  if type(source) ~= "string" then error("expected source, got " .. type(source), 0) end
  local _ <close> = imitate_new_state()
  local chunk, problem = load(source, "=" .. tostring(name))
  return expect_table(run(chunk, problem, ...))
end

---Any of the forms that sharedata takes. Blocks if the source does.
---@param name any
---@param value table|string|nil
---@return table
function build.sharedata(name, value, ...)
  if value == nil then return {} end
  if type(value) ~= "string" then return expect_table(value) end
  local _ <close> = open_workspace(_ENV, "")
  local globals = setmetatable({}, { __index = _G })
  local chunk, problem
  if value:sub(1, 1) == "@" then
    chunk, problem = loadfile(value:sub(2), "bt", globals)
  else
    chunk, problem = load(value, "=" .. tostring(name), "bt", globals)
  end
  local returned = run(chunk, problem, ...)
  return type(returned) == "table" and returned or globals
end

return build
