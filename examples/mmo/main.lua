-- A node's gateway: who may log in, what they may call, and the page.
local crypt = require "skynet.crypt"
local entity = require "skyloom.entity"
local gateway = require "skyloom.gateway"
local rules = require "rules"
local skynet = require "skynet"
local timer = require "skyloom.timer"
local web = require "skyloom.web"

---A key is a long random string that the client has made, and not a password, so a plain digest protects it. A real
---game asks its account service here. Blocks.
---@param credentials any
---@return string? name
---@return string? refusal
local function authenticate(credentials)
  if type(credentials) ~= "table" then return nil, "give a name and a key" end
  local name, key = credentials.name, credentials.key
  if not rules.is_name(name) then return nil, rules.BAD_NAME end
  if type(key) ~= "string" or #key < 32 or #key > 128 then return nil, "a key is 32 to 128 bytes" end
  -- The query comes first as it writes nothing, and so is tried again by itself if a node fails.
  local player, digest = entity.ref("player", name), crypt.sha1(key)
  if (player:key_digest() or player:claim(digest)) ~= digest then return nil, "that name is taken" end
  return name
end

local site = web.router()
site:static("/", "examples/mmo/web")
site:get("/gateway.js", function(request) return web.file(request, "clients", "gateway.js") end)
site:get("/gateways", function() return 200, skynet.getenv "other_gateways" or "" end)

skynet.start(function()
  local ports = gateway.start {
    websocket = skynet.getenv "web_address", tcp = skynet.getenv "tcp_address",
    http = site:handler(), authenticate = authenticate, max_message_bytes = 2048, messages_per_s = 30,
    -- A heartbeat also wakes a player who stands still, after the node that held it has failed.
    heartbeat_ms = 2000,
    entity = "player",
    allow = { "look", "walk", "say", "buy", "offer", "withdraw", "accept", "join", "leave", "donate" },
  }
  while not entity.status().ready do timer.sleep(100) end
  skynet.error(("Play at http://127.0.0.1:%d/ (TCP clients: port %d)"):format(ports.websocket_port, ports.tcp_port))
end)
