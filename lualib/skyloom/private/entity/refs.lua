-- What `entity.ref` gives. Its own fields begin with a zero byte, to keep them apart from the methods.
local skynet = require "skynet"
local codec = require "skyloom.private.entity.codec"
local directory = require "skyloom.private.entity.directory"
local host = require "skyloom.private.host"
local names = require "skyloom.private.entity.names"

local MAX_OP_BYTES <const> = 128
local MAX_CHAIN <const> = 32
local A_DAY_MS <const> = 86400000

local refs = {}

---In a host, the turn that each coroutine is running.
---@type table<thread, skyloom.Turn>
refs.turns = {}

---@param turn skyloom.Turn
---@param key string the callee
---@return string[]? chain
---@return string? problem
local function extend_chain(turn, key)
  local chain = { table.unpack(turn.request.chain or {}) }
  chain[#chain + 1] = turn.resident.key
  for index, waiting in ipairs(chain) do
    if waiting == key then
      return nil, ("call cycle: %s -> %s"):format(names.chain { table.unpack(chain, index) }, names.label(key))
    end
  end
  if #chain <= MAX_CHAIN then return chain end
  return nil, ("calls between entities are nested over %d deep: %s"):format(MAX_CHAIN, names.chain(chain))
end

---Blocks.
---@param ref table
---@param method string
---@param sort skyloom.MethodSort
---@return boolean ok
---@return string payload
local function ask(ref, method, sort, ...)
  local key, op, ticks = ref["\0key"], sort ~= "event" and ref["\0op"], ref["\0ticks"]
  local arguments, problem = codec.encode("arguments", codec.MAX_MESSAGE_BYTES, ...)
  if not arguments then return false, problem --[[@as string]] end
  local options = (op or ticks) and { op = op or nil, ticks = ticks or nil } or nil
  local turn = refs.turns[host.running_task()]
  if not turn then return directory.call(ref["\0host"], key, method, arguments, options) end

  -- The callee must not act on what the caller might yet lose.
  if not turn.await_commits(turn.resident) then return false, "the calling entity has been put away" end
  if sort ~= "event" then
    options = options or {}
    options.chain, problem = extend_chain(turn, key)
    if problem then return false, problem end
    turn.awaited = key
  end
  local ok, payload = directory.call(ref["\0host"], key, method, arguments, options)
  turn.awaited = nil
  return ok, payload
end

---The metatable of each kind's refs.
---@type table<string, table>
local classes = {}

---@param kind string
---@return table
local function new_class(kind)
  local class, methods = {}, {}
  local function add(method, sort)
    methods[method] = function(ref, ...)
      if getmetatable(ref) ~= class then error(("call it with a colon: ref:%s(...)"):format(method), 2) end
      local ok, payload = ask(ref, method, sort, ...)
      if not ok then error(("%s: %s: %s"):format(names.label(ref["\0key"]), method, payload), 0) end
      return skynet.unpack(payload)
    end
  end
  for method, sort in pairs(directory.methods(kind)) do add(method, sort) end
  class.__index = setmetatable(methods, {
    __index = function(_, method)
      add(method, directory.sort(kind, method) or error(("a %s has no method %s"):format(kind, method), 2))
      return methods[method]
    end,
  })
  function class.__tostring(ref) return names.label(ref["\0key"]) end
  classes[kind] = class
  return class
end

---@param options skyloom.RefOptions
---@return string|false op
---@return integer|false ticks
local function read_options(options)
  if type(options) ~= "table" then error("a ref's options must be a table", 3) end
  for name in pairs(options) do
    if name ~= "op" and name ~= "timeout_ms" then error(("a ref has no option %s"):format(name), 3) end
  end
  local op, ms = math.type(options.op) == "integer" and tostring(options.op) or options.op, options.timeout_ms
  if op ~= nil and (type(op) ~= "string" or #op < 1 or #op > MAX_OP_BYTES) then
    error(("op must be an integer, or a string of 1 to %d bytes"):format(MAX_OP_BYTES), 3)
  end
  if ms ~= nil and not (type(ms) == "number" and ms > 0 and ms <= A_DAY_MS) then
    error(("timeout_ms must be above 0, and at most %d"):format(A_DAY_MS), 3)
  end
  return op or false --[[@as string|false]], ms and math.ceil(ms / 10) or false
end

---@param kind string
---@param id skyloom.EntityId
---@param options? skyloom.RefOptions
---@return table
function refs.new(kind, id, options)
  local class = classes[kind] or new_class(kind)
  local key = names.key(kind, id)
  local ref = { ["\0key"] = key, ["\0host"] = directory.host(key), ["\0op"] = false, ["\0ticks"] = false }
  if options ~= nil then ref["\0op"], ref["\0ticks"] = read_options(options) end
  return setmetatable(ref, class)
end

return refs
