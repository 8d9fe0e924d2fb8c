-- case: a kind of entity is reloaded with its residents in place, and a change of what is stored is refused
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
local skynet = require "skynet"
local check = require "check"
local entity = require "skyloom.entity"
local rig = require "rig"

check.case(function()
  rig.write("hero", [[
    local skynet = require "skynet"
    local Hero = require("skyloom.entity").define("hero", { state = { gold = 100 }, version = 1 })
    local WAGE <const> = 1
    function Hero:on_activate() self.born = skynet.hpc() end
    function Hero:title() return "squire" end
    function Hero.command:work(gate)
      while gate and not skynet.getenv(gate) do
        if not skynet.getenv "waiting" then skynet.setenv("waiting", 1) end
        skynet.sleep(1)
      end
      self.state.gold = self.state.gold + WAGE
      return self.state.gold
    end
    function Hero.command:rest() self:after(1e9, "rest") end
    function Hero.query:who() return self:title(), self.born end
    return Hero
  ]])
  skynet.setenv("entities", "hero")
  skynet.newservice "skyloom_entities"
  local ann, slow = entity.ref("hero", "ann"), nil
  check.eq(ann:work(), 101)
  entity.ref("hero", "debtor"):work()
  entity.ref("hero", "debtor"):rest()
  local _, born = ann:who()
  skynet.fork(function() slow = entity.ref("hero", "bob"):work "go" end)
  check.eventually(function() return skynet.getenv "waiting" end)

  rig.edit("hero", "<const> = 1", "<const> = 5", "squire", "knight", "gold = 100", "gold = 7", "return Hero", [[
    function Hero.command:spend(gold) self.state.gold = self.state.gold - gold; return self.state.gold end
    function Hero.command:owe(gold)
      self:send("hero", self.id, "spend", gold)
      self:after(0, "spend", gold)
      self:schedule("debt", 0, "spend", gold)
    end
    return Hero]])
  rig.reload "hero"
  skynet.setenv("go", 1)
  check.eq(check.eventually(function() return slow end), 101)
  check.eq({ ann:who() }, { "knight", born })
  check.eq({ ann:work(), ann:spend(6), entity.ref("hero", "new"):work() }, { 106, 100, 12 })
  entity.ref("hero", "debtor"):owe(2)
  check.eventually(function() return entity.ref("hero", "debtor"):spend(0) == 95 end)

  for _, refusal in ipairs {
    { "version = 1", "version = 2", "entity hero: a change of its version needs a restart" },
    { "gold = 7", "gold = 7, gems = 0", "a change of the fields of state or soft needs a restart" },
    { "version = 1", "soft = {}, version = 1", "a change of the fields of state or soft needs a restart" },
    { 'define("hero"', 'define("villain"', "a change of its kind's name needs a restart" },
    { "command:spend", "query:spend", "removing command.spend needs a restart" },
    { "return Hero", "return {} -- Hero", "must return what entity.define gave" },
  } do
    rig.edit("hero", refusal[1], refusal[2])
    rig.refuses(refusal[3], "hero")
    rig.edit("hero", refusal[2], refusal[1])
  end
  check.eq(ann:spend(1), 99)
  rig.has(check.fails(function() return ann:fly() end), "a hero has no method fly")
end)
