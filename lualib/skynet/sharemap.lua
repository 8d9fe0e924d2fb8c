-- A record of an sproto type that one service writes and others read, over `skynet.stm`. Nothing here blocks.
local loader = require "sprotoloader"
local stm = require "skynet.stm"

---@type sproto?
local schema

---Loaded once, so that the game may put slot 0 to another use afterwards.
---@return sproto
local function get_schema()
  schema = schema or loader.load(0)
  return schema
end

---Makes `methods` stand for `record`.
---@param record table
---@param methods table
---@param on_write table|function
---@return any
local function present(record, methods, on_write)
  methods.__data = record
  local function walk() return pairs(record) end
  return setmetatable(methods, { __index = record, __newindex = on_write, __pairs = walk })
end

local sharemap = {}

---Compiles the node's schema for all sharemaps, into slot 0 of `sprotoloader`.
---@param path string
function sharemap.register(path)
  loader.register(path, 0)
end

---@class skynet.SharemapWriter its other fields are the record's
---@field __data table the record, under Skynet's name
---@field commit fun(self: skynet.SharemapWriter) publishes the record as it is now
---@field copy fun(self: skynet.SharemapWriter): lightuserdata for one `sharemap.reader`, in any service
---@field [string] any

---A field that is named like a method is reached through `__data`. A commit that raises changes nothing.
---@param name string a type of the schema
---@param record? table is used, not copied
---@return skynet.SharemapWriter
function sharemap.writer(name, record)
  record = record or {}
  local types = get_schema()
  local write = stm.new(types:encode(name, record))
  return present(record, {
    commit = function() write(types:encode(name, record)) end,
    copy = function() return stm.copy(write) end,
  }, record)
end

---@class skynet.SharemapReader its other fields are the record's, as of the last `update`
---@field __data table the record, under Skynet's name
---@field update fun(self: skynet.SharemapReader): boolean takes the latest commit, and tells whether there was one
---@field [string] any

---@param _ table
---@param key any
local function refuse_write(_, key)
  error(("cannot set %s: a sharemap reader is read-only"):format(key), 2)
end

---@param name string the writer's type
---@param copy lightuserdata from the writer's `copy`
---@return skynet.SharemapReader
function sharemap.reader(name, copy)
  local types = get_schema()
  if not types:exist_type(name) then error(("the schema has no type %s"):format(name), 2) end
  local read, record = stm.newcopy(copy), {}
  local function take(bytes, size)
    for key in pairs(record) do record[key] = nil end
    types:decode(name, bytes, size, record)
  end
  read(take)
  return present(record, { update = function() return read(take) end }, refuse_write)
end

return sharemap
