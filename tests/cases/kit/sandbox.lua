-- case: the sandbox refuses each source of non-determinism with its file and line, or makes it deterministic
local check = require "check"
local recycle = require "skyloom.private.lockstep_client.recycle"
local rng = require "skyloom.rng"
local simulation = require "skyloom.simulation"
local states = require "skyloom.state"

-- The top of the module is line 1, `step` starts on line 2, and its body is line 3.
local function load_game(body, top, loader)
  local text = ("%s\nlocal function step(state)\n%s\nend\nreturn { step = step, init = function() return {} end }")
    :format(top or "", body)
  return (loader or simulation).load("game", function() return text, "rules/game.lua" end)
end

local function run(body, top, loader)
  local game = load_game(body, top, loader)
  return game:advance(game:init(1, 1), 1, {})
end

local function value(expression, top) return run("state.value = " .. expression, top).value end

local function expect(raised, problem, line)
  local start = ("rules/game.lua:%d: "):format(line or 3)
  check.ok(raised:sub(1, #start) == start and raised:find(problem, 1, true), raised .. "; not " .. start .. problem)
end

local function refused_at_load(body, problem, line) expect(check.fails(load_game, body), problem, line) end

local function refused(body, problem, top, line)
  local game = load_game(body, top)
  expect(check.fails(game.advance, game, {}, 1, {}), problem, line)
end

local function floats()
  refused_at_load("local _ = 4 / 2", "`/` gives a float")
  refused_at_load("local _ = 4 // 2/1", "`/` gives a float")
  refused_at_load("local _ = 2^2", "`^` gives a float")
  for literal in ("1.0 1. .5 1e3 1E-3 0x.8 0x1p4 0x1P-1 9223372036854775808"):gmatch "%S+" do
    refused_at_load("local _ = 1+" .. literal, literal .. " is a float")
  end
  refused_at_load("local _ = [==[\n]]\n]==] --[[\n]] .. '\\\n' / 1", "`/` gives a float", 7)
  refused_at_load("-- a comment\rlocal _ = 1 / 2", "`/` gives a float", 4)
  refused_at_load("local _ = '\\\\' / 2 -- '", "`/` gives a float")
  refused_at_load("local _ = = 1", "unexpected symbol")
  check.eq(value [==["1.5/2^#\"" .. '#\'/' .. [=[]]/#]=] --[[ 1.5 ]] .. 7//2 ..0xE+1 -- 1/2]==], "1.5/2^#\"#'/]]/#315")
  check.eq(value("0xffffffffffffffff + e1.e2", "local e1 = { e2 = 3 }"), 2)

  refused("tonumber '1.5'", 'tonumber gives a float for "1.5"')
  refused("tonumber '1e2'", "tonumber gives a float")
  check.eq(value "{ tonumber '12', tonumber('ff', 16), tonumber 'x' }", { 12, 255 })
  for _, sum in ipairs { "'1.5' + 1", "2 * '1.5'", "-'1.5'", "'3.5' // 1", "'1' - 1", "'1.5' % 1" } do
    refused("state.x = " .. sum, "attempt to perform arithmetic on a string")
  end
  refused("math.abs '1.5'", "attempt to compare")
  refused("local _ = ('d'):unpack('12345678')", "string.unpack is not available")
  refused("local _ = ('%5.2f'):format(1)", "%f differs between machines")
end

local function names()
  for name in ([[next os io print load dofile debug coroutine collectgarbage setmetatable getmetatable rawget rawset
    rawlen pcall xpcall package _G _VERSION math.random math.sin math.sqrt math.huge math.pi math.floor math.fmod
    string.dump string.pack misspelt]]):gmatch "%S+" do
    refused("local _ = " .. name, name .. " is not available in a simulation")
  end
  refused("math.random(6)", "use skyloom.rng")
  refused("score = 1", "cannot set the global score")
  refused("pairs = nil", "cannot set the global pairs")
  expect(check.fails(load_game, "", "function helper() end"), "cannot set the global helper", 1)
  refused_at_load("local _ENV = {}", "_ENV is not available")
  refused_at_load("local __length", "__length is not available")
  refused("math.min = nil", 'cannot set "min"')
  refused("fixed.vec2.add = nil", 'cannot set "add"', "local fixed = require 'skyloom.fixed'")
end

local function addresses()
  refused("tostring(state)", "the text of a table is its address")
  refused("string.format('%s', step)", "the text of a function is its address")
  refused("local _ = ('%s'):format({})", "the text of a table is its address")
  refused("local _ = ('%-8p'):format('text')", "%p differs between machines")
  refused("pairs { [state] = 1 }", "pairs cannot order a table that has a table as a key")
  refused("return tostring(state)", "its address", nil, 2)
  check.eq(value "('%d%%p %s %3s'):format(1, true, 'a'):upper() .. tostring(nil)", "1%P TRUE   Anil")
end

local function hidden_state()
  refused("count = count + 1", "count is a local of the module", "local count = 0")
  refused("local _\n_, last = 1, state", "last is a local of the module", "local last", 4)
  refused("tick()", "n is a local", "local tick = (function() local n = 0 return function() n = n + 1 end end)()", 1)
  refused("cache[1] = true", "cannot set 1: a module's tables are constant", "local cache = {}")
  refused("KINDS.orc.hp = 2", 'cannot set "hp"', "local KINDS = { orc = { hp = 1 } }")
  for _, change in ipairs { "insert(LIST, 1)", "remove(LIST)", "sort(LIST)", "move({ 1 }, 1, 1, 1, LIST)" } do
    refused("table." .. change, "a module's tables are constant", "local LIST = { 2, 1 }")
  end
  refused("rng.next(dice)", 'cannot set "state"', "local rng = require 'skyloom.rng' local dice = rng.new(1)")
  for _, iterator in ipairs { "pairs { 1 }", "('ab'):gmatch '.'" } do
    expect(check.fails(load_game, "take()", "local take = " .. iterator), "take holds an iterator", 2)
  end

  local game = load_game("state.seen = count count = 1 assert(state.ok)", "local count = 0")
  for _, ok in ipairs { true, false, true } do
    local state = { ok = ok }
    check.fails(game.advance, game, state, 1, {})
    check.eq(state.seen, 0, "what an earlier call left behind")
  end

  local constants = [[local copy, LIST, later = require("skyloom.state").copy, { n = { 7 } }
    for i = 1, 3 do LIST[i] = i * i end function later() return #LIST end]]
  check.eq(value("{ later(), table.concat(LIST, ' '), copy(LIST), table.unpack(LIST) }", constants),
    { 3, "1 4 9", { 1, 4, 9, n = { 7 } }, 1, 4, 9 })
  check.eq(run("for k, v in pairs(T) do state[k] = v end", "local T = { 1, a = false }"), { 1, a = false })
  check.eq(check.fails(states.hash, run("state.kind = ORC", "local ORC = {}")),
    "state.kind is a constant of the game: store a state.copy")
end

local function copies()
  local top = "local states = require 'skyloom.state'"
  check.eq(value("states.copy { ROW, ROW }", top .. " local ROW = { 1 }"), { { 1 }, { 1 } })
  refused("state.unit = { world = state } states.hash(state)", 'a table holds itself, through the key "world"', top)
  refused("local a = {} for _ = 1, 64 do a = { a } end states.copy(a)", "a value is more than 64 tables deep", top)
  refused("local a = { pairs } for _ = 1, 63 do a = { a } end states.hash(a)", "[1] is a function", top)
  local doubled = "local a = { ('x'):rep(1024):byte(1, -1) } for _ = 1, %d do a = { a, a } end states.copy(a)"
  refused(doubled:format(11), "a value repeats more than 1048576 items of tables that it holds twice", top)
  run(doubled:format(9), top)
end

local ORDER = [[local from = { b = 1, a = 1, B = 1, ["\xe9"] = 1, ["a\0"] = 1, [10] = 1, [-1] = 1, [2] = 1, gone = 1,
  [true] = 1, [false] = 1 } for key in pairs(from) do from.gone = nil state[#state + 1] = key end]]
local ORDERED = { false, true, -1, 2, 10, "B", "a", "a\0", "b", "\xe9" }

local function order()
  check.eq(run(ORDER), ORDERED)
  for count = 0, 40 do
    local list, sorted = {}, {}
    for index = 1, count do list[index] = { rank = index * 7 % 4, index = index } end
    for rank = 0, 3 do
      for _, item in ipairs(list) do sorted[#sorted + 1] = item.rank == rank and item or nil end
    end
    check.eq(load_game("table.sort(state, function(a, b) return a.rank < b.rank end)"):advance(list, 1, {}), sorted)
  end
  check.eq(run "state[1], state[2], state[3] = 'b', 'a', 'B' table.sort(state)", { "B", "a", "b" })
end

local function lists()
  check.eq(value "{ #'abc', -#{ 1, 2 } + 1, #{}, 2*#{ 1 }*3, #('a'):rep(4) .. '', not#'' }",
    { 3, -1, 0, 6, "4", false })
  refused("local _ = #state.missing", "attempt to get the length of nil")
  check.eq(run [[table.insert(state, 1) table.insert(state, 1, 2) table.insert(state, 3, 3) table.insert(state, 4)
    state.out = { table.remove(state, 1), table.remove(state), table.remove({}) }]], { 1, 3, out = { 2, 4 } })
  refused("table.insert(state, 2, 0)", "position 2 is not from 1 to 1")
  refused("table.remove({ 1 }, -1)", "position -1 is not from 1 to 2")

  -- Every pattern of holes in eight items, in a table that shrank to it and in one that grew to it.
  local game = load_game [[state.lengths = { #state, select("#", table.unpack(state)) }
    table.insert(state, 0) table.remove(state, 1)]]
  local lua_disagrees = false
  for pattern = 0, 255 do
    local shrunk, grown = { 1, 2, 3, 4, 5, 6, 7, 8 }, {}
    for index = 1, 8 do
      if pattern >> index - 1 & 1 == 1 then grown[index] = index else shrunk[index] = nil end
    end
    lua_disagrees = lua_disagrees or #shrunk ~= #grown
    check.eq(game:advance(shrunk, 1, {}), game:advance(grown, 1, {}))
  end
  check.ok(lua_disagrees)
end

-- A rollback copies a state into old tables, which have other sizes, dead keys and another order.
local function tables_with_a_past()
  local game = load_game([[local seen = { #state, select("#", table.unpack(state)), states.hash(state) }
    for key in pairs(state) do seen[#seen + 1], state[#seen * 3] = key, 0 end
    table.insert(state, 1, 0) table.remove(state) rng.shuffle(rng.new(1), state) state.seen = seen]],
    "local rng, states = require 'skyloom.rng', require 'skyloom.state'")
  local dice, old, lua_disagrees = rng.new(1), {}, false
  for _ = 1, 200 do
    local state = {}
    for index = 1, rng.range(dice, 0, 40) do
      state[index % 5 == 0 and "k" .. rng.range(dice, 1, 9) or rng.range(dice, -1, 16)] = index
    end
    local encoded = states.encode(state)
    old = recycle(old, state)
    check.eq(states.encode(old), encoded)
    lua_disagrees = lua_disagrees or #old ~= #state
    check.eq(game:advance(old, 1, {}), game:advance(states.decode(encoded), 1, {}))
  end
  check.ok(lua_disagrees)
end

-- Few machines have another locale installed, so a fresh copy of the kit is told that there is one.
local function locale()
  local name, fresh = "C", {}
  local globals = setmetatable({ os = { setlocale = function() return name end } }, { __index = _G })
  local root = debug.getinfo(1, "S").source:match "^@(.*)/" .. "/../../../lualib/"
  function globals.require(module)
    fresh[module] = fresh[module] or assert(loadfile(root .. module:gsub("%.", "/") .. ".lua", "t", globals))()
    return fresh[module]
  end
  local game = load_game(ORDER, nil, globals.require "skyloom.simulation")
  name = "C.UTF-8"
  check.eq(game:advance({}, 1, {}), ORDERED)
  name = "sv_SE.UTF-8"
  check.eq(check.fails(game.advance, game, {}, 1, {}),
    "a simulation needs the C locale, and this process has sv_SE.UTF-8 for collate")
  local mixed = { a = 1, B = 2, ["\xe9"] = 3, [""] = 4, ab = 5 }
  check.eq(fresh["skyloom.state"].encode(mixed), states.encode(mixed))
end

check.case(function()
  local strings = getmetatable ""
  floats()
  names()
  addresses()
  hidden_state()
  copies()
  order()
  lists()
  tables_with_a_past()
  locale()
  refused("require('skyloom.fixed').mul(1, nil)", "attempt to perform arithmetic on a nil value")
  refused("error {}", "raised a table")
  refused("local function dive() return 1 + dive() end dive()", "stack overflow")
  check.ok(getmetatable "" == strings and "1.5" + 1 == 2.5, "the host's strings are as they were")
end)
