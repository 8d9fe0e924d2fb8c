-- Keeps services running. The service that starts a group is its supervisor, and the children end with it.
local skynet = require "skynet"
local Life = require "skyloom.private.child_life"
local host = require "skyloom.private.host"
local options = require "skyloom.private.options"

---@class skyloom.Child
---@field [integer] string|number the arguments of `skynet.newservice`
---@field name? string a ".name", which it gets after `init`; if another service has it, the start has failed
---@field init? fun(address: integer) runs in the supervisor after each launch, and may block or fail the start

---@class skyloom.SupervisorOptions
---@field [integer] skyloom.Child in the order in which they start
---@field strategy? "one_for_one"|"one_for_all" by default the first; the second stops the others too, the last first
---@field max_restarts? number within `within_s`, by default 5; with `math.huge` it never gives up
---@field within_s? number by default 60
---@field backoff_ms? number the wait before a restart, by default 100; it doubles for each one within `within_s`
---@field max_backoff_ms? number by default 5,000
---@field start_timeout_ms? number for a child's start and `init`, by default 60,000
---@field stop_timeout_ms? number for a child's stop hook and its own children, by default 5,000; then it is killed
---@field on_give_up? fun(reason: string) runs once the children are stopped, and may block; by default it exits

---@class skyloom.RestartUnit children that are restarted together
---@field children skyloom.Child[]
---@field lives skyloom.Life[]
---@field problem string? the first since they were started

local DEFAULTS <const> = {
  strategy = "one_for_one", max_restarts = 5, within_s = 60, backoff_ms = 100, max_backoff_ms = 5000,
  start_timeout_ms = 60000, stop_timeout_ms = 5000, on_give_up = function() skynet.exit() end,
}
local TYPES <const> = {
  strategy = "string", max_restarts = "number", within_s = "number", backoff_ms = "number", max_backoff_ms = "number",
  start_timeout_ms = "number", stop_timeout_ms = "number", on_give_up = "function",
}

local expect = options.expect

---As `options.read`, for a table that is also a list.
---@param owner string
---@param given table
---@param types table<string, string>
---@return table named
---@return table<integer, any> items
local function read_mixed(owner, given, types)
  local named, items = {}, {}
  for key, value in pairs(given) do (math.type(key) == "integer" and items or named)[key] = value end
  return options.read(owner, named, types, {}), items
end

---Raises for a bad one.
---@param owner string
---@param child any
local function check_child(owner, child)
  expect(owner, type(child) == "table" and type(child[1]) == "string", 'it must be a table such as { "bank" }')
  local named, words = read_mixed(owner, child, { name = "string", init = "function" })
  for _, word in pairs(words) do
    expect(owner, type(word) == "string" or type(word) == "number", "its arguments must be strings or numbers")
  end
  expect(owner, not named.name or named.name:find "^%.%S+$", 'name must be a local one, such as ".bank"')
end

---Raises for a bad option or child.
---@param given any
---@return table settings with the defaults
local function read_settings(given)
  expect("supervisor", type(given) == "table" and given[1], "start needs a table with children")
  local settings, children = read_mixed("supervisor", given, TYPES)
  for index, child in pairs(children) do check_child("supervisor: child " .. index, child) end
  for name, value in pairs(settings) do
    expect("supervisor", type(value) ~= "number" or value >= 0, "%s must be 0 or more", name)
  end
  local strategy = setmetatable(settings, { __index = DEFAULTS }).strategy
  local is_known = strategy == "one_for_one" or strategy == "one_for_all"
  expect("supervisor", is_known, 'strategy must be "one_for_one" or "one_for_all"')
  return settings
end

---@param milliseconds number
---@return integer
local function ticks(milliseconds)
  return math.ceil(math.min(milliseconds / 10, 0x7fffffff))
end

---@class skyloom.SupervisedGroup
---@field package settings table with the defaults
---@field package units skyloom.RestartUnit[]
---@field package restarts { tick: integer, unit: skyloom.RestartUnit }[] those within `within_s`, oldest first
---@field package is_stopped boolean?
local Group = {}
Group.__index = Group

---@type skyloom.SupervisedGroup[] those that have children, oldest first
local groups = {}

