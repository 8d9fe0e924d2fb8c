-- Checks a token of the form "name:password", and has the gate expect that player.
local skynet = require "skynet"

require "snax.loginserver" {
  host = "127.0.0.1",
  port = skynet.getenv "login_port",
  instance = 2,
  auth_handler = function(token)
    local name, password = token:match "^(%w+):(.*)$"
    assert(password == "open sesame", "wrong password") -- a real game asks its database here
    return ".gate", name
  end,
  login_handler = function(gate, name, secret)
    return skynet.call(gate, "lua", "login", name, secret)
  end,
}
