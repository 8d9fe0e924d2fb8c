-- The kinds of entity that a game declares, checked and made ready for use.
local skynet = require "skynet"
local codec = require "skyloom.private.entity.codec"
local sum = require("md5.core").sum

---@alias skyloom.MethodSort "command"|"query"|"event"|"system"

---Handlers by name. An editor gives a method's `self` the type of the table that it is defined in, hence the parent.
---@class skyloom.EntityHandlers: skyloom.Entity

---What `entity.define` gives. Any other function that is added to it is a method of `self`.
---@class skyloom.EntityKind: skyloom.Entity
---@field command skyloom.EntityHandlers atomic, and answered after the commit
---@field query skyloom.EntityHandlers only reads
---@field event skyloom.EntityHandlers may change `soft`, and gives no reply
---@field system skyloom.EntityHandlers a command that overtakes the queue
---@field on_activate? fun(self: skyloom.Entity)
---@field on_deactivate? fun(self: skyloom.Entity)
---@field on_connect? fun(self: skyloom.Entity, resumed: boolean)
---@field on_disconnect? fun(self: skyloom.Entity)

---@class skyloom.Definition
---@field kind string
---@field module string? its name for `require`
---@field class skyloom.EntityKind
---@field sorts table<string, skyloom.MethodSort> by method
---@field state string the defaults, packed
---@field soft string?
---@field shape string a digest of `fields`, which is stored with each entity
---@field fields { state: skyloom.Shape, soft: skyloom.Shape }
---@field version integer
---@field migrate function?
---@field idle_ticks integer
---@field queue_limit integer

local SORTS <const> = { "command", "query", "event", "system" }
local OPTION_TYPES <const> = {
  state = "table", soft = "table", idle_s = "number", version = "number", migrate = "function", queue_limit = "number",
}
local MAX_NAME_BYTES <const> = 48

local definitions = {}

---@type table<string, skyloom.Definition> those that `load` has found
definitions.by_kind = {}

---@type table<skyloom.EntityKind, skyloom.Definition>
local declared = setmetatable({}, { __mode = "k" })

---@param name any
---@return boolean
local function is_name(name)
  return type(name) == "string" and #name <= MAX_NAME_BYTES and name:match "^[%a_][%w_]*$" ~= nil
end

---@param kind string
---@param options skyloom.EntityOptions
---@return skyloom.EntityKind
function definitions.new(kind, options)
  local function expect(ok, problem, ...)
    return ok or error(("entity %s: " .. problem):format(kind, ...), 3)
  end
  local function packed(name)
    local bytes, problem = codec.encode(name, codec.MAX_STATE_BYTES, options[name] or {})
    return expect(bytes, "%s", problem)
  end
  expect(is_name(kind), "a kind is a name of up to %d letters, digits and underscores", MAX_NAME_BYTES)
  expect(type(options) == "table", "its options must be a table")
  for name, value in pairs(options) do
    expect(OPTION_TYPES[name], "there is no option %s", name)
    expect(type(value) == OPTION_TYPES[name], "%s must be a %s, not a %s", name, OPTION_TYPES[name], type(value))
  end
  local version, limit = math.tointeger(options.version or 1), math.tointeger(options.queue_limit or 1024)
  local idle_s = options.idle_s or 120
  expect(version and version >= 0 and version < 1 << 31, "version must be a whole number from 0")
  expect(limit and limit >= 1 and limit <= 1 << 20, "queue_limit must be a whole number from 1 to 1048576")
  expect(idle_s > 0, "idle_s must be above 0")

  local state, soft = packed "state", options.soft and packed "soft"
  local fields = { state = codec.shape(options.state or {}), soft = codec.shape(options.soft or {}) }
  local class = { command = {}, query = {}, event = {}, system = {} }
  declared[class] = {
    kind = kind, class = class, sorts = {}, state = state, soft = soft,
    fields = fields, shape = sum(codec.shape_text(fields)):sub(1, 8),
    version = version --[[@as integer]], migrate = options.migrate, queue_limit = limit --[[@as integer]],
    idle_ticks = math.ceil(math.min(idle_s, 1 << 40) * 100),
  }
  return class
end

---@param definition skyloom.Definition
local function list_methods(definition)
  for _, sort in ipairs(SORTS) do
    for name, handler in pairs(definition.class[sort]) do
      local problem = not is_name(name) and "is not a plain name" or type(handler) ~= "function" and "is not a function"
        or definition.sorts[name] and "is in " .. definition.sorts[name] .. " as well"
      if problem then error(("entity %s: %s.%s %s"):format(definition.kind, sort, name, problem), 0) end
      definition.sorts[name] = sort
    end
  end
end

---@param module string
---@param class any what it returned
---@return skyloom.Definition
function definitions.read(module, class)
  local definition = declared[class]
    or error(("the module %s, in the config key entities, must return what entity.define gave"):format(module), 0)
  definition.module, definition.sorts = module, {}
  list_methods(definition)
  return definition
end

---Requires the game's modules. Blocks if they do.
---@param modules string[]
function definitions.load(modules)
  for _, module in ipairs(modules) do
    local definition = definitions.read(module, require(module))
    if definitions.by_kind[definition.kind] then error(("entity %s is listed twice"):format(definition.kind), 0) end
    definitions.by_kind[definition.kind] = definition
  end
end

---@return table<string, table<string, skyloom.MethodSort>> methods by kind
---@return table<string, string> shapes the packed fields of each, by digest
function definitions.describe()
  local methods, shapes = {}, {}
  for kind, definition in pairs(definitions.by_kind) do
    methods[kind], shapes[definition.shape] = definition.sorts, skynet.packstring(definition.fields)
  end
  return methods, shapes
end

return definitions
