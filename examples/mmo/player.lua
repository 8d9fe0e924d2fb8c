-- A player, whose id is its name. Clients reach only the methods that `main.lua` lists, and those trust no argument.
-- The others are sent by entities, and never raise: a sent command that does is tried again until it succeeds.
local entity = require "skyloom.entity"
local pubsub = require "skyloom.pubsub"
local rules = require "rules"
local skynet = require "skynet"
local timer = require "skyloom.timer"

local OFFER_MS <const> = math.tointeger(skynet.getenv "offer_ms")
local WIDTH <const>, HEIGHT <const> = rules.ZONES_ACROSS * rules.ZONE_WIDTH, rules.ZONES_ACROSS * rules.ZONE_HEIGHT

local Player = entity.define("player", {
  state = { key_digest = false, gold = 100, bag = {}, offer = false, guild = false },
  soft = { x = rules.ZONE_WIDTH // 2, y = rules.ZONE_HEIGHT // 2 },
})

---- Coming and going ----

---@return string|false
function Player.query:key_digest()
  return self.state.key_digest
end

---The first login under a name claims it.
---@param key_digest string
---@return string # the digest of the key that has the name
function Player.command:claim(key_digest)
  if not self.state.key_digest then
    self.state.key_digest = key_digest
    self.soft.x, self.soft.y = self.soft.x + math.random(-100, 100), self.soft.y + math.random(-100, 100)
  end
  return self.state.key_digest
end

function Player:on_activate()
  self.rested_at = { walk = 0, say = 0 }
  self:subscribe("chat", "tell")
  self:every(1000, "report_place")
end

function Player:on_disconnect()
  self:send("zone", self:zone(), "remove", self.id)
end

---Pushes all that a client shows. It asks for this when it starts, and when it has missed pushes.
function Player.event:look()
  self:push("rules", { prices = rules.PRICES, width = rules.ZONE_WIDTH, height = rules.ZONE_HEIGHT,
    across = rules.ZONES_ACROSS, radius = rules.VIEW_RADIUS })
  self:push_sheet()
  Player.event.walk(self, 0, 0)
  if self.state.guild then self:send("guild", self.state.guild, "show", self.id) end
end

function Player:push_sheet()
  local state = self.state
  self:push("sheet", { gold = state.gold, bag = state.bag, offer = state.offer, guild = state.guild })
end

---Passes on what another entity has for the client.
function Player.event:tell(...)
  if self:is_connected() then self:push(...) end
end

---Limits an action to once in so many milliseconds, with three to spare for a network that delivers in bursts.
---@param action "walk"|"say"
---@param ms integer
---@return boolean
function Player:may(action, ms)
  local rested_at = math.max(self.rested_at[action], timer.now())
  if rested_at > timer.now() + 3 * ms then return false end
  self.rested_at[action] = rested_at + ms
  return true
end

---- Walking and talking ----

---@return integer
function Player:zone()
  return self.soft.y // rules.ZONE_HEIGHT * rules.ZONES_ACROSS + self.soft.x // rules.ZONE_WIDTH
end

---A zone forgets those who are silent. The client cannot be the one to remind it: a hidden tab's timers hardly run.
function Player.event:report_place()
  if self:is_connected() then self:send("zone", self:zone(), "place", self.id, self.soft.x, self.soft.y) end
end

---The client gives only a direction, so it can neither jump nor run.
---@param dx any
---@param dy any
function Player.event:walk(dx, dy)
  if not (rules.is_direction(dx) and rules.is_direction(dy)) then
    return self:push("notice", "a direction is -1, 0 or 1")
  end
  local soft, old_zone = self.soft, self:zone()
  if self:may("walk", 100) then
    local step = rules.STEP / math.max(1, math.sqrt(dx * dx + dy * dy)) // 1
    soft.x = math.floor(math.max(0, math.min(soft.x + dx * step, WIDTH - 1)))
    soft.y = math.floor(math.max(0, math.min(soft.y + dy * step, HEIGHT - 1)))
    if self:zone() ~= old_zone then self:send("zone", old_zone, "remove", self.id) end
    Player.event.report_place(self)
  end
  self:push("at", soft.x, soft.y, self:zone())
end

---@param zone integer
---@param view table<string, number[]>
function Player.event:see(zone, view)
  if zone == self:zone() and self:is_connected() then self:push("view", view) end
end

---@param channel any
---@param text any
function Player.event:say(channel, text)
  if not rules.is_chat(text) then return self:push("notice", "a message is one line of 1 to 200 bytes") end
  if not self:may("say", 1000) then return self:push("notice", "you are talking too fast") end
  if channel == "world" then
    if not pubsub.publish("chat", "chat", "world", self.id, text) then self:push("notice", "the chat is overloaded") end
  elseif channel == "guild" and self.state.guild then
    self:send("guild", self.state.guild, "say", self.id, text)
  else
    self:push("notice", "you are not in that channel")
  end
end

---- The shop ----

---@param gold any
function Player:pay(gold)
  assert(self.state.gold >= rules.gold(gold), "not enough gold")
  self.state.gold = self.state.gold - gold
end

---@param item string
---@param change integer
function Player:stock(item, change)
  local count = (self.state.bag[item] or 0) + change
  assert(count >= 0, "you have no " .. item)
  self.state.bag[item] = count > 0 and count or nil
end

---@param item any
function Player.command:buy(item)
  self:pay(rules.PRICES[rules.item(item)])
  self:stock(item, 1)
  self:push_sheet()
end

---@param gold integer
function Player.command:refund(gold)
  self.state.gold = self.state.gold + gold
  self:push("notice", ("your %d gold has come back"):format(gold))
  self:push_sheet()
end

---- Trades ----
-- No transaction spans two players. Instead the item waits in the seller's offer, and the gold travels in a sent
-- command, which takes effect exactly once. Each is in one place at all times, and the seller alone decides.

---@param buyer any
---@param item any
---@param price any
function Player.command:offer(buyer, item, price)
  assert(rules.name(buyer) ~= self.id, "you cannot trade with yourself")
  assert(not self.state.offer, "you already have an offer open")
  self:stock(rules.item(item), -1)
  self.state.offer = { buyer = buyer, item = item, price = rules.gold(price) }
  self:schedule("offer", OFFER_MS, "withdraw")
  self:send("player", buyer, "tell", "offered", self.id, item, price)
  self:push_sheet()
end

function Player.command:withdraw()
  if not self.state.offer then return end
  self:stock(self.state.offer.item, 1)
  self.state.offer = false
  self:unschedule "offer"
  self:push_sheet()
end

---The buyer names the terms, so a seller cannot change them at the last moment.
---@param seller any
---@param item any
---@param price any
function Player.command:accept(seller, item, price)
  self:pay(price)
  self:send("player", rules.name(seller), "settle", self.id, rules.item(item), price)
  self:push_sheet()
end

---@param buyer string
---@param item string
---@param price integer
function Player.command:settle(buyer, item, price)
  local offer = self.state.offer
  if not (offer and offer.buyer == buyer and offer.item == item and offer.price == price) then
    return self:send("player", buyer, "refund", price)
  end
  self.state.gold, self.state.offer = self.state.gold + price, false
  self:unschedule "offer"
  self:send("player", buyer, "receive", item)
  self:push("notice", ("%s has bought your %s"):format(buyer, item))
  self:push_sheet()
end

---@param item string
function Player.command:receive(item)
  self:stock(item, 1)
  self:push_sheet()
end

---- The guild ----

---@param guild any
function Player.command:join(guild)
  assert(not self.state.guild, "you are already in a guild")
  self.state.guild = rules.name(guild)
  self:send("guild", guild, "admit", self.id)
  self:push_sheet()
end

function Player.command:leave()
  self:send("guild", assert(self.state.guild, "you are in no guild"), "dismiss", self.id)
  self.state.guild = false
  self:push_sheet()
end

---@param guild string
function Player.command:turned_away(guild)
  -- Leaving, and not just forgetting: the player may have asked again since, and been let in.
  if self.state.guild == guild then Player.command.leave(self) end
  self:push("notice", guild .. " is full")
end

---@param gold any
function Player.command:donate(gold)
  self:pay(gold)
  self:send("guild", assert(self.state.guild, "you are in no guild"), "credit", self.id, gold)
  self:push_sheet()
end

return Player
