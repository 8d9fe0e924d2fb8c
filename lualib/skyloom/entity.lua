-- Entities: players, guilds and rooms that are stored, and live on whichever node owns their shard.
local skynet = require "skynet"
local definitions = require "skyloom.private.entity.definitions"
local directory = require "skyloom.private.entity.directory"
local names = require "skyloom.private.entity.names"
local refs = require "skyloom.private.entity.refs"

local RANGE <const> = { after = { 0, 0, math.maxinteger }, limit = { 100, 1, 1000 } }

local entity = {}

---@class skyloom.EntityOptions
---@field state? table the durable fields, with their defaults
---@field soft? table the fields that are written behind, with their defaults
---@field idle_s? number its stay in memory without a message, its own timers and topics aside; 120 by default
---@field version? integer of the state; 1 by default
---@field migrate? fun(state: table, from_version: integer): table? changes the state, or gives another
---@field queue_limit? integer messages that may wait for one entity; 1,024 by default

---Declares a kind of entity. Its module adds the methods, and returns it.
---
---A change of `state` by a query or an event is undone and reported. A value that cannot be stored fails the command,
---with its path. The hooks are `on_activate`, `on_deactivate`, `on_connect(resumed)` and `on_disconnect`. They are
---atomic and may change `state`, and none runs when a node crashes or loses its store. If `on_activate` raises, the
---messages that wait fail.
---@param kind string
---@param options? skyloom.EntityOptions
---@return skyloom.EntityKind
function entity.define(kind, options)
  return definitions.new(kind, options or {})
end

---An entity answers its last 1,024 ops from memory; past that number, each new op costs one look-up in the store. A
---command that raised has not run, so its op stays free.
---@class skyloom.RefOptions
---@field op? string|integer makes a command run once, however often it is sent
---@field timeout_ms? number 10,000 by default

---An object whose methods are the entity's. They block: an event until it is queued, the others until they reply.
---@param kind string
---@param id skyloom.EntityId
---@param options? skyloom.RefOptions
---@return table
function entity.ref(kind, id, options)
  return refs.new(kind, id, options)
end

---@class skyloom.Operation
---@field number integer counts from 1 for each entity
---@field op string
---@field time number Unix time
---@field command string
---@field arguments table as `table.pack` gives
---@field results table

---The commands that an entity has run under an `op`, oldest first. Blocks.
---@param kind string
---@param id skyloom.EntityId
---@param range? { after: integer?, limit: integer? } those whose number is past `after`; 100, or up to 1,000
---@return skyloom.Operation[]
function entity.operations(kind, id, range)
  directory.methods(kind)
  local read = require("skyloom.private.options").read("entity.operations", range or {}, {}, RANGE)
  local operations = {}
  for index, row in ipairs(directory.ask("operations", names.key(kind, id), read.after, read.limit)) do
    local number, op, time_ms, command, arguments, results = table.unpack(row)
    operations[index] = {
      number = number, op = op, time = time_ms / 1000, command = command,
      arguments = table.pack(skynet.unpack(arguments)), results = table.pack(skynet.unpack(results)),
    }
  end
  return operations
end

---@class skyloom.EntityStatus
---@field ready boolean whether the node should be given clients
---@field reason string? why not
---@field shards integer how many of the 256 it serves
---@field nodes integer in the cluster
---@field resident integer entities in its memory

---This node's. Blocks.
---@return skyloom.EntityStatus
function entity.status()
  return directory.ask "status"
end

return entity
