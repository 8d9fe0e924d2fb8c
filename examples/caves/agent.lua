-- One player: it reads their lines, asks the world, and writes what they see.
local actor = require "skyloom.actor"
local log = require "skyloom.log"
local skynet = require "skynet"
local socket = require "skynet.socket"

local MAX_UNREAD_BYTES <const> = 4096
local HELP <const> = "Commands: look, north, south, east, west, take, say TEXT, who, help, quit"

---@type integer, integer
local connection, world

---@param text string
local function show(text)
  socket.write(connection, text .. "\n")
end

---Blocks.
---@return string? line without control characters, which could drive other players' terminals
local function read_line()
  local line = socket.readline(connection)
  return line and line:gsub("%c", ""):match "^%s*(.-)%s*$" or nil
end

---Blocks until the world has accepted a name.
---@return boolean entered false if the player has gone
local function enter()
  show "What is your name?"
  for name in read_line do
    local entered, text = actor.call(world, "enter", skynet.self(), name)
    show(text)
    if entered then return true end
  end
  return false
end

---Blocks until the player quits or hangs up.
local function play()
  show(HELP)
  for line in read_line do
    local verb, rest = line:match "^(%S*)%s*(.*)$"
    if verb == "quit" then return show "Goodbye." end
    if verb ~= "" then show(actor.call(world, "act", skynet.self(), verb, rest) or HELP) end
  end
end

local commands = { show = show }

---Blocks for the whole visit.
---@param id integer
---@param world_address integer
function commands.play(id, world_address)
  connection, world = id, world_address
  if socket.start(connection) then
    socket.limit(connection, MAX_UNREAD_BYTES)
    socket.warning(connection, socket.shutdown) -- a player who is a megabyte behind is not reading
    -- An error does not end a service, and a new world would not know this player.
    local ok, problem = pcall(function() return enter() and play() end)
    if not ok then
      show "The caves have collapsed. Come back in a moment."
      log.error("a visit has failed", { error = problem })
    end
  end
  actor.stop() -- which closes the connection
end

actor.start { commands = commands }
