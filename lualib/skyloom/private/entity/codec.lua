-- What is stored: values as bytes, and the defaults that newer code adds to them.
local skynet = require "skynet"
local host = require "skyloom.private.host"
local key_path = require "skyloom.private.key_path"

local pack_stored, pcall, unpack = host.pack_stored, pcall, skynet.unpack

local MAX_DEPTH <const> = 32
local UNSTORABLE <const> = { ["function"] = "a function", thread = "a coroutine", userdata = "a userdata" }

local codec = { MAX_STATE_BYTES = 1 << 20, MAX_MESSAGE_BYTES = 256 << 10 }

---@param value any
---@param place string
---@param open table<table, true> the tables that it is inside
---@param depth integer
---@return string? # what cannot be stored, and where
local function diagnose(value, place, open, depth)
  if UNSTORABLE[type(value)] then return ("%s is %s"):format(place, UNSTORABLE[type(value)]) end
  if type(value) ~= "table" then return nil end
  if open[value] then return place .. " is a table that contains itself" end
  if depth >= MAX_DEPTH then return ("%s is nested over %d deep"):format(place, MAX_DEPTH) end
  open[value] = true
  for key, inner in pairs(value) do
    local problem = diagnose(key, "a key of " .. place, open, depth + 1)
      or diagnose(inner, key_path.join(place, key), open, depth + 1)
    if problem then return problem end
  end
  open[value] = nil
end

---@param what string names the values in a refusal
---@param limit integer bytes
---@return string? bytes
---@return string? problem
function codec.encode(what, limit, ...)
  local ok, bytes = pcall(pack_stored, limit, ...)
  if ok and bytes then return bytes end
  if ok then return nil, ("cannot store %s: it takes over %d bytes"):format(what, limit) end
  local _, problem = pcall(diagnose, select("#", ...) == 1 and ... or { ... }, what, {}, 0)
  return nil, ("cannot store %s: %s"):format(what, problem or bytes)
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b or (a ~= a and b ~= b) end
  for key, value in next, a do
    if type(key) ~= "table" and not same(value, b[key]) then return false end
  end
  for key in next, b do
    if type(key) ~= "table" and a[key] == nil then return false end
  end
  return true
end

---Equal values can have different bytes, since those follow a table's layout.
---@param a string
---@param b string?
---@return boolean
function codec.are_equal(a, b)
  return a == b or (b ~= nil and same(unpack(a), unpack(b)))
end

---@alias skyloom.Shape table<string, true|skyloom.Shape> the named fields of some defaults

---@param defaults table
---@return skyloom.Shape
function codec.shape(defaults)
  local shape = {}
  for name, value in pairs(defaults) do
    if type(name) == "string" then shape[name] = type(value) == "table" and codec.shape(value) or true end
  end
  return shape
end

---@param shape skyloom.Shape
---@return string # the same text for the same shape
function codec.shape_text(shape)
  local fields = {}
  for name, inner in pairs(shape) do
    fields[#fields + 1] = string.pack("<s4s4", name, inner == true and "" or codec.shape_text(inner --[[@as table]]))
  end
  table.sort(fields)
  return table.concat(fields)
end

---Adds the fields that the code which stored `value` did not have. One that it had, and that is absent, was removed.
---@param value table
---@param defaults table a copy, which is used up
---@param known skyloom.Shape
function codec.add_defaults(value, defaults, known)
  for name, default in pairs(defaults) do
    if type(name) == "string" then
      if value[name] == nil and not known[name] then
        value[name] = default
      elseif type(default) == "table" and type(value[name]) == "table" then
        codec.add_defaults(value[name], default, type(known[name]) == "table" and known[name] --[[@as table]] or {})
      end
    end
  end
end

return codec
