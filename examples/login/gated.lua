-- Gives each player an agent, and passes their requests to it.
local skynet = require "skynet"
local msgserver = require "snax.msgserver"

---@type table<string, { agent: integer, username: string? }> by the player's name
local players = {}
---@type string, integer
local servername, last_subid = nil, 0

---@param name string
local function disconnect(name)
  local player = players[name]
  if player and player.username then msgserver.logout(player.username) end
end

---Blocks until the agent has started. If it ends, its player is logged out, and the next login gets a new one.
---@param name string
---@return integer
local function launch_agent(name)
  local agent = assert(skynet.newservice("agent", skynet.self()))
  skynet.fork(function()
    pcall(skynet.call, agent, "debug", "LINK")
    disconnect(name)
    players[name] = nil
  end)
  return agent
end

msgserver.start {
  register_handler = function(name) servername = name end,
  login_handler = function(name, secret)
    -- A second login takes over from the first, and finds the same agent.
    disconnect(name)
    players[name] = players[name] or { agent = launch_agent(name) }
    last_subid = last_subid + 1
    players[name].username = msgserver.username(name, last_subid, servername)
    msgserver.login(players[name].username, secret)
    return last_subid
  end,
  logout_handler = disconnect,
  kick_handler = disconnect,
  request_handler = function(username, request)
    local name = msgserver.userid(username)
    return skynet.tostring(skynet.rawcall(players[name].agent, "client", request))
  end,
}
