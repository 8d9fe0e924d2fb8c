-- The rules and the scores. Each command gives what it told the players, which makes it easy to test.
local actor = require "skyloom.actor"
local pubsub = require "skyloom.pubsub"
local dice = require "dice"

local GOAL <const> = 20

---@type table<string, integer>
local scores = {}

---@param format string
---@param ... string|integer
---@return string
local function announce(format, ...)
  local text = format:format(...)
  pubsub.publish("room", text)
  return text
end

local commands = {}

---@param name string
function commands.join(name)
  return announce("%s joins. Type roll; the first to %d wins.", name, GOAL)
end

---@param name string
function commands.leave(name)
  scores[name] = nil
  return announce("%s leaves.", name)
end

---@param name string
---@param line string
function commands.hear(name, line)
  if line ~= "roll" then return announce("%s says: %s", name, line) end
  local roll = dice.roll(6)
  local score = (scores[name] or 0) + roll
  if score >= GOAL then
    scores = {}
    return announce("%s rolls %d, and wins! A new race begins.", name, roll)
  end
  scores[name] = score
  return announce("%s rolls %d, and has %d.", name, roll, score)
end

actor.start { commands = commands }
