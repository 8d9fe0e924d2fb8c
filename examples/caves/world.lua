-- The state that all players share. It handles one message at a time, so it needs no locks.
local actor = require "skyloom.actor"
local skynet = require "skynet"
local timer = require "skyloom.timer"

local GEM_MS <const> = math.ceil(1000 * (tonumber(skynet.getenv "gem_seconds") or 10))
local MAX_GEMS_IN_A_CAVE <const> = 5

---@class caves.Cave
---@field text string
---@field exits table<string, string>
---@field gems integer

---@class caves.Player
---@field agent integer
---@field name string
---@field cave caves.Cave
---@field gems integer

---@type table<string, caves.Cave>
local caves = {
  mouth = { text = "the cave mouth, where daylight ends", exits = { north = "hall" }, gems = 1 },
  hall = { text = "a hall of dripping pillars", exits = { south = "mouth", east = "lake", west = "forge" }, gems = 0 },
  lake = { text = "the shore of a black lake", exits = { west = "hall" }, gems = 2 },
  forge = { text = "a forge that went cold long ago", exits = { east = "hall" }, gems = 0 },
}
---@type table<integer, caves.Player> by agent
local players = {}

---@param cave caves.Cave
---@param text string
---@param except? caves.Player
local function tell(cave, text, except)
  for _, player in pairs(players) do
    if player.cave == cave and player ~= except then actor.send(player.agent, "show", text) end
  end
end

---@param words string[]
---@return string
local function listed(words)
  table.sort(words)
  return table.concat(words, ", ")
end

---What a player can type. Each gives what that player sees.
---@type table<string, fun(player: caves.Player, rest: string): string>
local actions = {}

function actions.look(player)
  local exits, others = {}, {}
  for direction in pairs(player.cave.exits) do exits[#exits + 1] = direction end
  for _, other in pairs(players) do
    if other.cave == player.cave and other ~= player then others[#others + 1] = other.name end
  end
  local company = others[1] and (" With you: %s."):format(listed(others)) or ""
  local cave = player.cave
  return ("You are at %s. Exits: %s. Gems here: %d.%s"):format(cave.text, listed(exits), cave.gems, company)
end

for _, direction in ipairs { "north", "south", "east", "west" } do
  actions[direction] = function(player)
    local beyond = caves[player.cave.exits[direction]]
    if not beyond then return "There is only rock that way." end
    tell(player.cave, ("%s goes %s."):format(player.name, direction), player)
    tell(beyond, player.name .. " arrives.")
    player.cave = beyond
    return actions.look(player, "")
  end
end

function actions.take(player)
  if player.cave.gems == 0 then return "There is nothing to take." end
  player.cave.gems, player.gems = player.cave.gems - 1, player.gems + 1
  tell(player.cave, player.name .. " takes a gem.", player)
  return ("You take a gem, and have %d."):format(player.gems)
end

function actions.say(player, text)
  tell(player.cave, ("%s says: %s"):format(player.name, text), player)
  return "You say: " .. text
end

function actions.who()
  local scores = {}
  for _, player in pairs(players) do scores[#scores + 1] = ("%s (%d)"):format(player.name, player.gems) end
  return "In the caves: " .. listed(scores)
end

---Blocks until the player's agent has ended, however it does, and then removes the player.
---@param player caves.Player
local function watch(player)
  pcall(skynet.call, player.agent, "debug", "LINK")
  players[player.agent] = nil
  tell(player.cave, player.name .. " leaves the caves.")
end

local commands = {}

---@param agent integer
---@param name string
---@return boolean entered
---@return string text
function commands.enter(agent, name)
  if #name > 16 or not name:find "^%w+$" then return false, "A name is 1 to 16 letters or digits. Try again." end
  for _, player in pairs(players) do
    if player.name == name then return false, "That name is taken. Try again." end
  end
  local player = { agent = agent, name = name, cave = caves.mouth, gems = 0 }
  tell(player.cave, name .. " arrives.")
  players[agent] = player
  skynet.fork(watch, player)
  return true, actions.look(player, "")
end

---@param agent integer
---@param verb string
---@param rest string
---@return string? text nil for an unknown verb
function commands.act(agent, verb, rest)
  return actions[verb] and actions[verb](players[agent], rest)
end

local function grow_gems()
  for _, cave in pairs(caves) do
    if cave.gems < MAX_GEMS_IN_A_CAVE and math.random(2) == 1 then
      cave.gems = cave.gems + 1
      tell(cave, "A gem glints in the rock.")
    end
  end
end

actor.start { commands = commands, start = function() timer.every(GEM_MS, grow_gems) end }
