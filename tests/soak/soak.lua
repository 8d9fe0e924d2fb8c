-- Starts a console and the game, and then lends `skynet.crypt` to the login bots.
local skynet = require "skynet.manager"
local crypt = require "skynet.crypt"

skynet.start(function()
  skynet.dispatch("lua", function(_, _, name, ...)
    local arguments = { ... }
    for index, text in ipairs(arguments) do arguments[index] = crypt.hexdecode(text) end
    skynet.retpack(crypt.hexencode(crypt[name](table.unpack(arguments))))
  end)
  skynet.register ".soak"
  skynet.newservice("debug_console", skynet.getenv "console_port")
  skynet.newservice(skynet.getenv "game_start")
  skynet.error "the soak can begin"
end)
