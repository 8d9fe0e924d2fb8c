-- Lists of writes of any length: each is cut into batches that a server takes, and their replies are made one.
local bson = require "bson"
local codec = require "skyloom.private.mongo.codec"
local message = require "skyloom.private.mongo.message"

local MAX_DOCUMENT_BYTES <const> = 16 << 20
local MAX_BATCH_WRITES <const> = 100000
---This leaves room for the largest command in a message of 48,000,000 bytes.
local MAX_BATCH_BYTES <const> = 31000000
local LIST_NAMES <const> = { insert = "documents", update = "updates", delete = "deletes", bulkWrite = "ops" }
local COUNTS <const> = {
  n = true, nModified = true, nErrors = true, nInserted = true, nMatched = true, nUpserted = true, nDeleted = true,
}
---Each item of these has the `index` of its write.
local INDEXED_LISTS <const> = { writeErrors = true, upserted = true }

local writes = { UNACKNOWLEDGED = { w = 0 } }

---Encodes all before any is sent, so that a bad value writes nothing.
---@param kind string the command
---@param entries mongo.Document[]
---@return skyloom.MongoSequence[]? batches at least one
---@return string? problem
local function cut(kind, entries)
  local name, limit = LIST_NAMES[kind], kind == "insert" and MAX_DOCUMENT_BYTES or message.MAX_COMMAND_BYTES
  local batch, size = { name = name }, 0
  local batches = { batch }
  for position = 1, #entries do
    local entry = entries[position]
    local bytes = tostring(type(entry) == "userdata" and entry or codec.encode(entry))
    if #bytes > limit then return nil, ("document %d of the %s is larger than 16 MiB"):format(position, kind) end
    if #batch == MAX_BATCH_WRITES or size + #bytes > MAX_BATCH_BYTES then
      batch, size = { name = name }, 0
      batches[#batches + 1] = batch
    end
    batch[#batch + 1], size = bytes, size + #bytes
  end
  return batches
end

---@param total table? the replies so far
---@param reply table
---@param offset integer the number of writes in earlier batches
---@return table total
local function merge(total, reply, offset)
  if not total then return reply end
  for key, value in pairs(reply) do
    if INDEXED_LISTS[key] then
      local list = total[key] or {}
      for _, item in ipairs(value) do list[#list + 1], item.index = item, item.index + offset end
      total[key] = list
    else
      total[key] = COUNTS[key] and total[key] + value or value
    end
  end
  return total
end

---@param problem string?
---@return false ok
---@return string? errmsg
---@return table reply
local function refuse(problem)
  return false, problem, { ok = 0.0, errmsg = problem }
end

---Writes in order, and stops at the first failure. Blocks.
---@param collection mongo.Collection
---@param kind "insert"|"update"|"delete"
---@param entries mongo.Document[]
---@return boolean ok
---@return string? errmsg
---@return table reply
function writes.run(collection, kind, entries)
  local batches, problem = cut(kind, entries)
  if not batches then return refuse(problem) end
  local route, command = collection.connection.__router:route(), message.command(kind, collection.name)
  local total, offset = nil, 0
  for _, batch in ipairs(batches) do
    total, offset = merge(total, route:run(collection.database.name, command, batch), offset), offset + #batch
    problem = message.failure(total)
    if problem then break end
  end
  return not problem, problem, assert(total)
end

---The same without a result. Blocks only to connect, between batches, or in a transaction.
---@param collection mongo.Collection
---@param kind "insert"|"update"|"delete"
---@param entries mongo.Document[]
function writes.send(collection, kind, entries)
  local batches, problem = cut(kind, entries)
  if not batches then error("mongo: " .. problem, 0) end
  if #entries == 0 then return end
  local route, is_transaction = collection.connection.__router:route()
  local database, command = collection.database.name, message.command(kind, collection.name)
  for i = 1, #batches - 1 do
    -- Only a reply tells whether the next batch may follow.
    local reply = route:run(database, command, batches[i])
    if is_transaction then message.checked(reply) end
    if message.failure(reply) then return end
  end
  local concern = not is_transaction and writes.UNACKNOWLEDGED or nil
  route:send(database, message.extend(command, "writeConcern", concern), batches[#batches])
end

---- The command `bulkWrite` ----

---@class mongo.Operation
---@field op "insert"|"update"|"delete"
---@field collection string "db.collection"
---@field insert mongo.Document?
---@field filter mongo.Document?
---@field update mongo.Document?
---@field multi boolean?
---@field upsert boolean?
---@field hint any
---@field constants mongo.Document?
---@field collation mongo.Document?

---@param operation mongo.Operation
---@param position integer
---@param namespace integer
---@return bson.Document
local function encode_operation(operation, position, namespace)
  local function needed(field)
    return operation[field] or error(("mongo: operation %d of the bulkWrite has no %s"):format(position, field), 0)
  end
  local kind = operation.op
  if kind == "insert" then return codec.encode_order(kind, namespace, "document", needed "insert") end
  if kind ~= "update" and kind ~= "delete" then
    error(('mongo: the op of operation %d is not "insert", "update" or "delete"'):format(position), 0)
  end
  local fields = message.command(kind, namespace, "filter", needed "filter", "multi", operation.multi,
    "hint", operation.hint, "collation", operation.collation)
  if kind == "update" then
    fields = message.extend(fields, "updateMods", needed "update", "upsert", operation.upsert,
      "constants", operation.constants)
  end
  return codec.encode_order(table.unpack(fields, 1, fields.n))
end

---@param operations mongo.Operation[]
---@return bson.Document[] entries
---@return { ns: string }[] namespaces
local function encode_operations(operations)
  local entries, namespaces, numbers = {}, message.array {}, {}
  for position, operation in ipairs(operations) do
    local name = operation.collection or error(("mongo: operation %d has no collection"):format(position), 0)
    if not numbers[name] then numbers[name], namespaces[#namespaces + 1] = #namespaces, { ns = name } end
    entries[position] = encode_operation(operation, position, numbers[name])
  end
  return entries, namespaces
end

---Adds a batch's results to `results`. Blocks if they did not fit in its reply.
---@param route skyloom.MongoRoute
---@param cursor table
---@param offset integer
---@param results table[]
local function gather(route, cursor, offset, results)
  while true do
    for _, result in ipairs(cursor.firstBatch or cursor.nextBatch) do
      results[#results + 1], result.idx = result, result.idx + offset
    end
    if cursor.id == 0 then return end
    local more = message.command("getMore", bson.int64(cursor.id), "collection", "$cmd.bulkWrite")
    cursor = message.checked(route:run("admin", more)).cursor
  end
end

---Blocks.
---@param route skyloom.MongoRoute
---@param operations mongo.Operation[]
---@param options table<string, any> of the command
---@return boolean ok whether the server took the command, though operations may have failed
---@return string? errmsg
---@return table reply
---@return integer[]? failed positions in `operations`
function writes.run_bulk(route, operations, options)
  local entries, namespaces = encode_operations(operations)
  local batches, problem = cut("bulkWrite", entries)
  if not batches then return refuse(problem) end
  local command = message.extend_by_table(message.command("bulkWrite", 1, "nsInfo", namespaces), options)
  local total, offset, results = nil, 0, {}
  for _, batch in ipairs(batches) do
    local reply = route:run("admin", command, batch)
    if reply.ok == 1 then gather(route, reply.cursor, offset, results) end
    total, offset = merge(total, reply, offset), offset + #batch
    if reply.ok ~= 1 or reply.nErrors > 0 and options.ordered ~= false then break end
  end
  assert(total)
  if total.cursor then total.cursor.id, total.cursor.firstBatch = 0, results end

  local failed, reasons = {}, {}
  for _, result in ipairs(results) do
    if result.ok ~= 1 then failed[#failed + 1], reasons[#reasons + 1] = result.idx + 1, (result.errmsg or "") .. ";" end
  end
  problem = message.failure(total)
  return not problem, problem or failed[1] and table.concat(reasons), total, failed[1] and failed
end

return writes
