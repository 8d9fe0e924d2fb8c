-- A zone tells each player on it who is in view.
--
-- It stores nothing. Players report their place at least once a second, and are sent whole views, so a lost event is
-- soon made good, and a zone whose node has failed fills again by itself on another.
local aoi = require "skyloom.aoi"
local entity = require "skyloom.entity"
local rules = require "rules"
local timer = require "skyloom.timer"

local SILENCE_MS <const> = 5000

local Zone = entity.define "zone"

function Zone:on_activate()
  self.map, self.heard_at, self.outdated = aoi.new(rules.VIEW_RADIUS), {}, {}
  self:every(100, "send_views")
  self:every(1000, "drop_silent")
end

---@param ... string[] the players whose view has changed
function Zone:outdate(...)
  for _, names in ipairs { ... } do
    for _, name in ipairs(names) do self.outdated[name] = true end
  end
end

---@param name string
---@param x number
---@param y number
function Zone.event:place(name, x, y)
  self.heard_at[name], self.outdated[name] = timer.now(), true
  self:outdate(self.map:place(name, x, y))
end

---@param name string
function Zone.event:remove(name)
  self.heard_at[name], self.outdated[name] = nil, nil
  self:outdate(self.map:remove(name))
end

function Zone.event:drop_silent()
  for name, heard_at in pairs(self.heard_at) do
    if timer.now() - heard_at > SILENCE_MS then Zone.event.remove(self, name) end
  end
end

function Zone.event:send_views()
  for name in pairs(self.outdated) do
    local view = {}
    for _, other in ipairs(self.map:view(name)) do view[other] = { self.map:position(other) } end
    self:send("player", name, "see", self.id, view)
  end
  self.outdated = {}
end

return Zone