---Blocks until all of a unit's children are ready, or it has a problem.
---@param group skyloom.SupervisedGroup
---@param unit skyloom.RestartUnit
local function start_unit(group, unit)
  unit.lives, unit.problem = {}, nil
  for index, child in ipairs(unit.children) do
    if unit.problem or group.is_stopped then return end
    local function on_change(problem)
      unit.problem = unit.problem or problem and ("%s %s"):format(child.name or child[1], problem)
      skynet.wakeup(unit)
    end
    local life, timeout_ms = Life.begin(child, on_change), group.settings.start_timeout_ms
    local deadline = skynet.now() + ticks(timeout_ms)
    unit.lives[index] = life
    while not (life.is_running or unit.problem or group.is_stopped) do
      if skynet.now() >= deadline then return on_change(("did not start in %s ms"):format(timeout_ms)) end
      skynet.sleep(deadline - skynet.now(), unit)
    end
  end
end

---Blocks.
---@param group skyloom.SupervisedGroup
---@param unit skyloom.RestartUnit
local function stop_unit(group, unit)
  for index = #unit.lives, 1, -1 do unit.lives[index]:stop(ticks(group.settings.stop_timeout_ms)) end
end

---Counts a restart.
---@param group skyloom.SupervisedGroup
---@param unit skyloom.RestartUnit
---@return number? delay_ms nil if the limit has been reached
local function grant_restart(group, unit)
  local settings, restarts, now = group.settings, group.restarts, skynet.now()
  while restarts[1] and now - restarts[1].tick >= settings.within_s * 100.0 do table.remove(restarts, 1) end
  if #restarts >= settings.max_restarts then return nil end
  local delay_ms = math.min(settings.backoff_ms, settings.max_backoff_ms)
  for _, restart in ipairs(restarts) do
    if restart.unit == unit then delay_ms = math.min(delay_ms * 2.0, settings.max_backoff_ms) end
  end
  restarts[#restarts + 1] = { tick = now, unit = unit }
  return delay_ms
end

---Blocks.
---@param group skyloom.SupervisedGroup
---@param problem string
local function give_up(group, problem)
  local settings = group.settings
  local reason = ("%s, after %d restarts in %s s"):format(problem, #group.restarts, settings.within_s)
  skynet.error("supervisor: giving up: " .. reason)
  group:stop()
  settings.on_give_up(reason)
end

---Blocks until the group is stopped.
---@param group skyloom.SupervisedGroup
---@param unit skyloom.RestartUnit
local function supervise(group, unit)
  while not group.is_stopped do
    if unit.problem then
      local delay_ms = grant_restart(group, unit)
      if not delay_ms then return give_up(group, unit.problem) end
      skynet.error(("supervisor: restarting in %.0f ms: %s"):format(delay_ms, unit.problem))
      stop_unit(group, unit)
      if not group.is_stopped then skynet.sleep(ticks(delay_ms), unit) end
      if not group.is_stopped then start_unit(group, unit) end
    else
      skynet.wait(unit)
    end
  end
end

---Stops the children, the last first, and restarts them no more. Blocks until they have ended.
function Group:stop()
  self.is_stopped = true
  for index = #self.units, 1, -1 do
    skynet.wakeup(self.units[index])
    stop_unit(self, self.units[index])
  end
  for index = #groups, 1, -1 do
    if groups[index] == self then table.remove(groups, index) end
  end
end

function host.stop_children()
  while groups[1] do groups[#groups]:stop() end
end

local supervisor = {}

---Starts the children in order, and blocks until all are ready. If one fails to start, it stops the others and raises.
---@param given skyloom.SupervisorOptions
---@return skyloom.SupervisedGroup
function supervisor.start(given)
  local settings, units = read_settings(given), {}
  for _, child in ipairs(given) do
    if settings.strategy == "one_for_one" or not units[1] then units[#units + 1] = { children = {}, lives = {} } end
    table.insert(units[#units].children, child)
  end
  local group = setmetatable({ settings = settings, units = units, restarts = {} }, Group)
  groups[#groups + 1] = group
  for _, unit in ipairs(units) do
    start_unit(group, unit)
    if unit.problem then
      group:stop()
      error("supervisor: " .. unit.problem, 2)
    end
  end
  for _, unit in ipairs(units) do skynet.fork(supervise, group, unit) end
  return group
end

return supervisor
