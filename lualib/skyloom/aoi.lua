-- Areas of interest: who on a map sees whom. Nothing here blocks.
local native = require "skyloom.private.aoi"

local number_type, step, near = math.type, native.step, native.near

---Between these, a radius can be squared.
local MIN_RADIUS <const>, MAX_RADIUS <const> = 1e-100, 1e100

---@alias skyloom.AoiId integer|string

---Each list that it gives is a new table, in no fixed order, so the map may be changed while one is read. Distances
---are computed in floats. A bad argument raises and changes nothing. The cells do not count towards `skynet.memlimit`.
---@class skyloom.AoiMap
---@field private grid userdata
---@field private radius number
---@field private slots table<skyloom.AoiId, integer>
---@field private ids table<integer, skyloom.AoiId> by slot, as are the coordinates
---@field private xs table<integer, number>
---@field private ys table<integer, number>
---@field private free_slots integer[]
---@field private count integer
---@operator len: integer
local Map = {}
Map.__index = Map

---@param value any
---@return string
local function describe(value)
  if value ~= value then return "NaN" end
  return number_type(value) and tostring(value) or type(value)
end

---@param id any
local function check_id(id)
  if number_type(id) ~= "integer" and type(id) ~= "string" then
    error("an id must be an integer or a string, not " .. describe(id), 3)
  end
end

---Only a finite number less itself is 0.
---@param x any
---@param y any
local function check_point(x, y)
  if not (number_type(x) and x - x == 0) then error("x must be a finite number, not " .. describe(x), 3) end
  if not (number_type(y) and y - y == 0) then error("y must be a finite number, not " .. describe(y), 3) end
end

---@param radius any
---@param least number
local function check_radius(radius, least)
  if not (number_type(radius) and radius >= least and radius <= MAX_RADIUS) then
    error(("a radius must be a number from %g to %g, not %s"):format(least, MAX_RADIUS, describe(radius)), 3)
  end
end

---What the grid knows a member by. Most ids stand for themselves, which spares each result a look-up in `ids`.
---@param id skyloom.AoiId
---@param slot integer
---@return integer
local function label(id, slot)
  return number_type(id) and id >= 0 and id --[[@as integer]] or -slot
end

---Puts `id` on the map, or moves it.
---@param id skyloom.AoiId
---@param x number
---@param y number
---@return skyloom.AoiId[] entered those who have come into its view, and it into theirs
---@return skyloom.AoiId[] moved those who were in view and still are, and so see it move
---@return skyloom.AoiId[] left those who are no longer in view
function Map:place(id, x, y)
  check_id(id)
  check_point(x, y)
  local slot, xs, ys = self.slots[id], self.xs, self.ys
  if not slot then
    slot = table.remove(self.free_slots) or self.count + 1
    self.ids[slot], self.slots[id], self.count = id, slot, self.count + 1
  end
  local from_x, from_y = xs[slot], ys[slot]
  xs[slot], ys[slot] = x, y
  return step(self.grid, self.ids, label(id, slot), from_x, from_y, x, y)
end

---Takes `id` off the map, if it is there.
---@param id skyloom.AoiId
---@return skyloom.AoiId[] left those who were in view
function Map:remove(id)
  check_id(id)
  local slot = self.slots[id]
  if not slot then return {} end
  local _, _, left = step(self.grid, self.ids, label(id, slot), self.xs[slot], self.ys[slot])
  self.slots[id], self.ids[slot], self.xs[slot], self.ys[slot], self.count = nil, nil, nil, nil, self.count - 1
  table.insert(self.free_slots, slot)
  return left
end

---@param id skyloom.AoiId
---@return skyloom.AoiId[] # the others in its view; none if it is not on the map
function Map:view(id)
  check_id(id)
  local slot = self.slots[id]
  return slot and near(self.grid, self.ids, self.xs[slot], self.ys[slot], self.radius, label(id, slot)) or {}
end

---@param x number
---@param y number
---@param radius? number from 0; by default the map's
---@return skyloom.AoiId[] # everybody within that distance
function Map:near(x, y, radius)
  if radius == nil then radius = self.radius end
  check_point(x, y)
  check_radius(radius, 0)
  return near(self.grid, self.ids, x, y, radius)
end

---@param id skyloom.AoiId
---@return number? x nil if it is not on the map
---@return number? y
function Map:position(id)
  check_id(id)
  local slot = self.slots[id]
  return self.xs[slot], self.ys[slot]
end

---@return integer
function Map:__len()
  return self.count
end

local aoi = {}

---@param radius number how far everybody sees
---@return skyloom.AoiMap
function aoi.new(radius)
  check_radius(radius, MIN_RADIUS)
  return setmetatable({
    grid = native.grid(radius), radius = radius, slots = {}, ids = {}, xs = {}, ys = {}, free_slots = {}, count = 0,
  }, Map)
end

return aoi
