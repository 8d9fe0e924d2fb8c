-- The libraries as a rehearsal sees them. Only what has no effect is called, and what is put in one stays here.
local unknown = require "skyloom.private.reload.unknown"

---@param words string
---@return table<string, true>
local function set(words)
  local members = {}
  for word in words:gmatch "%S+" do members[word] = true end
  return members
end

---Whole libraries, and single functions.
local HARMLESS <const> = set [[
  string table math utf8 coroutine debug io.type os.clock os.date os.difftime os.getenv os.time
  crypt client.crypt http.url lpeg md5 md5.core queue sproto sproto.core sprotoparser sprotoloader.load
  skynet.coroutine skynet.crypt skynet.queue skyloom.aoi skyloom.fixed skyloom.json skyloom.rng skyloom.state
  skyloom.entity.define skyloom.log.enabled skyloom.timer.now skynet.address skynet.getenv skynet.harbor skynet.hpc
  skynet.localname skynet.now skynet.packstring skynet.self skynet.starttime skynet.time skynet.tostring skynet.unpack
]]
local EXCEPTIONS <const> = set "math.random math.randomseed debug.sethook"
---These are harmless too, and give a userdata or an open file. So may a C module of the game's.
local MAKERS <const> = set "bson io.lines"
local BLOCKING_READS <const> = set [[
  skynet.sharetable.query skynet.sharedata.query skynet.datasheet.query sharedata.query datasheet.query
]]

---@class skyloom.SkippedCall
---@field signature string the function, and its first argument that is a string
---@field arguments table

---@class skyloom.StandIns
---@field calls skyloom.SkippedCall[]
---@field tables table<table, table> the stand-ins of tables, by the real ones; their own fields are the game's
---@field package made table<any, any>
---@field package block fun(read: function, ...): ...
---@field package record fun(name: string, ...): table
local StandIns = {}
StandIns.__index = StandIns

local stand_ins = {}

---What each stand-in stands for.
---@type table<any, any>
stand_ins.real = setmetatable({}, { __mode = "k" })

---The function and the arguments that each userdata, or native closure, came from. Its insides cannot be compared.
---@type table<any, any[]>
stand_ins.makers = setmetatable({}, { __mode = "k" })

---Calls `real`, and keeps a record of what it makes.
---@param real function
---@return any ...
local function make(real, ...)
  local call = table.pack(real, ...)
  for index = 2, call.n do
    if type(call[index]) == "function" then call[index] = stand_ins.real[call[index]] or call[index] end
  end
  local results = table.pack(real(table.unpack(call, 2, call.n)))
  local made = results[1]
  local is_opaque = type(made) == "userdata" or type(made) == "function"
  if is_opaque and not stand_ins.makers[made] then stand_ins.makers[made] = call end
  return table.unpack(results, 1, results.n)
end

---@param block fun(read: function, ...): ... calls a function that may block
---@param random function in place of `math.random`
---@return skyloom.StandIns
function stand_ins.new(block, random)
  local calls = {}
  local function record(name, ...)
    local arguments, subject = { ... }, ""
    for index = select("#", ...), 1, -1 do
      if type(arguments[index]) == "string" then subject = ('"%.60s"'):format(arguments[index]:gsub("%c", "?")) end
    end
    calls[#calls + 1] = { signature = ("%s(%s)"):format(name, subject), arguments = arguments }
    return unknown.new(calls[#calls].signature, record)
  end
  stand_ins.real[random] = math.random
  local made = { [math.random] = random }
  return setmetatable({ calls = calls, tables = {}, made = made, block = block, record = record }, StandIns)
end

---@param name string
---@param real function
---@param is_maker boolean?
---@return function
function StandIns:for_function(name, real, is_maker)
  if is_maker then return function(...) return make(real, ...) end end
  if BLOCKING_READS[name] then return function(...) return self.block(real, ...) end end
  return function(...)
    local is_read = name == "io.open" and not tostring(select(2, ...) or "r"):find "[wa+]"
    if is_read then return make(real, ...) end
    return self.record(name, ...)
  end
end

---@param name string
---@param real table
---@param is_harmless boolean?
---@param is_maker boolean?
---@return table
function StandIns:for_table(name, real, is_harmless, is_maker)
  local function read(_, key)
    local value, full_name = real[key], ("%s.%s"):format(name, key)
    if is_maker and type(value) == "function" then return self:get(full_name, value, true) end
    if is_harmless and not EXCEPTIONS[full_name] then return value end
    return self:get(full_name, value)
  end
  local function advance(stand_in, key)
    key = next(real, key)
    return key, key ~= nil and stand_in[key] or nil
  end
  self.tables[real] = setmetatable({}, {
    __index = read,
    __pairs = function(stand_in) return advance, stand_in end,
    __call = function(_, ...) return (is_harmless and real or self:for_function(name, real --[[@as any]]))(...) end,
  })
  return self.tables[real]
end

---@param name string of a library, or of something in one
---@param real any
---@param is_maker boolean? whether it is harmless, and may give userdata
---@return any
function StandIns:get(name, real, is_maker)
  local kind = type(real)
  is_maker = is_maker or MAKERS[name]
  local is_harmless = is_maker or HARMLESS[name]
  local is_watched = kind == "function" and is_maker or (kind == "function" or kind == "userdata") and not is_harmless
  if kind ~= "table" and not is_watched then return real end
  if not self.made[real] then
    local stand_in = kind == "table" and self:for_table(name, real, is_harmless, is_maker)
      or kind == "function" and self:for_function(name, real, is_maker) or unknown.new(name, self.record)
    self.made[real], stand_ins.real[stand_in] = stand_in, real
  end
  return self.made[real]
end

---@return table # the metatable of strings as it was before the game added to it
function StandIns:string_class()
  local real = debug.getmetatable ""
  if not self.tables[real] then
    local class = { __index = self:get("string", string) }
    for name, method in pairs(real) do
      if type(method) == "function" and debug.getinfo(method, "S").what == "C" then class[name] = method end
    end
    self.tables[real], stand_ins.real[class] = class, real
  end
  return self.tables[real]
end

---@param name string
---@return boolean
local function is_game_library(name)
  if package.preload[name] or name:find "^skynet" or name:find "^skyloom" then return false end
  return (package.searchpath(name, package.cpath) or package.searchpath(name:match "^[^.]*", package.cpath)) ~= nil
end

---Blocks if the service has yet to load the module, and that does.
---@param name string of a built-in or a native module
---@return any
function StandIns:require(name)
  local real = package.loaded[name] or self.block(require, name)
  if self.made[real] then return self.made[real] end
  -- `skynet.manager` gives the same table.
  if real == package.loaded.skynet then name = "skynet" end
  return self:get(name, real, is_game_library(name))
end

return stand_ins
