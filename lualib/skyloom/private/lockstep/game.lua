-- The game's code in a room: its simulation and `on_frame`. Whatever that does, it harms no other room.
local skynet = require "skynet"
local core = require "skyloom.private.lockstep.core"
local host = require "skyloom.private.host"
local simulation = require "skyloom.simulation"
local states = require "skyloom.state"

local set_time_limit = host.set_time_limit

---@class skyloom.RoomGame
---@field code_hash integer
---@field result any
---@field package settings skyloom.RoomSettings
---@field package simulation skyloom.Simulation? none in a relay
---@field package state table?
---@field package problem string? why the game's code has not finished, or will not have if it is stopped now
---@field package has_on_frame_failed boolean?
local Game = {}
Game.__index = Game

---@type table<string, skyloom.Simulation>
local loaded = {}

local LIMIT <const> = setmetatable({}, { __close = function() set_time_limit(nil) end })

local RETURNED <const> = {}
---@type thread?
local idle_runner

---@param callback function
local function call(callback, ...)
  callback(...)
end

---@return thread # a plain coroutine for `on_frame`, which cannot block in one and so hold up its room
local function new_runner()
  local runner = coroutine.create(function()
    while true do call(coroutine.yield(RETURNED)) end
  end)
  coroutine.resume(runner)
  return runner
end

---Runs the game's code. If that loops, the coroutine is stopped, so the caller looks for `problem` as it is closed.
---@package
---@param method function
function Game:run(method, ...)
  local _ <close> = LIMIT
  self.problem = "it has run for longer than max_step_ms"
  set_time_limit(self.settings.max_step_ms)
  local ok, problem = pcall(method, self, ...)
  self.problem = not ok and tostring(problem) or nil
end

---@package
function Game:initialize()
  local settings = self.settings
  local name = settings.game --[[@as string]]
  -- A relay's game need not be in Lua.
  if settings.relay and not loaded[name] and not package.searchpath(name, package.path) then return end
  local rules = loaded[name] or simulation.load(name)
  loaded[name], self.code_hash = rules, rules.code_hash
  if settings.relay then return end
  if settings.on_drop == "ai" and not rules.has_ai then error('on_drop is "ai", but it has no ai', 0) end
  self.simulation, self.state = rules, rules:init(settings.seed, settings.players, settings.data)
  -- A state that is too large fails here, and not once the players have come.
  states.encode(self.state)
end

---Blocks, and raises if the game cannot begin.
---@param settings skyloom.RoomSettings
---@return skyloom.RoomGame
function Game.new(settings)
  local self = setmetatable({ settings = settings, code_hash = 0 }, Game)
  if not settings.game then return self end
  local is_done = false
  host.timeout_at(0, function()
    local _ <close> = setmetatable({}, { __close = function()
      is_done = true
      skynet.wakeup(self)
    end })
    self:run(self.initialize)
  end)
  repeat skynet.wait(self) until is_done
  if self.problem then error(("lockstep: the game %s cannot begin: %s"):format(settings.game, self.problem), 0) end
  return self
end

---@package
---@param number integer
---@param inputs integer[]
function Game:tell_frame(number, inputs)
  local thread = idle_runner or new_runner()
  idle_runner = nil
  local ok, problem = coroutine.resume(thread, self.settings.on_frame, number, inputs, self.state)
  if problem == RETURNED then idle_runner = thread end
  if ok or self.has_on_frame_failed then return end
  self.has_on_frame_failed = true
  local text = "lockstep: on_frame has failed at frame %d, and its later failures in this room are not logged: %s"
  skynet.error(debug.traceback(thread, text:format(number, problem)))
end

---@package
---@param absent integer[] slots
---@param stand_ins table<integer, integer> gets their inputs
function Game:ask_ai(absent, stand_ins)
  for _, slot in ipairs(absent) do stand_ins[slot] = self.simulation:ai(self.state, slot) end
end

---@package
---@param room userdata
function Game:play(room)
  local rules, state = self.simulation, self.state --[[@as table]]
  local number, inputs, joined, left = core.frame(room)
  if rules then
    rules:advance(state, number, inputs, joined, left)
    core.record_state(room, states.encode(state))
    self.result = rules:result(state)
    if self.result ~= nil then core.finish(room, "the game has a result") end
  end
  if self.settings.on_frame then self:tell_frame(number, inputs) end
end

---Seals the frame that is due, and runs it.
---@param room userdata
---@param send fun() is called in between, so that the clients need not wait for the step. Clients choose what
---that costs, so it is not part of the game's time.
function Game:seal(room, send)
  local absent, stand_ins = self.settings.on_drop == "ai" and core.absent(room), nil
  if absent and absent[1] then
    stand_ins = {}
    self:run(self.ask_ai, absent, stand_ins)
    if self.problem then return end
  end
  core.seal(room, stand_ins)
  if not (self.simulation or self.settings.on_frame) then return end
  send()
  self:run(self.play, room)
end

---@return string? problem once, if the last frame has raised or was stopped
function Game:take_problem()
  local problem = self.problem
  self.problem = nil
  return problem
end

return Game
