-- case: a function is replaced wherever it is held, and one that is running finishes as it was
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
local skynet = require "skynet"
local check = require "check"
local rig = require "rig"

local function cached_and_classes()
  rig.write("unit", [[
    local Unit = {}
    Unit.__index = Unit
    local function bonus() return 1 end
    function Unit.new() return setmetatable({ hp = 10 }, Unit) end
    function Unit:attack() return self.hp + bonus() end
    function Unit.version() return 1 end
    function Unit.retired() end
    function Unit.counter(step)
      local total = 0
      return function() total = total + step; return total end
    end
    Unit.alias = Unit.version
    return Unit
  ]])
  local Unit = require "unit"
  local unit, version, counter = Unit.new(), Unit.version, Unit.counter(2)
  local holder, listeners = { Unit.version }, { [Unit.version] = "kept" }
  local later
  unit.hp = 5
  counter()
  rig.edit("unit", "bonus() return 1", "bonus() return 100", "version() return 1", "version() return 2",
    "function Unit.retired() end", "function Unit:__len() return self.hp end", "return total end", "return -total end",
    "alias = Unit.version", "alias = Unit.new")
  local waiting = coroutine.wrap(function(held) coroutine.yield(); later = held() end)
  waiting(Unit.version)
  check.eq(rig.reload("unit"):match "old code", nil)
  waiting()
  check.eq({ unit:attack(), #unit, version(), holder[1](), later, counter() }, { 105, 5, 2, 2, 2, -4 })
  check.eq(listeners[Unit.version], "kept")
  check.ok(version == Unit.version and Unit.alias == Unit.new and Unit.retired == nil)
  check.ok(getmetatable(Unit.new()) == getmetatable(unit))
end

local function in_flight()
  rig.write("bank", [[
    local skynet = require "skynet"
    local bank, total = {}, 0
    local function fee() return 1 end
    function bank.pay(token)
      if token then skynet.wait(token) end
      total = total + fee()
      return "old", total
    end
    bank.hooks = {}
    for index = 1, 20 do bank.hooks[function() return index, "old" end] = true end
    return bank
  ]])
  local bank, token, outcome, met = require "bank", {}, nil, {}
  skynet.fork(function() outcome = { bank.pay(token) } end)
  skynet.fork(function()
    for hook in pairs(bank.hooks) do
      if #met == 5 then skynet.wait(met) end
      met[#met + 1] = { hook() }
    end
  end)
  skynet.yield()
  rig.edit("bank", "return 1", "return 10", 'return "old"', 'return "new"', 'index, "old"', 'index, "new"')
  rig.has(rig.reload "bank", "old code is still running or held: " .. rig.path "bank" .. ":4")
  check.eq({ bank.pay() }, { "new", 10 })
  skynet.wakeup(token)
  skynet.wakeup(met)
  check.eventually(function() return outcome and #met == 20 end)
  check.eq(outcome, { "old", 20 })
  local sum = 0
  for position, result in ipairs(met) do
    check.eq(result[2], position <= 5 and "old" or "new")
    sum = sum + result[1]
  end
  check.eq(sum, 210, "a loop over functions meets each once")
end

local function told_apart()
  rig.write("hooks", [[
    local hooks = {}
    function hooks.install(on, secret)
      on("login", function() return "login 1" end)
      on("logout", function() return "logout 1" end)
      on("same", function() return "first 1" end)
      on("same", function() return "second 1" end)
      on("needs", function() return "needs 1" end)
    end
    return hooks
  ]])
  local installed = {}
  require("hooks").install(function(_, hook) installed[#installed + 1] = hook end, "secret")
  local function results()
    local list = {}
    for index, hook in ipairs(installed) do list[index] = hook() end
    return list
  end
  rig.edit("hooks", 'on("login"', 'on("extra", function() return "extra" end) on("login"', "login 1", "login 2",
    "logout 1", "logout 2", "first 1", "first 2", '"needs 1"', "secret")
  rig.has(rig.reload "hooks", "hooks.lua:7")
  check.eq(results(), { "login 2", "logout 2", "first 1", "second 1", "needs 1" })
  -- What was left behind is taken up when it can be.
  rig.edit("hooks", "return secret", 'return "needs 3"')
  rig.reload "hooks"
  check.eq(results()[5], "needs 3")
end

-- The compiler words these differently past 255 constants.
local function large()
  local lines = { "local big = {}", "function big:make() return self:wrap(function() return 1 end) end" }
  for index = 1, 300 do lines[#lines + 1] = ("function big.f%d() return %d end"):format(index, index) end
  rig.write("big", table.concat(lines, "\n") .. "\nfunction big:wrap(f) return f end return big")
  local big = require "big"
  local held, made = { big.f253, big.f254, big.f255, big.f256, big.f300 }, big:make()
  rig.edit("big", "local big = {}", "local big = { a = 'b', c = 'd' }", "return 1 end)", "return 2 end)")
  check.eq(rig.reload("big"):match "old code", nil)
  check.eq(held, { big.f253, big.f254, big.f255, big.f256, big.f300 })
  check.eq({ made(), big.f255() }, { 2, 255 })
end

local function timers_and_finalizers()
  rig.write("pool", [[
    local pool, Handle, closed = {}, {}, 0
    function Handle.__gc() closed = closed + 1 end
    pool.spare = setmetatable({}, Handle)
    function pool.closed() return closed end
    function pool.ring() pool.rung = "old" end
    return pool
  ]])
  local pool = require "pool"
  local timer = skynet.timeout(1000000, pool.ring)
  rig.edit("pool", "closed + 1", "closed + 10", '"old"', '"new"')
  check.eq(rig.reload("pool"):match "old code", nil, "what a pending timer will run")
  skynet.killthread(timer)
  collectgarbage()
  check.eq(pool.closed(), 0)
  pool.spare = nil
  collectgarbage()
  check.eq(pool.closed(), 10)
end

check.case(function()
  timers_and_finalizers()
  cached_and_classes()
  in_flight()
  told_apart()
  large()
end)
