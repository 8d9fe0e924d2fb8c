-- Keeps the world running, and gives each connection an agent of its own.
local actor = require "skyloom.actor"
local log = require "skyloom.log"
local skynet = require "skynet"
local socket = require "skynet.socket"
local supervisor = require "skyloom.supervisor"

local MAX_CONNECTIONS <const> = 1000

skynet.start(function()
  local world
  supervisor.start { { "world", init = function(address) world = address end } }
  local listener, host, port = socket.listen(skynet.getenv "host" or "127.0.0.1", tonumber(skynet.getenv "port"))
  local connections = 0

  socket.start(listener, function(id, address)
    if connections == MAX_CONNECTIONS then return socket.close_fd(id) end
    connections = connections + 1
    -- The call lasts as long as the player stays. If the agent fails or is killed, it raises instead of hanging.
    local ok, problem = pcall(function() actor.call(assert(skynet.newservice "agent"), "play", id, world) end)
    if not ok then
      log.error("a visit has failed", { address = address, error = problem })
      socket.close_fd(id)
    end
    connections = connections - 1
  end)
  skynet.error(("The caves are open. To play: nc %s %d"):format(host, port))
end)
