-- case: a simulation loads a game's modules, hashes their code, and calls its hooks in order
local check = require "check"
local simulation = require "skyloom.simulation"

local function load_game(sources)
  return simulation.load("game", function(name) return sources[name], sources[name] and name .. ".lua" end)
end

local function with_hooks(hooks)
  return load_game { game = "return { init = function() return {} end, step = function() end,\n" .. hooks .. " }" }
end

local SOURCES = {
  game = [[
local rng, rules = require "skyloom.rng", require "game.rules"
assert(... == "game" and rules == require "game.rules")
local function log(state, ...) state.log[#state.log + 1] = table.concat({ ... }, " ") end
return {
  init = function(seed, players, data) return { rng = rng.new(seed), players = players, data = data, log = {} } end,
  step = function(state, frame, inputs) log(state, "step", frame, table.unpack(inputs)) inputs[1] = nil end,
  join = function(state, slot) log(state, "join", slot) end,
  leave = function(state, slot) log(state, "leave", slot) end,
  ai = function(state, slot) return #state.log * 10 + slot end,
  result = function(state) if #state.log >= rules.LENGTH then return { state.data, rules.PRIZE } end end,
}]],
  ["game.rules"] = "return {\n  LENGTH = 5, PRIZE = { 'cup' } }",
}

local function hooks()
  local game, data, inputs = load_game(SOURCES), { map = "moor" }, { 4, 5 }
  local state = game:init(9, 2, data)
  check.eq(state, { rng = require("skyloom.rng").new(9), players = 2, data = data, log = {} })
  check.ok(state.data ~= data and game.has_ai)
  game:advance(state, 1, inputs)
  check.eq({ game:result(state), game:ai(state, 2), inputs }, { nil, 12, { 4, 5 } })
  game:advance(state, 2, inputs, { 2, 1 }, { 2 })
  check.eq(state.log, { "step 1 4 5", "leave 2", "join 2", "join 1", "step 2 4 5" })
  local result = game:result(state)
  check.eq(result, { data, { "cup" } })
  check.ok(result[1] ~= state.data and getmetatable(result[2]) == nil)

  check.ok(check.fails(game.init, game, 1.5, 2):find "a seed must be an integer, not a float")
  check.ok(check.fails(game.init, game, 1, 2, { speed = 0.5 }):find "in the start data, state.speed is a float")
  check.ok(check.fails(game.advance, game, state, 3, { 1.0 }):find "an input must be an integer, not a float")
  check.ok(check.fails(game.advance, game, state, 3, {}, { "1" }, { 1 }):find "a slot must be an integer")
  check.eq(#state.log, 5)

  game = with_hooks ""
  check.eq({ game.has_ai, game:ai({}, 1), game:advance({}, 1, {}, { 1 }, { 2 }), game:result {} }, { false, 0, {} })
  check.eq(with_hooks("result = function() return false end"):result {}, false)
end

local function misbehaving_hooks()
  local function fails(hook, code, problem)
    local game, state = with_hooks(hook .. " = function(state) " .. code .. " end"), { units = { { hp = 1 } } }
    local raised = check.fails(game[hook], game, hook == "init" and 1 or state, 1)
    check.eq(raised:sub(1, #problem + 12), "game.lua:2: " .. problem)
    check.eq(state, { units = { { hp = 1 } } })
  end
  fails("init", "", "init must give a table, not nil")
  fails("init", "return { on = pairs }", "in what init gave, state.on is a function")
  fails("ai", "return 'left'", "ai must give an integer, not a string")
  fails("ai", "state.units[1].hp = 2", 'cannot set "hp": ai and result')
  fails("ai", "for _, unit in pairs(state.units) do unit.hp = 2 end", 'cannot set "hp": ai and result')
  fails("result", "table.remove(state.units)", "cannot set 1: ai and result")
  fails("result", "return pairs", "in what result gave, state is a function")
  fails("result", "local a = {} a.me = a return a", 'in what result gave, a table holds itself, through the key "me"')
  local game = with_hooks [[ai = function(state)
    for _, unit in ipairs(state) do if unit == state[2] then return unit.id end end
  end]]
  check.eq(game:ai({ { id = 1 }, { id = 2 } }, 1), 2)
end

local function code_hashes()
  local function hash(change_game, change_rules)
    local sources = { game = change_game(SOURCES.game), ["game.rules"] = change_rules(SOURCES["game.rules"]) }
    return load_game(sources).code_hash
  end
  local function windows(text) return "\xEF\xBB\xBF" .. text:gsub("\n", "\r\n") end
  local function edited(text) return text .. " " end
  local original = hash(tostring, tostring)
  check.eq(original, -8431906058507558720, "the hash that replays hold")
  check.eq(hash(windows, windows), original)
  check.ok(hash(edited, tostring) ~= original and hash(tostring, edited) ~= original)
end

local function loading()
  local function fails(problem, sources) check.eq(check.fails(load_game, sources):sub(-#problem), problem) end
  fails("cannot read the module game: not found", {})
  fails("game.lua:1: cannot read the module map: not found", { game = "require 'map'" })
  fails("map.lua:2: 0.5 is a float: use an integer, or fixed.parse with text",
    { game = "require 'map'", map = "\nreturn 0.5" })
  fails("map.lua:1: game requires itself", { game = "require 'map'", map = "require 'game'" })
  fails('game.lua:1: "../secret" is not the name of a module', { game = "require '../secret'" })
  fails("game.lua:1: skynet is not available in a simulation, which has skyloom.fixed, skyloom.rng and skyloom.state",
    { game = "require 'skynet'" })
  fails("game must give a table, not a boolean", { game = "" })
  fails("step of the game game must be a function, not nil", { game = "return { init = function() end }" })
  fails("attempt to load a binary chunk (mode is 't')", { game = string.dump(load "") })
  local game = with_hooks "step = function() require 'map' end"
  check.eq(check.fails(game.advance, game, {}, 1, {}),
    "game.lua:2: require map at the top of the file, for the code hash")

  -- While `read` blocks, the rest of the host runs with its own strings.
  local resume = coroutine.wrap(simulation.load)
  local wanted = resume("game", coroutine.yield)
  while type(wanted) == "string" do
    check.eq(("%.1f"):format("1" + 1), "2.0")
    wanted = resume(SOURCES[wanted], wanted)
  end
  check.ok(wanted.has_ai)

  game = simulation.load "counting_game"
  check.eq(game:advance(game:init(1, 1), 1, { 3 }), { total = 3 })
  check.ok(check.fails(game.advance, game, {}, 1, {}):find "counting_game%.lua:4: attempt to perform arithmetic")
  check.ok(check.fails(simulation.load, "absent"):find "cannot read the module absent: no file")
end

check.case(function()
  hooks()
  misbehaving_hooks()
  loading()
  code_hashes()
end)
