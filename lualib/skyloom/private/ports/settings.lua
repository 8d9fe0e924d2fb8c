-- The options of the ports that clients connect to, which gateways and lockstep rooms have in common.
local options = require "skyloom.private.options"
local secure = require "skyloom.private.http.secure"

local expect = options.expect

local TYPES <const> = {
  tcp = "string", websocket = "string", http = "function", origins = "table", tls = "boolean or table",
}
local NUMBERS <const> = { max_connections = { 16384, 1, 1 << 24 }, max_anonymous = { 1024, 1, 1 << 24 } }

---@class skyloom.PortOptions
---@field tcp? string "host:port"; port 0 picks a free one
---@field websocket? string "host:port"
---@field http? http.Handler for the other requests on the WebSocket port; may block
---@field tls? boolean|http.TlsContext true for the config's `certfile` and `keyfile`
---The pages that may connect, or `{ "*" }`; by default those on the host that the request names, at any port. A request
---with no `Origin` is not a browser's, and passes.
---@field origins? string[]
---@field max_connections? integer
---@field max_anonymous? integer connections from one IP address that have not logged in or shown a ticket

---@class skyloom.PortSettings: skyloom.PortOptions
---@field tls_engine userdata?

local settings = {}

---@param common table
---@param own table
---@return table
local function union(common, own)
  local both = {}
  for name, rule in pairs(common) do both[name] = rule end
  for name, rule in pairs(own) do both[name] = rule end
  return both
end

---Checks `origins` and `tls`, whose types are known to be right. A bad certificate so fails the start, not each client.
---@param owner string
---@param read skyloom.PortOptions
---@return userdata? tls_engine
function settings.check_security(owner, read)
  for key, origin in pairs(read.origins or {}) do
    local is_origin = type(origin) == "string" and (origin == "*" or origin:find "^[%a][%w+.-]*://[^/]+$")
    expect(owner, math.type(key) and is_origin, 'origins is a list of "scheme://host[:port]" or "*", not of %s', origin)
  end
  local tls = read.tls
  local engine = type(tls) == "table" and tls.engine or nil
  expect(owner, type(tls) ~= "table" or engine, "tls must be true, or a context from tlshelper.newctx")
  if tls then secure.server(engine) end
  return engine
end

---As `options.read`, given the owner's own options. It replaces those of `into`.
---@param owner string
---@param given any
---@param types table<string, string>
---@param numbers table<string, skyloom.Range>
---@param into skyloom.PortSettings
function settings.load(owner, given, types, numbers, into)
  types = union(TYPES, types)
  local read = options.read(owner, given, types, union(NUMBERS, numbers))
  expect(owner, read.websocket or not read.http, "http needs websocket, whose port it shares")
  local tls_engine = settings.check_security(owner, read)
  for name in pairs(types) do into[name] = nil end
  for name, value in pairs(read) do into[name] = value end
  into.tls_engine = tls_engine
end

return settings
