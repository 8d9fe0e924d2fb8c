-- Log lines with a level and fields, which a player's text cannot forge. Nothing here blocks. See docs/log.md.
local skynet = require "skynet"
local host = require "skyloom.private.host"
local encode = require "skyloom.private.json".encode

local RANKS <const> = { debug = 1, info = 2, warn = 3, error = 4 }
local EXPECTED <const> = "debug, info, warn or error"
local MAX_BYTES <const>, MAX_FIELDS <const> = 16 << 10, 64

local log = {}

local configured = skynet.getenv "log_level" or "info"
local threshold = RANKS[configured:lower()] or RANKS.info
-- Many games have this key for a logger of their own. Only one service can set the mark, so the node says this once.
if not RANKS[configured:lower()] and pcall(skynet.setenv, "skyloom_log_level_ignored", "true") then
  host.log_record("warn", "skyloom.log ignores log_level, since it is not " .. EXPECTED, "value", configured, false)
end

---@param value any
---@return string
local function as_text(value)
  local ok, text = pcall(tostring, value)
  if not ok then return ("(a %s that cannot be printed)"):format(type(value)) end
  if #text <= MAX_BYTES then return text end
  return ("%s... (%d bytes)"):format(text:sub(1, MAX_BYTES), #text)
end

---@param value any
---@return string text
---@return boolean is_json
local function render(value)
  local metatable = debug.getmetatable(value)
  if type(value) == "string" or metatable and metatable.__tostring then return as_text(value), false end
  local ok, text = pcall(encode, value)
  if not ok then return as_text(type(value) == "table" and text or value), false end
  return as_text(text), #text <= MAX_BYTES
end

---@param level string
---@param message any
---@param fields any
local function write(level, message, fields)
  if fields == nil then return host.log_record(level, as_text(message)) end
  local names, values, flat = {}, {}, {}
  for key, value in pairs(type(fields) == "table" and fields or { value = fields }) do
    local name = as_text(key)
    if values[name] == nil then names[#names + 1], values[name] = name, value end
  end
  table.sort(names)
  if #names > MAX_FIELDS then
    values.fields_left_out, names[MAX_FIELDS + 1] = #names - MAX_FIELDS, "fields_left_out"
  end
  for index = 1, math.min(#names, MAX_FIELDS + 1) do
    flat[index * 3 - 2], flat[index * 3 - 1], flat[index * 3] = names[index], render(values[names[index]])
  end
  host.log_record(level, as_text(message), table.unpack(flat))
end

---@alias skyloom.LogLevel "debug"|"info"|"warn"|"error"

---As `log.info`, at this level.
---@param message any
---@param fields? table<string, any>
function log.debug(message, fields)
  if threshold <= 1 then write("debug", message, fields) end
end

---Writes one line; below the service's level it does not read its arguments. Fields are sorted by name. A value is
---written as JSON, or as a string if it has `__tostring` or JSON cannot hold it. Invalid UTF-8 becomes U+FFFD.
---@param message any
---@param fields? table<string, any>
function log.info(message, fields)
  if threshold <= 2 then write("info", message, fields) end
end

---As `log.info`, at this level.
---@param message any
---@param fields? table<string, any>
function log.warn(message, fields)
  if threshold <= 3 then write("warn", message, fields) end
end

---As `log.info`, at this level.
---@param message any
---@param fields? table<string, any>
function log.error(message, fields)
  write("error", message, fields)
end

---Raises at the caller's caller.
---@param level skyloom.LogLevel
---@return integer
local function rank_of(level)
  return RANKS[level] or error(("log: a level is %s, not %s"):format(EXPECTED, level), 3)
end

---@param level skyloom.LogLevel
---@return boolean # whether lines of that level are written
function log.enabled(level)
  return rank_of(level) >= threshold
end

---Sets the lowest level that this service writes.
---@param level skyloom.LogLevel
function log.set_level(level)
  threshold = rank_of(level)
end

return log
