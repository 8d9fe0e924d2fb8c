-- A collection. Every method but `find` and `aggregate` may block, and raises if the connection fails.
local bson = require "bson"
local codec = require "skyloom.private.mongo.codec"
local Cursor = require "skyloom.private.mongo.cursor"
local message = require "skyloom.private.mongo.message"
local writes = require "skyloom.private.mongo.writes"

---@alias mongo.Document table|bson.Document
---@alias mongo.Update { query: mongo.Document, update: mongo.Document, upsert: boolean?, multi: boolean? }

---@class mongo.Collection
---@field name string
---@field full_name string
---@field database mongo.Database
---@field connection mongo.Client
local Collection = {}

local metatable = {
  __index = function(self, key) return Collection[key] or self:getCollection(key) end,
  __tostring = function(self) return ("[mongo collection :\t%s]"):format(self.full_name) end,
}

---@param parent mongo.Database|mongo.Collection
---@param name string
---@return mongo.Collection
local function collection_of(parent, name)
  if type(name) ~= "string" then error("mongo: a collection's name is a string, not a " .. type(name), 0) end
  return setmetatable({
    name = name, full_name = parent.full_name .. "." .. name,
    database = parent.database, connection = parent.connection,
  }, metatable)
end

---As on Skynet, this is the database's collection `name`, whatever its `full_name` says.
---So `db.a.b` is `b`; use `db["a.b"]` for a name with a dot.
---@param name string
---@return mongo.Collection
function Collection:getCollection(name)
  return collection_of(self, name)
end

---Blocks.
---@param self mongo.Collection
---@param command skyloom.MongoCommand
---@return table reply
local function run(self, command)
  return self.connection.__router:route():run(self.database.name, command)
end

---- Writes. The `safe_` forms block until the reply, and give `ok, errmsg, reply`. ----

---@param document mongo.Document
---@return mongo.Document document it has an `_id`, unless it is encoded already
local function identified(document)
  if type(document) == "table" and document._id == nil then document._id = bson.objectid() end
  return document
end

---@param documents mongo.Document[]
---@return bson.Document[] documents the same list, with each entry encoded as Skynet leaves it
local function encoded_in_place(documents)
  for i = 1, #documents do
    local document = identified(documents[i])
    if type(document) == "table" then documents[i] = codec.encode(document) end
  end
  return documents
end

---@param query mongo.Document
---@param update mongo.Document
---@param upsert? boolean
---@param multi? boolean
---@return table
local function update_entry(query, update, upsert, multi)
  return { q = query, u = update, upsert = upsert, multi = multi }
end

---@param updates mongo.Update[]
---@return table[]
local function update_entries(updates)
  local entries = {}
  for i, each in ipairs(updates) do entries[i] = update_entry(each.query, each.update, each.upsert, each.multi) end
  return entries
end

---@param query mongo.Document
---@param single? boolean
---@return table
local function delete_entry(query, single)
  return { q = query, limit = single and 1 or 0 }
end

---@param document mongo.Document it gets an `_id` if it has none
function Collection:insert(document)
  writes.send(self, "insert", { identified(document or error("mongo: insert needs a document", 2)) })
end

---@param document mongo.Document it is left as it is
function Collection:safe_insert(document)
  return writes.run(self, "insert", { document })
end

---@param documents mongo.Document[] each gets an `_id` if it has none, and is replaced by its encoding
function Collection:batch_insert(documents)
  writes.send(self, "insert", encoded_in_place(documents))
end

---A batch of any length goes in pieces, stops at its first failure, and gives one reply.
---@param documents mongo.Document[] as for `batch_insert`
function Collection:safe_batch_insert(documents)
  return writes.run(self, "insert", encoded_in_place(documents))
end

---@param query mongo.Document
---@param update mongo.Document
---@param upsert? boolean
---@param multi? boolean
function Collection:update(query, update, upsert, multi)
  writes.send(self, "update", { update_entry(query, update, upsert, multi) })
end

---@param query mongo.Document
---@param update mongo.Document
---@param upsert? boolean
---@param multi? boolean
function Collection:safe_update(query, update, upsert, multi)
  return writes.run(self, "update", { update_entry(query, update, upsert, multi) })
