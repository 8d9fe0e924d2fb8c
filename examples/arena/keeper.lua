-- Starts `main`, which has the lobby and the rooms, and starts it again if it is killed.
local skynet = require "skynet.manager"
local supervisor = require "skyloom.supervisor"

skynet.start(function()
  supervisor.start { { "main" }, on_give_up = skynet.abort }
end)
