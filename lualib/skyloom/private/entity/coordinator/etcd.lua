-- The few requests that the election makes of etcd, through its JSON gateway. Each blocks, and raises if it fails.
-- Leases and revisions stay the decimal strings that the gateway uses.
local crypt = require "skynet.crypt"
local httpc = require "http.httpc"
local json = require "skyloom.json"
local settings = require "skyloom.private.entity.settings"

local encode, decode = crypt.base64encode, crypt.base64decode

httpc.timeout, httpc.keepalive = 70, 500

local etcd = {}

local current = 1

---After a failure, the next request goes to the next server.
---@param route string
---@param request table
---@return table
local function post(route, request)
  local index = current
  local server = settings.etcd[index]
  local ok, status, body = pcall(httpc.request, "POST", server, "/v3/" .. route, nil,
    { ["content-type"] = "application/json" }, json.encode(request))
  local reply = ok and json.decode(body)
  if status == 200 and type(reply) == "table" and not reply.error then return reply end
  current = index % #settings.etcd + 1
  local said = type(reply) == "table" and (reply.message or reply.error)
  local cause = type(said) == "table" and said.message or said or ok and "status " .. status or status
  error(("%s: %s"):format(server, tostring(cause):match "[^\n]*"), 0)
end

---@param seconds integer
---@return string lease
function etcd.grant(seconds)
  return post("lease/grant", { TTL = seconds }).ID
end

---@param lease string
---@return boolean is_alive
function etcd.renew(lease)
  return (tonumber(post("lease/keepalive", { ID = lease }).result.TTL) or 0) > 0
end

---@param lease string
function etcd.revoke(lease)
  post("lease/revoke", { ID = lease })
end

---@param key string
---@param value string
---@param lease string
function etcd.put(key, value, lease)
  post("kv/put", { key = encode(key), value = encode(value), lease = lease })
end

---@class skyloom.Listing
---@field values table<string, string> by key, without the prefix
---@field count integer
---@field revision string

---Reads through a majority. If nothing has changed, it gives `known` back without fetching it again.
---@param prefix string that ends in "/"
---@param known? skyloom.Listing
---@return skyloom.Listing
function etcd.list(prefix, known)
  local range = { key = encode(prefix), range_end = encode(prefix:sub(1, -2) .. "0") }
  if known then
    range.min_mod_revision, range.keys_only = tostring(math.tointeger(known.revision) + 1), true
    local news = post("kv/range", range)
    local is_restored = math.tointeger(news.header.revision) < math.tointeger(known.revision)
    if not news.kvs and math.tointeger(news.count or 0) == known.count and not is_restored then return known end
    range.min_mod_revision, range.keys_only = nil, nil
  end
  local reply, values = post("kv/range", range), {}
  for _, pair in ipairs(reply.kvs or {}) do values[decode(pair.key):sub(#prefix + 1)] = decode(pair.value or "") end
  return { values = values, count = #(reply.kvs or {}), revision = reply.header.revision }
end

---Creates all of up to 128 keys, with the lease as their value too, unless one exists.
---@param keys string[]
---@param lease string
function etcd.create(keys, lease)
  local compare, success = {}, {}
  for index, key in ipairs(keys) do
    compare[index] = { key = encode(key), target = "CREATE", create_revision = "0" }
    success[index] = { request_put = { key = encode(key), value = encode(lease), lease = lease } }
  end
  post("kv/txn", { compare = compare, success = success })
end

---Deletes all of up to 128 keys, if each has that value.
---@param keys string[]
---@param value string
function etcd.delete(keys, value)
  local compare, success = {}, {}
  for index, key in ipairs(keys) do
    compare[index] = { key = encode(key), target = "VALUE", value = encode(value) }
    success[index] = { request_delete_range = { key = encode(key) } }
  end
  post("kv/txn", { compare = compare, success = success })
end

return etcd
