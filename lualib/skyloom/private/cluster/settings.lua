-- The cluster's config keys. `clusterd` loads this first, so a bad value fails whoever first uses the cluster.
local skynet = require "skynet"

---Whoever has seen a handshake can try guesses against it at leisure.
local MIN_SECRET_BYTES <const> = 16

---@param key string
---@param default integer
---@param least integer
---@return integer
local function whole_number(key, default, least)
  local text = skynet.getenv(key)
  if not text then return default end
  local number = math.tointeger(tonumber(text))
  if not number or number < least or number > 1 << 40 then
    error(("the config key %s must be a whole number from %d to 2^40, not %q"):format(key, least, text), 0)
  end
  return number
end

---@param key string
---@param default_ms integer
---@return integer? ticks nil for no limit
local function time_limit(key, default_ms)
  local ms = whole_number(key, default_ms, 0)
  return ms > 0 and (ms + 9) // 10 or nil
end

local secret = skynet.getenv "cluster_secret"
if secret and #secret < MIN_SECRET_BYTES then
  error(("the config key cluster_secret must have at least %d bytes"):format(MIN_SECRET_BYTES), 0)
end

return {
  secret = secret,
  connect_ticks = time_limit("cluster_connect_ms", 10000),
  call_ticks = time_limit("cluster_call_ms", 0),
  silence_ticks = time_limit("cluster_silence_ms", 30000),
  max_bytes = whole_number("cluster_max_bytes", 256 << 20, 1 << 16),
}
