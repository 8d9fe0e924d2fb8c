-- The results of a `find` or an `aggregate`, fetched a batch at a time.
local bson = require "bson"
local codec = require "skyloom.private.mongo.codec"
local message = require "skyloom.private.mongo.message"

---@class mongo.Cursor
---@field private router skyloom.MongoRouter
---@field private database string
---@field private collection string
---@field private query mongo.Document? of a `find`
---@field private projection mongo.Document?
---@field private pipeline mongo.Document[]? of an `aggregate`
---@field private options table<string, any> of an `aggregate`
---@field private settings { sort: any, skip: integer?, limit: integer?, hint: any, time: integer?, batch: integer? }
---@field private route skyloom.MongoRoute? set once it has been sent
---@field private id integer 0 unless the server has more
---@field private batch table[]
---@field private position integer of the last document that was taken
---@field private is_fetching boolean or a request for more has failed
---@field private is_closed boolean
local Cursor = {}
Cursor.__index = Cursor

---@param router skyloom.MongoRouter
---@param database string
---@param collection string
---@param request { query: mongo.Document?, projection: mongo.Document?, pipeline: table?, options: table? }
---@return mongo.Cursor
function Cursor.new(router, database, collection, request)
  return setmetatable({
    router = router, database = database, collection = collection, query = request.query,
    projection = request.projection, pipeline = request.pipeline, options = request.options or {},
    settings = {}, id = 0, batch = {}, position = 0, is_fetching = false, is_closed = false,
  }, Cursor)
end

---- Settings, which count until the first `hasNext` ----

---@param ... mongo.Document `{ field = direction }`, the weightiest first
---@return mongo.Cursor self
function Cursor:sort(...)
  local is_encoded = select("#", ...) == 1 and type((...)) == "userdata"
  local order = is_encoded and ... or codec.encode_order(table.unpack(message.in_order { ... }))
  -- A pipeline refuses an empty order.
  self.settings.sort = next(order:decode()) and order or nil
  return self
end

---@param count integer
---@return mongo.Cursor self
function Cursor:skip(count)
  self.settings.skip = count ~= 0 and count or nil
  return self
end

---@param count integer 0 for no limit
---@return mongo.Cursor self
function Cursor:limit(count)
  self.settings.limit = count ~= 0 and count or nil
  return self
end

---@param index string|mongo.Document its name or its keys
---@return mongo.Cursor self
function Cursor:hint(index)
  self.settings.hint = index
  return self
end

---@param milliseconds integer of the server's time
---@return mongo.Cursor self
function Cursor:maxTimeMS(milliseconds)
  self.settings.time = milliseconds
  return self
end

---@param count integer
---@return mongo.Cursor self
function Cursor:batchSize(count)
  self.settings.batch = count
  return self
end

---- Commands ----

---@private
---@param stages table after the cursor's own: `sort`, `skip`, `limit` and `count`, each if it is there
---@return skyloom.MongoCommand
function Cursor:aggregation(stages)
  local own, settings = self.pipeline or { { ["$match"] = self.query or {} } }, self.settings
  local pipeline = message.array(table.move(own, 1, #own, 1, {}))
  for _, stage in ipairs { "sort", "skip", "limit", "count" } do
    if stages[stage] then pipeline[#pipeline + 1] = { ["$" .. stage] = stages[stage] } end
  end
  local options = { cursor = { batchSize = settings.batch }, hint = settings.hint, maxTimeMS = settings.time }
  for key, value in pairs(self.options) do options[key] = value end
  if stages.count then options.cursor = {} end
  return message.extend_by_table(message.command("aggregate", self.collection, "pipeline", pipeline), options)
end

---@private
---@return skyloom.MongoCommand
function Cursor:next_command()
  local settings = self.settings
  if self.route then
    local size = settings.batch ~= 0 and settings.batch or nil
    return message.command("getMore", bson.int64(self.id), "collection", self.collection, "batchSize", size)
  end
  if self.pipeline then return self:aggregation(settings) end
  return message.command("find", self.collection, "filter", self.query, "projection", self.projection,
    "sort", settings.sort, "skip", settings.skip, "limit", settings.limit, "hint", settings.hint,
    "maxTimeMS", settings.time, "batchSize", settings.batch)
end

---Blocks.
---@private
function Cursor:fetch()
  if self.is_fetching then error("mongo: the cursor has failed, or another coroutine is reading it", 0) end
  local route, command = self.route or self.router:route(), self:next_command()
  self.is_fetching = true
  local ok, reply = pcall(route.run, route, self.database, command)
  -- The first request may be tried again, but a later one that failed may have used up a batch.
  self.is_fetching = self.route ~= nil
  local found = message.checked(ok and reply or error(reply, 0)).cursor
  if not found then error("mongo: the reply has no cursor; runCommand can explain a pipeline", 0) end
  self.route, self.is_fetching = route, false
  self.id, self.batch, self.position = found.id, found.firstBatch or found.nextBatch, 0
  if self.is_closed then self:close() end
end

---Blocks if it needs another batch. Raises on a server's error.
---@return boolean
function Cursor:hasNext()
  while self.batch[self.position + 1] == nil do
    if self.is_closed or self.route and self.id == 0 then return false end
    self:fetch()
  end
  return true
end

---It needs a `hasNext` first.
---@return table document
function Cursor:next()
  local document = self.batch[self.position + 1] or error("mongo: next needs a hasNext that was true", 2)
  self.position = self.position + 1
  return document
end

---Counts on the server. Blocks, and raises on its error.
---@param with_limit_and_skip? boolean
---@return integer
function Cursor:count(with_limit_and_skip)
  local route, is_transaction = self.router:route()
  local settings, window = self.settings, with_limit_and_skip and self.settings or {}
  -- A transaction may not use the command `count`.
  if self.pipeline or is_transaction then
    local command = self:aggregation { skip = window.skip, limit = window.limit, count = "n" }
    local total = message.checked(route:run(self.database, command)).cursor.firstBatch[1]
    return total and total.n or 0
  end
  return message.checked(route:run(self.database, message.command("count", self.collection, "query", self.query,
    "skip", window.skip, "limit", window.limit, "hint", settings.hint, "maxTimeMS", settings.time))).n
end

---Frees what is left on the server. Blocks only to connect, or in a transaction.
function Cursor:close()
  local id, route = self.id, self.route
  self.id, self.batch, self.is_closed = 0, {}, true
  if id == 0 or not route then return end
  local command = message.command("killCursors", self.collection, "cursors", { bson.int64(id) })
  -- If this fails, the cursor has gone with its transaction or its server, or will time out.
  pcall(route.send, route, self.database, command)
end

return Cursor