end

---@param updates mongo.Update[]
function Collection:batch_update(updates)
  writes.send(self, "update", update_entries(updates))
end

---@param updates mongo.Update[]
function Collection:safe_batch_update(updates)
  return writes.run(self, "update", update_entries(updates))
end

---@param query mongo.Document
---@param single? boolean
function Collection:delete(query, single)
  writes.send(self, "delete", { delete_entry(query, single) })
end

---@param query mongo.Document
---@param single? boolean
function Collection:safe_delete(query, single)
  return writes.run(self, "delete", { delete_entry(query, single) })
end

---@param queries mongo.Document[]
---@param single? boolean
function Collection:safe_batch_delete(queries, single)
  local entries = {}
  for i, query in ipairs(queries) do entries[i] = delete_entry(query, single) end
  return writes.run(self, "delete", entries)
end

---@param entry mongo.Document of the command's `updates`
function Collection:raw_safe_update(entry)
  return writes.run(self, "update", { entry })
end

---@param entry mongo.Document of the command's `deletes`
function Collection:raw_safe_delete(entry)
  return writes.run(self, "delete", { entry })
end

Collection.raw_safe_insert = Collection.safe_insert
Collection.insert_many, Collection.safe_insert_many = Collection.batch_insert, Collection.safe_batch_insert

---Blocks.
---@param options table the command's fields: `query`, `update` or `remove`, and any others
---@return table reply
function Collection:findAndModify(options)
  if not (options.query and (options.update or options.remove)) then
    error("mongo: findAndModify needs a query, and update or remove", 2)
  end
  return run(self, message.extend_by_table(message.command("findAndModify", self.name), options))
end

---- Reads ----

---Blocks, and raises on a server's error.
---@param query? mongo.Document
---@param projection? mongo.Document
---@return table? document
function Collection:findOne(query, projection)
  local command = message.command("find", self.name, "filter", query, "projection", projection, "limit", 1)
  return message.checked(run(self, command)).cursor.firstBatch[1]
end

---@param query? mongo.Document
---@param projection? mongo.Document
---@return mongo.Cursor
function Collection:find(query, projection)
  return Cursor.new(self.connection.__router, self.database.name, self.name, { query = query, projection = projection })
end

---@param pipeline mongo.Document[]
---@param options? table<string, any> more fields of the command
---@return mongo.Cursor
function Collection:aggregate(pipeline, options)
  if type(pipeline) ~= "table" or #pipeline == 0 and next(pipeline) then
    error("mongo: a pipeline is a list of stages", 2)
  end
  return Cursor.new(self.connection.__router, self.database.name, self.name, { pipeline = pipeline, options = options })
end

---- Indexes. These block, and give the reply. ----

---@param keys (string|table<string, any>)[]
---@param options table its fields with names count
---@return table
local function describe_index(keys, options)
  local fields = message.in_order(keys)
  if #fields == 0 then error("mongo: an index needs keys, as in { { score = -1 }, 'name', unique = true }", 0) end
  local index = { name = table.concat(fields, "_") }
  for key, value in pairs(options) do
    if type(key) == "string" then index[key] = value end
  end
  index.key = codec.encode_order(table.unpack(fields))
  return index
end

---A key is "field" or `{ field = direction }`. The default name joins fields and directions with `_`.
---@param ... table each has its keys in order, and its options by name
---@return table reply
function Collection:createIndexes(...)
  local indexes = message.array {}
  for i, index in ipairs { ... } do indexes[i] = describe_index(index, index) end
  return run(self, message.command("createIndexes", self.name, "indexes", indexes))
end

---@param index table as for `createIndexes`; or one key, if there are `options`
---@param options? table
---@return table reply
function Collection:createIndex(index, options)
  if not options then return self:createIndexes(index) end
  return run(self, message.command("createIndexes", self.name, "indexes", { describe_index({ index }, options) }))
end

Collection.ensureIndex = Collection.createIndex

---@param name string "*" for all
---@return table reply
function Collection:dropIndex(name)
  return run(self, message.command("dropIndexes", self.name, "index", name))
end

---@return table reply
function Collection:drop()
  return run(self, message.command("drop", self.name))
end

return collection_of
