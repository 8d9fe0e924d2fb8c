-- Soft state in Redis. Nothing depends on it: while it is unreachable, the store's copy serves.
local skynet = require "skynet"
local log = require "skyloom.private.entity.log"
local settings = require "skyloom.private.entity.settings"
local within = require "skyloom.private.time.within"

local PATIENCE_TICKS <const> = 50
local PAUSE_TICKS <const> = 100

-- The arguments are a prefix, and then a shard, its epoch, a key and a value for each entity. A claim passes no key.
-- A shard's epoch is kept under `#` and its number, which is no entity's key.
local WRITE <const> = [[
  local prefix, current = ARGV[1], {}
  for at = 2, #ARGV, 4 do
    local fence, epoch = prefix .. "#" .. ARGV[at], tonumber(ARGV[at + 1])
    current[fence] = current[fence] or tonumber(redis.call("GET", fence) or 0)
    if epoch > current[fence] then
      current[fence] = epoch
      redis.call("SET", fence, ARGV[at + 1])
    end
    if epoch == current[fence] and ARGV[at + 2] ~= "" then
      redis.call("SET", prefix .. ARGV[at + 2], ARGV[at + 3], "EX", 7 * 24 * 3600)
    end
  end
]]

local cache = { is_on = settings.redis ~= nil }

---Set by the host, from the store's id.
---@type string
cache.prefix = nil

local connection
local paused_until = 0
local connecting = require "skynet.queue"()

---Blocks.
local function connect()
  local url = settings.redis --[[@as skyloom.ServerUrl]]
  if connection or skynet.now() < paused_until then return end
  connection = require("skynet.db.redis").connect {
    host = url.host, port = url.port, username = url.user, auth = url.password, db = math.tointeger(url.database),
    connect_timeout = PATIENCE_TICKS,
  }
end

---Blocks.
---@param command string
---@param arguments any[]
---@return any # nothing if Redis has failed
local function ask(command, arguments)
  if skynet.now() < paused_until then return nil end
  local ok, result = within(PATIENCE_TICKS, function()
    if not connection then connecting(connect) end
    return connection and connection[command](connection, arguments)
  end)
  if ok then return result end
  if skynet.now() >= paused_until then log("entities: entity_cache is passed over for a second: %s", result) end
  local broken = connection
  connection, paused_until = nil, skynet.now() + PAUSE_TICKS
  if broken then skynet.fork(pcall, broken.disconnect, broken) end
end

---Blocks.
---@param rows any[] a shard, its epoch, a key and a value for each entity
function cache.write(rows)
  ask("eval", table.move(rows, 1, #rows, 4, { WRITE, 0, cache.prefix }))
end

---Shuts out the earlier owners of these shards. Blocks.
---@param epochs table<integer, integer> by shard
function cache.fence(epochs)
  local rows = {}
  for number, epoch in pairs(epochs) do table.move({ number, epoch, "", "" }, 1, 4, #rows + 1, rows) end
  cache.write(rows)
end

---Blocks.
---@param keys string[]
---@return table<integer, string> # by position
function cache.read(keys)
  local prefixed = {}
  for index, key in ipairs(keys) do prefixed[index] = cache.prefix .. key end
  return ask("mget", prefixed) or {}
end

return cache
