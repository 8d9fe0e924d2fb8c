-- `DATACENTER`, behind `skynet.datacenter`.
local skynet = require "skynet"

---@class skyloom.Watch those who wait at one path, and below it
---@field responders function[]
---@field below table<any, skyloom.Watch>

local tree = {}
---@type skyloom.Watch
local watches = { responders = {}, below = {} }

local commands = {}

---@param node any
---@param key any
---@return any
local function descend(node, key, ...)
  if key == nil then return node end
  if type(node) ~= "table" then return nil end
  return descend(node[key], ...)
end

---Answers those who wait at `watch` or below it for something that `value` has.
---@param watch skyloom.Watch
---@param value any
local function release(watch, value)
  for _, respond in ipairs(watch.responders) do respond(true, value) end
  watch.responders = {}
  for key, deeper in pairs(type(value) == "table" and watch.below or {}) do
    if value[key] ~= nil then release(deeper, value[key]) end
    if not next(deeper.below) and not deeper.responders[1] then watch.below[key] = nil end
  end
end

---Tells the waiters along a path that its end has been set, and forgets the watches that are left empty.
---@param watch skyloom.Watch
---@param path any[] keys, then the value
---@param depth integer
local function announce(watch, path, depth)
  local key = path[depth]
  local deeper = watch.below[key]
  if not deeper then return end
  if depth + 1 == #path then
    release(deeper, path[#path])
  else
    for _, respond in ipairs(deeper.responders) do respond(false, "what it waited for has become a branch") end
    deeper.responders = {}
    announce(deeper, path, depth + 1)
  end
  if not next(deeper.below) and not deeper.responders[1] then watch.below[key] = nil end
end

---@param ... any keys
function commands.QUERY(...)
  if ... == nil then return nil end
  return descend(tree, ...)
end

---@param ... any keys, then the value
---@return any previous
function commands.UPDATE(...)
  local path, node = table.pack(...), tree
  if path.n < 2 then error("datacenter.set needs a key and a value", 0) end
  for depth = 1, path.n - 1 do
    local key = path[depth]
    if key == nil or key ~= key then error(("key %d is %s"):format(depth, key and "NaN" or "nil"), 0) end
  end
  for depth = 1, path.n - 2 do
    local key = path[depth]
    if node[key] == nil then node[key] = {} end
    node = node[key]
    if type(node) ~= "table" then error(("key %d, %s, holds a value, not a branch"):format(depth, key), 0) end
  end
  local key, value = path[path.n - 1], path[path.n]
  local previous = node[key]
  node[key] = value
  if value ~= nil then announce(watches, path, 1) end
  return previous
end

---@param ... any keys
function commands.WAIT(...)
  if ... == nil then error("datacenter.wait needs a key", 0) end
  local value = descend(tree, ...)
  if value ~= nil then return value end
  local watch = watches
  for _, key in ipairs { ... } do
    watch.below[key] = watch.below[key] or { responders = {}, below = {} }
    watch = watch.below[key]
  end
  table.insert(watch.responders, skynet.response())
end

require("skyloom.private.commands").serve(commands)
