-- The first service. It passes each line that a player types to the room, and what the room says to every player.
local skynet = require "skynet"
local socket = require "skynet.socket"
local actor = require "skyloom.actor"
local pubsub = require "skyloom.pubsub"

local MAX_CONNECTIONS <const> = 1000
local MAX_UNREAD_BYTES <const> = 4096

---@type integer
local room
---@type table<string, integer> each player's connection, by name
local players = {}
local connections = 0

---Blocks.
---@param id integer
---@return string? line without control characters, which could drive other players' terminals
local function read_line(id)
  local line = socket.readline(id)
  return line and (line:gsub("%c", "")) or nil
end

---Blocks.
---@param id integer
---@return string? name nil if the player has gone
local function ask_name(id)
  socket.write(id, "What is your name?\n")
  for name in read_line, id do
    if #name <= 16 and name:find "^%w+$" and not players[name] then return name end
    socket.write(id, "Choose a free name of 1 to 16 letters or digits.\n")
  end
end

---Blocks for the whole visit.
---@param id integer
---@param name string
local function play(id, name)
  actor.call(room, "join", name)
  for line in read_line, id do actor.call(room, "hear", name, line) end
end

---Blocks. Each connection has a coroutine of its own.
---@param id integer
local function serve(id)
  if connections == MAX_CONNECTIONS then return socket.close_fd(id) end
  connections = connections + 1
  if socket.start(id) then
    socket.limit(id, MAX_UNREAD_BYTES)
    socket.warning(id, socket.shutdown) -- a player who is a megabyte behind is not reading
    local name = ask_name(id)
    if name then
      players[name] = id
      local ok, problem = pcall(play, id, name)
      if not ok then skynet.error(problem) end
      players[name] = nil
      actor.send(room, "leave", name)
    end
    socket.close(id)
  end
  connections = connections - 1
end

skynet.start(function()
  pubsub.subscribe("room", function(text)
    for _, id in pairs(players) do socket.write(id, text .. "\n") end
  end)
  room = assert(skynet.newservice "room")
  local listener, host, port = socket.listen(skynet.getenv "host" or "127.0.0.1", tonumber(skynet.getenv "port"))
  socket.start(listener, serve)
  skynet.error(("To play: nc %s %d"):format(host, port))
end)
