-- Commands and their bytes, and what replies say of failure. Nothing here blocks.
local codec = require "skyloom.private.mongo.codec"

---@class skyloom.MongoCommand keys and values by turns, since the first key names the command
---@field n integer
---@field [integer] any

---@class skyloom.MongoSequence a list of the command's that travels beside it, and so may be larger than a document
---@field name string
---@field [integer] string encoded documents

---A server allows a command 16 KiB more than the largest document.
local MAX_COMMAND_BYTES <const> = (16 << 20) + (16 << 10)

local message = { MAX_COMMAND_BYTES = MAX_COMMAND_BYTES }

---@param command skyloom.MongoCommand it is left as it is
---@param ... any keys and values; a pair whose value is nil is left out
---@return skyloom.MongoCommand
function message.extend(command, ...)
  local more, size = { ... }, command.n
  local longer = table.move(command, 1, size, 1, {})
  for i = 1, select("#", ...), 2 do
    if more[i + 1] ~= nil then longer[size + 1], longer[size + 2], size = more[i], more[i + 1], size + 2 end
  end
  longer.n = size
  return longer
end

local EMPTY <const> = { n = 0 }

---@param ... any as for `extend`
---@return skyloom.MongoCommand
function message.command(...)
  return message.extend(EMPTY, ...)
end

---@param command skyloom.MongoCommand
---@param fields table<string, any>
---@return skyloom.MongoCommand
function message.extend_by_table(command, fields)
  local longer = message.extend(command)
  for key, value in pairs(fields) do longer[longer.n + 1], longer[longer.n + 2], longer.n = key, value, longer.n + 2 end
  return longer
end

---One document of the fields of several, in their order. A string stands for `{ [string] = 1 }`.
---@param parts (string|table<string, any>)[]
---@return any[] keys_and_values
function message.in_order(parts)
  local list = {}
  for _, part in ipairs(parts) do
    local fields, keys = type(part) == "string" and { [part] = 1 } or part --[[@as table]], {}
    for key in pairs(fields) do
      keys[#keys + 1] = type(key) == "string" and key or error("mongo: a key is a name, or { name = direction }", 0)
    end
    -- A plain table has no order, and at least this one is the same on every run.
    if not getmetatable(fields) then table.sort(keys) end
    for _, key in ipairs(keys) do table.move({ key, fields[key] }, 1, 2, #list + 1, list) end
  end
  return list
end

local ARRAY <const> = { __len = rawlen }

---@generic T
---@param list T[]
---@return T[] list it is now encoded as an array even if it is empty
function message.array(list)
  return setmetatable(list, ARRAY)
end

---The sections of an `OP_MSG`.
---@param database string
---@param command skyloom.MongoCommand
---@param sequence? skyloom.MongoSequence
---@return string
function message.compose(database, command, sequence)
  local fields = message.extend(command, "$db", database)
  local body = tostring(codec.encode_order(table.unpack(fields, 1, fields.n)))
  if #body > MAX_COMMAND_BYTES then error(("mongo: the command %s is larger than 16 MiB"):format(command[1]), 0) end
  if not sequence then return "\0" .. body end
  local documents = table.concat(sequence)
  return "\0" .. body .. string.pack("<Bi4z", 1, 4 + #sequence.name + 1 + #documents, sequence.name) .. documents
end

---@param reply table
---@return string? errmsg of the command, or else of its first failed write, or else of its write concern
function message.failure(reply)
  local failed = reply.ok ~= 1 and reply or reply.writeErrors and reply.writeErrors[1] or reply.writeConcernError
  return failed and (failed.errmsg or "the server gave no reason")
end

---@param reply table
---@return table reply unless it is a failure, which is raised
function message.checked(reply)
  local failure = message.failure(reply)
  return failure and error("mongo: " .. failure, 0) or reply
end

return message
