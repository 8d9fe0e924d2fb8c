-- The entity of the gateway's tests. Its handlers are whatever Lua source a test passes to it.
local skynet = require "skynet"
local entity = require "skyloom.entity"

local Hero = entity.define("hero", {
  state = { gold = 0, visits = {} }, soft = { steps = 0 },
  queue_limit = tonumber(skynet.getenv "queue_limit"), idle_s = tonumber(skynet.getenv "idle_s"),
})

local function run(self, source, ...)
  return assert(load("local skynet, self, a, b = ... " .. source, "=case"))(skynet, self, ...)
end
Hero.command.run, Hero.query.read, Hero.event.poke, Hero.system.ban, Hero.command.secret = run, run, run, run, run

function Hero.command:earn(gold)
  assert(gold > 0, "gold must be above 0")
  self.state.gold = self.state.gold + gold
  return self.state.gold
end

function Hero.query:get()
  return self.state, self.soft
end

function Hero.query.echo(_, ...)
  return ...
end

function Hero.event:step(...)
  self.soft.steps = self.soft.steps + 1
  self:push("stepped", self.soft.steps, ...)
end

function Hero:on_connect(resumed)
  table.insert(self.state.visits, resumed and "resume" or "login")
  if self.id == "greeted" then self:push "hello" end
  -- Its notices overtake the answer to the login, as those from another node can.
  if self.id == "barred" then
    skynet.fork(function()
      self:push "verdict"
      self:disconnect "go away"
    end)
    skynet.call(".gate", "lua")
  end
end

function Hero:on_disconnect()
  table.insert(self.state.visits, "leave")
end

return Hero
