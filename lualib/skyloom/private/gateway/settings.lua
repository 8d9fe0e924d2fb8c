-- The options of this service's gateway, once `gateway.start` has checked them.
local directory = require "skyloom.private.entity.directory"
local options = require "skyloom.private.options"
local port_settings = require "skyloom.private.ports.settings"

local A_DAY_MS <const> = options.A_DAY_MS
local NUMBERS <const> = {
  heartbeat_ms = { 10000, 10, A_DAY_MS }, login_ms = { 10000, 10, A_DAY_MS }, trouble_ms = { 3000, 0, A_DAY_MS },
  max_message_bytes = { 16384, 128, 1 << 20 }, messages_per_s = { 100, 1, 1000000 }, max_logins = { 256, 1, 1 << 24 },
}
local TYPES <const> = { entity = "string", allow = "table", authenticate = "function" }

---@class skyloom.GatewaySettings: skyloom.GatewayOptions, skyloom.PortSettings
---@field sorts table<string, skyloom.MethodSort> of the methods that are allowed
---@field heartbeat_ticks integer
---@field login_ticks integer
---@field max_message_bytes integer
---@field messages_per_s integer
---@field name string? the service's local name
local settings = {}

---@param ok any
---@param problem string
local function expect(ok, problem, ...)
  options.expect("gateway", ok, problem, ...)
end

---Raises for a bad option.
---@param given skyloom.GatewayOptions
function settings.load(given)
  port_settings.load("gateway", given, TYPES, NUMBERS, settings)
  for _, name in ipairs { "entity", "allow", "authenticate" } do expect(given[name], "%s is missing", name) end
  expect(given.tcp or given.websocket, "it needs tcp or websocket, or both")
  settings.heartbeat_ticks, settings.login_ticks = (settings.heartbeat_ms + 9) // 10, (settings.login_ms + 9) // 10

  directory.methods(given.entity) -- raises for an unknown kind
  settings.sorts = {}
  for _, method in pairs(given.allow) do
    local sort = directory.sort(given.entity, method)
    expect(sort, "allow lists %s, but a %s has no such method", method, given.entity)
    expect(sort ~= "system", "allow lists %s, which is a system message", method)
    settings.sorts[method] = sort
  end
end

return settings
