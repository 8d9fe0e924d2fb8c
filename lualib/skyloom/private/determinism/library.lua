-- What a simulation has in place of Lua's standard library. Errors have no position: the sandbox adds the game's line.
local fixed = require "skyloom.fixed"
local keys = require "skyloom.private.determinism.keys"
local readonly = require "skyloom.private.determinism.readonly"
local rng = require "skyloom.rng"
local state = require "skyloom.state"

local math_type, move, type = math.type, table.move, type

local ADVICE <const> = {
  ["next"] = "use pairs, which is sorted",
  ["setmetatable"] = "a state is plain data, and weak tables and __gc depend on the collector",
  ["pcall"] = "the text of an error differs between machines",
  ["os"] = "count frames for time",
  ["math.random"] = "use skyloom.rng",
  ["math.floor"] = "use `//` or fixed.floor",
  ["math.huge"] = "use math.maxinteger",
  ["math.pi"] = "use fixed.PI",
  ["math.sqrt"] = "use fixed.sqrt",
  ["math.sin"] = "use fixed.sin",
  ["math.cos"] = "use fixed.cos",
  ["math.atan"] = "use fixed.atan2",
}

local library = {}

---Everything that a game is offered. None of it remembers anything between calls.
---@type table<any, true>
library.is_offered = {}

---@param problem string
---@param ... any
local function fail(problem, ...)
  error(problem:format(...), 0)
end

---Lua's `#` may give any border of a list with holes, depending on how the table grew. This search reads only the
---table's contents, so it finds the same border after a snapshot, and in every version of Lua.
---@param list any
---@return integer
local function length(list)
  if type(list) ~= "table" then
    return type(list) == "string" and #list or error("attempt to get the length of " .. keys.kind(list), 0)
  end
  local present, absent = 0, 1
  while absent > 0 and list[absent] ~= nil do present, absent = absent, absent * 2 end
  while absent - present > 1 do
    local middle = present + absent >> 1
    if list[middle] == nil then absent = middle else present = middle end
  end
  return present
end
library.length = length

---@param from table
---@return fun(): any, any
local function sorted_pairs(from)
  if type(from) ~= "table" then fail("pairs takes a table, not %s", keys.kind(from)) end
  local sorted, unordered = keys.sorted(readonly.contents(from))
  if not sorted then error(("pairs cannot order a table that has %s as a key"):format(keys.kind(unordered)), 0) end
  local at = 0
  return function()
    while true do
      at = at + 1
      local key = sorted[at]
      if key == nil then return nil end
      local value = from[key]
      if value ~= nil then return key, value end
    end
  end
end

---@type fun(a: any, b: any): boolean
local ascending = function(a, b) return a < b end

---A merge sort: ties keep their order, and even a contradictory `before` has one outcome.
---@param list any[]
---@param before? fun(a: any, b: any): boolean
local function stable_sort(list, before)
  before = before or ascending
  local count, width = length(list), 1
  local from, to = move(list, 1, count, 1, {}), {}
  while width < count do
    for start = 1, count, 2 * width do
      local left, right, left_end = start, start + width, start + width
      local last = math.min(start + 2 * width - 1, count)
      for at = start, last do
        if left == left_end or right <= last and before(from[right], from[left]) then
          to[at], right = from[right], right + 1
        else
          to[at], left = from[left], left + 1
        end
      end
    end
    from, to, width = to, from, 2 * width
  end
  move(from, 1, count, 1, list)
end

---@param position any
---@param last integer
local function check_position(position, last)
  if math_type(position) ~= "integer" or position < 1 or position > last then
    fail("position %s is not from 1 to %d", keys.show(position), last)
  end
end

---@param list any[]
---@param ... any a value, or a position and a value
local function insert(list, ...)
  local count, given, first, second = length(list), select("#", ...), ...
  if given == 1 then
    list[count + 1] = first
    return
  end
  if given ~= 2 then fail "table.insert takes a list, perhaps a position, and a value" end
  check_position(first, count + 1)
  move(list, first, count, first + 1)
  list[first] = second
