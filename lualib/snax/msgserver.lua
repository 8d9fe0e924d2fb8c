-- A gate for users who have logged in. It remembers its replies, so a client that reconnects can repeat a request
-- without its running twice.
local skynet = require "skynet"
local crypt = require "skynet.crypt"
local driver = require "skynet.socketdriver"
local gateserver = require "snax.gateserver"
local netpack = require "skynet.netpack"
local refuse_command = require("skyloom.private.commands").refuse

local HANDSHAKE_TICKS <const> = 3000
local MAX_PENDING <const> = 1024
---A frame's 65535 bytes, less the flag and the session.
local MAX_REPLY_BYTES <const> = 65530

---@class snax.MessageHandlers each may block
---@field login_handler fun(uid: any, secret: string): ...
---@field logout_handler fun(uid: any, subid: any): ...
---@field kick_handler fun(uid: any, subid: any): ...
---@field request_handler fun(username: string, request: string): string?
---@field register_handler fun(servername: string): ...
---@field disconnect_handler? fun(username: string)
---@field expired_number? integer how many replies are remembered at least, by default 128

---@class snax.Exchange
---@field index number the connection on which it was last asked
---@field reply string? nil while the handler runs
---@field serial integer? orders the replies

---@class snax.User
---@field name string
---@field secret string
---@field index number of its latest connection
---@field id integer?
---@field address string?
---@field exchanges table<string, snax.Exchange> by the four bytes of their session
---@field pending integer
---@field replies integer

---@type table<string, snax.User>, table<integer, snax.User>
local users, connected = {}, {}
---@type table<integer, string> the addresses of connections that have not shaken hands
local strangers = {}

skynet.register_protocol { name = "client", id = skynet.PTYPE_CLIENT }

local msgserver = {}

---@param uid any
---@param subid any
---@param server string
---@return string username
function msgserver.username(uid, subid, server)
  local encode = crypt.base64encode
  return ("%s@%s#%s"):format(encode(tostring(uid)), encode(server), encode(tostring(subid)))
end

---@param username string
---@return string uid
---@return string subid
---@return string server
function msgserver.userid(username)
  local uid, server, subid = username:match "^([^@]*)@([^#]*)#(.*)$"
  if not uid then error("not a username: " .. username, 2) end
  return crypt.base64decode(uid), crypt.base64decode(subid), crypt.base64decode(server)
end

---Lets a user connect. Raises if that name is logged in.
---@param username string
---@param secret string
function msgserver.login(username, secret)
  if users[username] then error(username .. " is logged in already", 2) end
  users[username] = { name = username, secret = secret, index = 0, exchanges = {}, pending = 0, replies = 0 }
end

---@param user snax.User
local function hang_up(user)
  if not user.id then return end
  gateserver.closeclient(user.id)
  connected[user.id], user.id = nil, nil
end

---Forgets a user, and closes their connection.
---@param username string
function msgserver.logout(username)
  if users[username] then hang_up(users[username]) end
  users[username] = nil
end

---@param username string
---@return string? address "ip:port", while the user is connected
function msgserver.ip(username)
  local user = users[username]
  return user and user.id and user.address
end

---@param id integer
---@param frame string
---@return string answer
local function shake_hands(id, frame)
  local claim, name, index_text, proof_text = frame:match "^(([^:]*):([^:]*)):([^:]*)"
  local user = users[name]
  if not user then return "404 User Not Found" end
  local index, decoded, proof = tonumber(index_text), pcall(crypt.base64decode, proof_text)
  if not index or not decoded then return "400 Bad Request" end
  if index <= user.index then return "403 Index Expired" end
  if proof ~= crypt.hmac_hash(user.secret, claim) then return "401 Unauthorized" end
  hang_up(user)
  connected[id], user.id, user.address, user.index = user, id, strangers[id], index
  return "200 OK"
end

---@param user snax.User
---@param exchange snax.Exchange
local function send_reply(user, exchange)
  if user.id and exchange.reply and exchange.index == user.index then driver.send(user.id, exchange.reply) end
end

---Blocks while the handler does.
---@param handlers snax.MessageHandlers
---@param user snax.User
---@param frame string
local function serve(handlers, user, frame)
  local session = frame:sub(-4)
  local exchange = user.exchanges[session]
  if exchange and exchange.index < user.index then
    exchange.index = user.index
    return send_reply(user, exchange)
  end
  if #frame < 4 or exchange and not exchange.reply or user.pending == MAX_PENDING then
    skynet.error(user.name, "is cut off: a short request, a session that is in use, or too many at once")
    return gateserver.closeclient(user.id)
  end

  exchange = { index = user.index }
  user.exchanges[session], user.pending = exchange, user.pending + 1
  local ok, content = xpcall(handlers.request_handler, debug.traceback, user.name, frame:sub(1, -5))
  content = content or ""
  if ok and (type(content) ~= "string" or #content > MAX_REPLY_BYTES) then
    ok, content = false, ("request_handler must give a string of at most %d bytes"):format(MAX_REPLY_BYTES)
  end
  if not ok then skynet.error(content) end
  user.pending, user.replies = user.pending - 1, user.replies + 1
  exchange.reply, exchange.serial = string.pack(">s2", (ok and content .. "\1" or "\0") .. session), user.replies
  send_reply(user, exchange)

  local kept = handlers.expired_number or 128
  if user.replies % math.max(kept, 1) ~= 0 then return end
  for key, old in pairs(user.exchanges) do
    if old.serial and old.serial <= user.replies - kept then user.exchanges[key] = nil end
  end
end

---Starts the service.
---It answers `login`, `logout` and `kick` with their handlers, and `open` also takes a `servername`. A client's request
---is a body and a 4-byte session. If `request_handler` raises, the reply says that it failed.
---@param handlers snax.MessageHandlers
function msgserver.start(handlers)
  local commands = { login = handlers.login_handler, logout = handlers.logout_handler, kick = handlers.kick_handler }
  for _, name in ipairs { "login", "logout", "kick", "request", "register" } do
    if not handlers[name .. "_handler"] then error(("a message server needs a %s_handler"):format(name), 2) end
  end
  gateserver.start {
    open = function(_, options) return handlers.register_handler(rawget(options, "servername")) end,
    command = function(name, _, ...) return (commands[name] or refuse_command(name))(...) end,
    connect = function(id, address)
      strangers[id] = address
      gateserver.openclient(id)
      skynet.timeout(HANDSHAKE_TICKS, function() if strangers[id] then gateserver.closeclient(id) end end)
    end,
    message = function(id, packet, size)
      local frame = netpack.tostring(packet, size)
      if connected[id] then return serve(handlers, connected[id], frame) end
      driver.send(id, netpack.pack(shake_hands(id, frame)))
      strangers[id] = nil
      if not connected[id] then gateserver.closeclient(id) end
    end,
    disconnect = function(id)
      local user = connected[id]
      strangers[id] = nil
      gateserver.closeclient(id)
      if not user then return end
      hang_up(user)
      if handlers.disconnect_handler then handlers.disconnect_handler(user.name) end
    end,
  }
end

return msgserver
