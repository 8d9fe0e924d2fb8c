-- A MongoDB client, which the coroutines of a service may share.
local bson = require "bson"
local Login = require "skyloom.private.mongo.login"
local Router = require "skyloom.private.mongo.router"
local collection_of = require "skyloom.private.mongo.collection"
local message = require "skyloom.private.mongo.message"
local writes = require "skyloom.private.mongo.writes"

local DEFAULT_PORT <const> = 27017
local DEFAULT_CONNECT_TICKS <const> = 1000
---The commands that `send_command` asks not to be acknowledged. Most others refuse a write concern.
local WRITES <const> = { insert = true, update = true, delete = true, findAndModify = true }

local mongo = { null = bson.null, minkey = bson.minkey, maxkey = bson.maxkey, type = bson.type }

---- Databases ----

---Any other field is the collection of that name.
---@class mongo.Database
---@field name string
---@field full_name string
---@field database mongo.Database itself
---@field connection mongo.Client
---@field run_transaction? fun(self: mongo.Database, body: fun(): any): any see `mongo.enable`
---@field [string] mongo.Collection
local Database = {}

local database_metatable = {
  __index = function(self, key)
    if Database[key] then return Database[key] end
    self[key] = collection_of(self, key)
    return self[key]
  end,
  __tostring = function(self) return ("[mongo db :\t%s]"):format(self.name) end,
}

---@param name string any name, even that of a method
---@return mongo.Collection
function Database:getCollection(name)
  return collection_of(self, name)
end

---@param name string
---@param value any
---@return skyloom.MongoCommand
local function command_of(name, value, ...)
  if type(name) ~= "string" then error("mongo: a command is its name and its value, and then keys and values", 0) end
  return table.pack(name, value or 1, ...) --[[@as skyloom.MongoCommand]]
end

---Blocks. A failure shows in the reply's `ok`.
---@param name string
---@param value? any by default 1
---@param ... any keys and their values
---@return table reply
function Database:runCommand(name, value, ...)
  return self.connection.__router:route():run(self.name, command_of(name, value, ...))
end

---As `runCommand`, but asks for no reply. Blocks only to connect, or in a transaction.
---@param name string
---@param value? any
---@param ... any
---@return { ok: 1 }
function Database:send_command(name, value, ...)
  local route, is_transaction = self.connection.__router:route()
  local command, concern = command_of(name, value, ...), WRITES[name] and not is_transaction and writes.UNACKNOWLEDGED
  for i = 3, command.n, 2 do concern = command[i] ~= "writeConcern" and concern end
  route:send(self.name, message.extend(command, "writeConcern", concern or nil))
  return { ok = 1 }
end

---Logs the client in as a user of this database, now and after each reconnect. Blocks.
---@param user string
---@param password string
---@return boolean ok
---@return string? errmsg
function Database:auth(user, password)
  local client = self.connection
  local refusal = client.__router:log_in(Login.new(self.name, user, password, client.__authmod))
  return not refusal, refusal
end

---Turns a feature on for this service. "transaction" adds `db:run_transaction(f)`, which blocks. It commits what `f`
---does with the client in this coroutine, or aborts if `f` raises, and gives the error or else the result of `f`.
---Forked coroutines are outside a transaction, transactions do not nest, and a cursor ends with its own. A lost
---connection fails it even if `f` catches the error. Each has a connection of its own, since on a shared one an outside
---write that waits for its document would hold up the commit.
---@param feature "transaction"
function mongo.enable(feature)
  if feature ~= "transaction" then error(('mongo: there is no feature "%s"'):format(feature), 2) end
  Database.run_transaction = function(self, body) return self.connection.__router:run_transaction(body) end
end

---- Clients ----

---Any other field is the database of that name.
---@class mongo.Client
---@field host string
---@field port integer
---@field __router skyloom.MongoRouter
---@field __authmod string|false
---@field [string] mongo.Database
local Client = {}

local client_metatable = {
  __index = function(self, key) return Client[key] or self:getDB(key) end,
  __tostring = function(self) return ("[mongo client :\t%s:%s]"):format(self.host, self.port) end,
}

---@param name string any name, even that of a method
---@return mongo.Database
function Client:getDB(name)
  if type(name) ~= "string" then error("mongo: a database's name is a string, not a " .. type(name), 0) end
  local database = { name = name, full_name = name, connection = self }
  database.database = database
  return setmetatable(database, database_metatable)
end

---That of the database `admin`. Blocks.
---@param ... any
---@return table reply
function Client:runCommand(...)
  return self:getDB "admin":runCommand(...)
end

---That of the database `admin`. Blocks only to connect, or in a transaction.
---@param ... any
---@return { ok: 1 }
function Client:send_command(...)
  return self:getDB "admin":send_command(...)
end

---Writes to several collections. It needs MongoDB 8. Blocks.
---@param operations mongo.Operation[]
---@param comment? any for the server's log
---@param ordered? boolean false goes on after a failure
---@param bypass_validation? boolean
---@param errors_only? boolean true leaves the successes out of the reply
---@return boolean ok whether the server took the command, though operations may have failed
---@return string? errmsg
---@return table reply
---@return integer[]? failed positions in `operations`
function Client:bulkWrite(operations, comment, ordered, bypass_validation, errors_only)
  return writes.run_bulk(self.__router:route(), operations, {
    comment = comment, ordered = ordered, bypassDocumentValidation = bypass_validation, errorsOnly = errors_only,
  })
end

---Blocks. New connections are not logged in either.
---@return boolean ok
function Client:logout()
  return self.__router:log_out()
end

---Fails the requests and the transactions under way, and all later ones.
function Client:disconnect()
  self.__router:close()
end

---@class mongo.Options
---@field host string?
---@field port integer|string|nil by default 27017
---@field rs mongo.Options[]? members of a replica set; the first may hold the other options
---@field username string?
---@field password string?
---@field authdb string? by default "admin"
---@field authmod "scram_sha1"|"scram_sha256"|nil by default the first
---@field connect_timeout number? ticks for each host's connect, and for each reply of the login; by default 1000
---@field overload fun(is_backed_up: boolean)?

---@param member mongo.Options
---@return skyloom.MongoHost
local function host_of(member)
  local host, port = member.host, math.tointeger(tonumber(member.port or DEFAULT_PORT))
  if type(host) ~= "string" then error("mongo: a client needs a host, or an rs with one for each member", 0) end
  if not port or port < 1 or port > 65535 then error(("mongo: %s is not a port"):format(member.port), 0) end
  return { host = host, port = port }
end

---Connects to the primary and logs in. Blocks, and raises on a failure.
---@param options mongo.Options
---@return mongo.Client
function mongo.client(options)
  local members, seeds = options.rs and options.rs[1] and options.rs or { options }, {}
  for i, member in ipairs(members) do seeds[i] = host_of(member) end
  local function option(key) return members[1][key] or options[key] end
  local user, password, authmod = option "username", option "password", option "authmod"
  local router = Router.new {
    seeds = seeds, members = {}, primary = seeds[1], demotions = 0, overload = option "overload",
    connect_timeout = option "connect_timeout" or DEFAULT_CONNECT_TICKS,
    login = user and password and Login.new(option "authdb" or "admin", user, password, authmod),
  }
  local client = { host = seeds[1].host, port = seeds[1].port, __router = router, __authmod = authmod or false }
  return setmetatable(client, client_metatable)
end

return mongo
