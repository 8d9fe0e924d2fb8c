-- Keeps services running. The service that starts a group is its supervisor, and the children end with it.
local skynet = require "skynet"
local Life = require "skyloom.private.child_life"

---@class skyloom.Child
---@field [integer] string|number the arguments of `skynet.newservice`
---@field name? string a ".name", which it gets once it is ready
---@field init? fun(address: integer) runs after each launch, and may block

---@class skyloom.SupervisorOptions
---@field [integer] skyloom.Child in the order in which they start
---@field strategy? "one_for_one"|"one_for_all"
---@field max_restarts? number
---@field within_s? number
---@field backoff_ms? number
---@field max_backoff_ms? number
---@field start_timeout_ms? number
---@field on_give_up? fun(reason: string) may block; by default the supervisor exits

---@class skyloom.RestartUnit children that are restarted together
---@field children skyloom.Child[]
---@field lives skyloom.Life[]
---@field problem string? the first since they were started

local DEFAULTS <const> = {
  strategy = "one_for_one", max_restarts = 5, within_s = 60, backoff_ms = 100, max_backoff_ms = 5000,
  start_timeout_ms = 60000, on_give_up = function() skynet.exit() end,
}
local CHILD_FIELDS <const> = { name = "string", init = "function" }

---@param child any
---@return string? problem
local function check_child(child)
  if type(child) ~= "table" or type(child[1]) ~= "string" then return 'it must be a table such as { "bank" }' end
  for key, value in pairs(child) do
    if math.type(key) == "integer" then
      if type(value) ~= "string" and type(value) ~= "number" then return "its arguments must be strings or numbers" end
    elseif not CHILD_FIELDS[key] then
      return ("there is no field %s"):format(key)
    elseif type(value) ~= CHILD_FIELDS[key] then
      return ("%s must be a %s"):format(key, CHILD_FIELDS[key])
    end
  end
  if child.name and not child.name:find "^%.%S+$" then return 'name must be a local one, such as ".bank"' end
end

---@param key any
---@param value any
---@return string? problem
local function check_option(key, value)
  if math.type(key) == "integer" then
    local problem = check_child(value)
    return problem and ("child %d: %s"):format(key, problem)
  end
  if not DEFAULTS[key] then return ("there is no option %s"):format(key) end
  if type(value) ~= type(DEFAULTS[key]) then return ("%s must be a %s"):format(key, type(DEFAULTS[key])) end
  if type(value) == "number" and (value < 0 or value ~= value) then return key .. " must be 0 or more" end
  if key == "strategy" and value ~= "one_for_one" and value ~= "one_for_all" then
    return 'strategy must be "one_for_one" or "one_for_all"'
  end
end

---@param milliseconds number
---@return integer
local function ticks(milliseconds)
  return math.ceil(math.min(milliseconds / 10, 0x7fffffff))
end

---@class skyloom.SupervisedGroup
---@field package options table with the defaults
---@field package units skyloom.RestartUnit[]
---@field package restarts { tick: integer, unit: skyloom.RestartUnit }[] those within `within_s`, oldest first
---@field package is_stopped boolean?
local Group = {}
Group.__index = Group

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
    local life, timeout_ms = Life.begin(child, on_change), group.options.start_timeout_ms
    local deadline = skynet.now() + ticks(timeout_ms)
    unit.lives[index] = life
    while not (life.is_running or unit.problem or group.is_stopped) do
      if skynet.now() >= deadline then return on_change(("did not start in %s ms"):format(timeout_ms)) end
      skynet.sleep(deadline - skynet.now(), unit)
    end
  end
end

---Blocks.
---@param unit skyloom.RestartUnit
local function stop_unit(unit)
  for index = #unit.lives, 1, -1 do unit.lives[index]:stop() end
end

---Counts a restart.
---@param group skyloom.SupervisedGroup
---@param unit skyloom.RestartUnit
---@return number? delay_ms nil if the limit has been reached
local function grant_restart(group, unit)
  local options, restarts, now = group.options, group.restarts, skynet.now()
  while restarts[1] and now - restarts[1].tick >= options.within_s * 100.0 do table.remove(restarts, 1) end
  if #restarts >= options.max_restarts then return nil end
  local delay_ms = math.min(options.backoff_ms, options.max_backoff_ms)
  for _, restart in ipairs(restarts) do
    if restart.unit == unit then delay_ms = math.min(delay_ms * 2.0, options.max_backoff_ms) end
  end
  restarts[#restarts + 1] = { tick = now, unit = unit }
  return delay_ms
end

---Blocks.
---@param group skyloom.SupervisedGroup
---@param problem string
local function give_up(group, problem)
  local options = group.options
  local reason = ("%s, after %d restarts in %s s"):format(problem, #group.restarts, options.within_s)
  skynet.error("supervisor: giving up: " .. reason)
  group:stop()
  options.on_give_up(reason)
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
      stop_unit(unit)
      if not group.is_stopped then skynet.sleep(ticks(delay_ms), unit) end
      if not group.is_stopped then start_unit(group, unit) end
    else
      skynet.wait(unit)
    end
  end
end

---Kills the children, the last first, and restarts them no more. Blocks until they have ended.
function Group:stop()
  self.is_stopped = true
  for index = #self.units, 1, -1 do
    skynet.wakeup(self.units[index])
    stop_unit(self.units[index])
  end
end

local supervisor = {}

---Starts the children in order, and blocks until all are ready. If one fails to start, it stops the others and raises.
---@param options skyloom.SupervisorOptions
---@return skyloom.SupervisedGroup
function supervisor.start(options)
  if type(options) ~= "table" or not options[1] then error("supervisor.start needs a table with children", 2) end
  local settings, units = setmetatable({}, { __index = DEFAULTS }), {}
  for key, value in pairs(options) do
    local problem = check_option(key, value)
    if problem then error("supervisor.start: " .. problem, 2) end
    settings[key] = value
  end
  for _, child in ipairs(options) do
    if settings.strategy == "one_for_one" or not units[1] then units[#units + 1] = { children = {}, lives = {} } end
    table.insert(units[#units].children, child)
  end
  local group = setmetatable({ options = settings, units = units, restarts = {} }, Group)
  for _, unit in ipairs(units) do
    start_unit(group, unit)
    if unit.problem then
      group:stop()
      error("supervisor.start: " .. unit.problem, 2)
    end
  end
  for _, unit in ipairs(units) do skynet.fork(supervise, group, unit) end
  return group
end

return supervisor
