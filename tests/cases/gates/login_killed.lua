-- case: a login server that is killed while it admits a client closes that connection
local skynet = require "skynet.manager"
local crypt = require "skynet.crypt"
local socket = require "skynet.socket"
local check = require "check"

if skynet.localname ".case_main" then
  return require "snax.loginserver" { host = "127.0.0.1", port = check.port(), instance = 1,
    auth_handler = function(token) return "server", token end,
    login_handler = function() skynet.call(".case_main", "lua") end }
end

check.case(function()
  local was_admitting = false
  skynet.dispatch("lua", function(_, server)
    was_admitting = true
    skynet.ignoreret()
    skynet.kill(server)
  end)
  skynet.register ".case_main"
  check.spawn "first"

  local id, key = assert(socket.open("127.0.0.1", check.port())), crypt.randomkey()
  local function say(bytes) socket.write(id, crypt.base64encode(bytes) .. "\n") end
  local challenge = crypt.base64decode(socket.readline(id))
  say(crypt.dhexchange(key))
  local secret = crypt.dhsecret(crypt.base64decode(socket.readline(id)), key)
  say(crypt.hmac64(challenge, secret))
  say(crypt.desencode(secret, "ann"))
  check.eq(socket.readline(id), false)
  check.eq(was_admitting, true)
end)
