-- The player's side. It uses nothing of the server's but its two ports, and shows why replies are remembered: a
-- purchase that is repeated after a lost connection is paid for once.
local skynet = require "skynet"
local socket = require "skynet.socket"
local crypt = require "skynet.crypt"
local protocol = require "protocol"

local host = protocol:host()
local encode = host:attach(protocol)

---@param key string
---@return integer id
local function connect(key)
  return assert(socket.open("127.0.0.1", tonumber(skynet.getenv(key))))
end

---Sends a frame, and blocks for the one that answers it.
---@param id integer
---@param body string
---@return string
local function exchange(id, body)
  socket.write(id, string.pack(">s2", body))
  return assert(socket.read(id, socket.header(assert(socket.read(id, 2)))))
end

---Blocks.
---@param name string
---@param password string
---@return string? username
---@return string secret_or_refusal
local function log_in(name, password)
  local id, key = connect "login_port", crypt.randomkey()
  local function say(bytes) socket.write(id, crypt.base64encode(bytes) .. "\n") end
  local challenge = crypt.base64decode(socket.readline(id))
  say(crypt.dhexchange(key))
  local secret = crypt.dhsecret(crypt.base64decode(socket.readline(id)), key)
  say(crypt.hmac64(challenge, secret))
  say(crypt.desencode(secret, name .. ":" .. password))
  local answer = assert(socket.readline(id))
  socket.close(id)
  local subid = answer:match "^200 (.*)"
  if not subid then return nil, answer end
  return ("%s@%s#%s"):format(crypt.base64encode(name), crypt.base64encode "shop", subid), secret
end

---Blocks.
---@param username string
---@param secret string
---@param index integer must rise with each connection
---@return integer id
local function enter(username, secret, index)
  local id, claim = connect "gate_port", username .. ":" .. index
  assert(exchange(id, claim .. ":" .. crypt.base64encode(crypt.hmac_hash(secret, claim))) == "200 OK")
  return id
end

---Blocks.
---@param id integer
---@param session integer
---@param name string
---@param arguments? table
---@return table
local function request(id, session, name, arguments)
  local reply = exchange(id, encode(name, arguments, session) .. string.pack(">I4", session))
  assert(reply:byte(-5) == 1, "the request failed")
  return (select(3, host:dispatch(reply:sub(1, -6))))
end

skynet.start(function()
  skynet.error("With a wrong password:", select(2, log_in("red", "let me in")))
  local username, secret = assert(log_in("red", "open sesame"))
  local id = enter(username, secret, 1)
  skynet.error("Gold after buying a sword:", request(id, 1, "buy", { name = "sword" }).gold)
  socket.close(id)

  id = enter(username, secret, 2)
  skynet.error("Gold after repeating that on a new connection:", request(id, 1, "buy", { name = "sword" }).gold)
  skynet.error("A second sword:", request(id, 2, "buy", { name = "sword" }).refusal)
  skynet.error("Swords owned:", request(id, 3, "inventory").items.sword.count)
end)