end

---@param list any[]
---@param position? integer
---@return any
local function remove(list, position)
  local count = length(list)
  position = position or count
  if position ~= count then check_position(position, count + 1) end
  local removed = list[position]
  move(list, position + 1, count, position)
  list[math.max(position, count)] = nil
  return removed
end

---@param value any
---@return string
local function plain_tostring(value)
  if type(value) == "table" or type(value) == "function" then
    fail("the text of %s is its address, which differs between runs", keys.kind(value))
  end
  return tostring(value)
end

---@param ... any
---@return integer?
local function integer_tonumber(...)
  local number = tonumber(...)
  if math_type(number) == "float" then fail("tonumber gives a float for %s: use fixed.parse", keys.show((...))) end
  return number --[[@as integer?]]
end

---@param template string
---@param ... any
---@return string
local function format(template, ...)
  for conversion in string.gmatch(template, "%%[-+ #.0-9]*(.)") do
    if string.find(conversion, "[pefgaEFGA]") then
      fail("%%%s differs between machines: use %%d, %%s or fixed.format", conversion)
    end
  end
  for index = 1, select("#", ...) do plain_tostring((select(index, ...))) end
  return string.format(template, ...)
end

---A read-only table that raises for a name which it lacks.
---@param prefix string
---@param offered table
---@param original? table
---@param names? string those to take from `original`
---@return table
local function offer(prefix, offered, original, names)
  for name in string.gmatch(names or "", "%S+") do offered[name] = assert(original)[name] end
  for _, value in pairs(offered) do library.is_offered[value] = true end
  setmetatable(readonly.contents(readonly.freeze(offered)), {
    __index = function(_, key)
      local name = prefix .. (type(key) == "string" and key or keys.show(key))
      fail("%s is not available in a simulation%s", name, ADVICE[name] and ": " .. ADVICE[name] or "")
    end,
  })
  return offered
end

local GLOBALS <const> = offer("", {
  pairs = sorted_pairs,
  tonumber = integer_tonumber,
  tostring = plain_tostring,
  -- Lua's `abs` would make a float of a string.
  math = offer("math.", { abs = function(x) return x < 0 and -x or x end }, math,
    "max maxinteger min mininteger type ult"),
  string = offer("string.", { format = format }, string,
    "byte char find gmatch gsub len lower match rep reverse sub upper"),
  table = offer("table.", {
    concat = function(list, glue, first, last) return table.concat(list, glue, first, last or length(list)) end,
    insert = insert,
    remove = remove,
    sort = stable_sort,
    unpack = function(list, first, last) return table.unpack(list, first, last or length(list)) end,
  }, table, "move pack"),
}, _G, "assert error ipairs select type")

---@param require fun(name: string): any
---@return table environment the globals of one game
function library.environment(require)
  return setmetatable({}, {
    __index = setmetatable({ require = require }, { __index = readonly.contents(GLOBALS) }),
    __newindex = function(_, name) fail("cannot set the global %s: use a local, or keep it in the state", name) end,
  })
end

---@param name string
---@param module table
---@return table
local function offer_copy(name, module)
  local offered = {}
  for key, value in pairs(module) do
    offered[key] = type(value) == "table" and offer_copy(name .. "." .. key, value) or value
  end
  return offer(name .. ".", offered)
end

---The modules of the kit that a game may require.
---@type table<string, table>
library.modules = {
  ["skyloom.fixed"] = offer_copy("fixed", fixed),
  ["skyloom.rng"] = offer_copy("rng", rng),
  ["skyloom.state"] = offer("state.", {
    copy = readonly.copy,
    hash = function(value) return state.hash(readonly.thaw(value)) end,
  }),
}

---The metatable of strings while a game runs. It has no arithmetic, which would make a float of "1.5".
library.string_metatable = { __index = readonly.contents(GLOBALS.string) }

return library
