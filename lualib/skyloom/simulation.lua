-- Runs a game's rules in a sandbox in which non-determinism is hard to write. Plain Lua 5.4 with its `debug` library.
-- Only `simulation.load` can block, and only if its `read` does.
--
-- `pairs` goes through false, true, integers upwards, and then strings by their bytes; other keys raise. A stored
-- iterator is refused at load. A violation in a tail call is reported at its caller, or at the hook's first line.
-- The sandbox cannot see the locale on a host without `os.setlocale`. Nor can it see that `for i = "1", 3` counts in
-- floats, until one reaches the state. A `__gc` of the host's may run during a hook, and then has the sandbox's string
-- methods: it should write `string.format(...)`, not `text:format(...)`.
local keys = require "skyloom.private.determinism.keys"
local readonly = require "skyloom.private.determinism.readonly"
local Sandbox = require "skyloom.private.determinism.sandbox"
local states = require "skyloom.state"

local math_type = math.type

local HOOKS <const> = { "init", "step", "join", "leave", "ai", "result" }
local IS_REQUIRED <const> = { init = true, step = true }

---@param name string
---@param value any
local function check_integer(name, value)
  if math_type(value) ~= "integer" then error(("%s must be an integer, not %s"):format(name, keys.kind(value)), 3) end
end

---One game's rules. It holds nothing of a match, so it may serve any number of them.
---@class skyloom.Simulation
---@field code_hash integer of all the game's sources, but not their file names, kind of line end or byte-order mark
---@field has_ai boolean
---@field package game table<string, function?>
---@field package sandbox skyloom.Sandbox
local Simulation = {}
Simulation.__index = Simulation

---Raises unless a hook gave what a state can hold.
---@package
---@param hook string
---@param make_copy fun(value: any): any
---@param value any
---@return any copy
function Simulation:checked(hook, make_copy, value)
  local is_plain, copy = pcall(make_copy, value)
  if not is_plain then error(("%s: in what %s gave, %s"):format(self:position(hook), hook, copy), 0) end
  return copy
end

---@package
---@param hook string
---@return string position its file and line
function Simulation:position(hook)
  return Sandbox.position(self.game[hook])
end

---@param seed integer
---@param player_count integer
---@param data? any the match's start data, of which the game gets a copy
---@return table state at frame 0
function Simulation:init(seed, player_count, data)
  check_integer("a seed", seed)
  check_integer("a player count", player_count)
  local is_plain, copy = pcall(states.copy, data)
  if not is_plain then error("in the start data, " .. copy, 2) end
  local state = self.sandbox:call(self.game.init, seed, player_count, copy)
  if type(state) ~= "table" then
    error(("%s: init must give a table, not %s"):format(self:position "init", keys.kind(state)), 0)
  end
  return self:checked("init", states.copy, state)
end

---Runs one frame: the game's `leave` for each of `left`, its `join` for each of `joined`, then its `step`.
---If it raises, the state is half changed.
---@param state table which is changed
---@param frame integer
---@param inputs table<integer, integer> by slot; the game gets a copy
---@param joined? integer[]
---@param left? integer[]
---@return table state
function Simulation:advance(state, frame, inputs, joined, left)
  check_integer("a frame", frame)
  local own_inputs = {}
  for slot, input in next, inputs do
    check_integer("an input", input)
    own_inputs[slot] = input
  end
  for index = 1, left and #left or 0 do check_integer("a slot", assert(left)[index]) end
  for index = 1, joined and #joined or 0 do check_integer("a slot", assert(joined)[index]) end

  local game, sandbox = self.game, self.sandbox
  if left and game.leave then
    for _, slot in ipairs(left) do sandbox:call(game.leave, state, slot) end
  end
  if joined and game.join then
    for _, slot in ipairs(joined) do sandbox:call(game.join, state, slot) end
  end
  sandbox:call(game.step, state, frame, own_inputs)
  return state
end

---@param state table which the game can only read
---@param slot integer
---@return integer input 0 if the game has no `ai`
function Simulation:ai(state, slot)
  check_integer("a slot", slot)
  if not self.game.ai then return 0 end
  local input = self.sandbox:call(self.game.ai, readonly.view(state), slot)
  if math_type(input) ~= "integer" then
    error(("%s: ai must give an integer, not %s"):format(self:position "ai", keys.kind(input)), 0)
  end
  return input
end

---@param state table which the game can only read
---@return any result plain data that shares nothing with the state; nil while the match goes on
function Simulation:result(state)
  if not self.game.result then return nil end
  return self:checked("result", readonly.copy, self.sandbox:call(self.game.result, readonly.view(state)))
end

---@param name string
---@return string? text
---@return string file or why there is no text
local function read_from_path(name)
  local file, problem = package.searchpath(name, package.path)
  if not file then return nil, problem or "" end
  local handle <close>, open_problem = io.open(file, "rb")
  if not handle then return nil, open_problem or file end
  local text, read_problem = handle:read "a"
  return text, read_problem or file
end

local simulation = {}

---Loads a game, and the modules that it requires. Raises, with the file and line, for a violation.
---@param name string the game's module
---@param read? skyloom.ReadSource by default it searches `package.path`
---@return skyloom.Simulation
function simulation.load(name, read)
  local sandbox = Sandbox.new(read or read_from_path)
  local module = sandbox:load(name)
  if type(module) ~= "table" then error(("%s must give a table, not %s"):format(name, keys.kind(module)), 2) end
  local game = {}
  for _, hook in ipairs(HOOKS) do
    game[hook] = module[hook]
    if type(game[hook]) ~= "function" and (IS_REQUIRED[hook] or game[hook] ~= nil) then
      error(("%s of the game %s must be a function, not %s"):format(hook, name, keys.kind(game[hook])), 2)
    end
  end
  local code_hash = states.hash(sandbox.source_hashes)
  return setmetatable({ code_hash = code_hash, has_ai = game.ai ~= nil, game = game, sandbox = sandbox }, Simulation)
end

return simulation
