-- Finds, for each object and variable that the old code made in its rehearsal, the one that has its place in another
-- world: in the running service, or in the rehearsal of the new code.
local match_records = require "skyloom.private.reload.records"
local native = require "skyloom.private.reload.native"
local patterns = require "skyloom.private.reload.patterns"
local stand_ins = require "skyloom.private.reload.stand_ins"
local unknown = require "skyloom.private.reload.unknown"
local upvalues = require "skyloom.private.upvalues"

local PLAIN <const> = { ["nil"] = true, boolean = true, number = true, string = true }
local NO_RECORDS <const> = {}

---@class skyloom.Pairing
---@field partners table<any, any> by the old object
---@field tables table[] the old tables whose fields are paired too
---@field sealed table<table, true> the old tables whose fields are not, since they are a library's objects
---@field cells table<lightuserdata, { old: skyloom.Cell, other: skyloom.Cell, name: string }> by the old variable's id
---@field names table<table, string> of the variables and fields that old tables were found in, for the report
---@field package outline skyloom.Outline
---@field package taken table<any, true>? the partners, where each may have only one old object
---@field package pending any[] old objects whose contents have yet to be paired
---@field package doubtful { old: table, other: table, likeness: number, order: integer }[]
local Pairing = {}
Pairing.__index = Pairing

local pairing = {}

---@param value any
---@return boolean # whether it has no identity, and so means the same in every world
function pairing.is_plain(value)
  return PLAIN[type(value)] == true
end

---@param outline skyloom.Outline
---@param is_rehearsal boolean whether the other world is one
---@return skyloom.Pairing
function pairing.new(outline, is_rehearsal)
  return setmetatable({
    partners = {}, tables = {}, cells = {}, outline = outline, taken = is_rehearsal and {} or nil, pending = {},
    doubtful = {}, names = {}, sealed = {},
  }, Pairing)
end

---@param closure function
---@return any # the same for all versions of a function
function Pairing:identity(closure)
  local site = self.outline:site_of(closure)
  local is_bare = not debug.getupvalue(closure, 1)
  return site and site.key or native.prototype(closure) or is_bare and closure
end

---@param old table
---@param other table
---@return number # the share of the plain values and functions of `old` that `other` has too
function Pairing:likeness(old, other)
  local alike, all = 1, 1
  for key, value in next, old do
    if PLAIN[type(key)] and (PLAIN[type(value)] or type(value) == "function") then
      local found = rawget(other, key)
      local are_functions = type(value) == "function" and type(found) == "function"
      if rawequal(value, found) or are_functions and self:identity(value) == self:identity(found) then
        alike = alike + 1
      end
      all = all + 1
    end
  end
  return alike / all
end

---Pairs two values without question, unless one is paired already.
---@param old any
---@param other any
function Pairing:fix(old, other)
  if PLAIN[type(old)] or self.partners[old] ~= nil or self.taken and self.taken[other] then return end
  self.partners[old], self.pending[#self.pending + 1] = other, old
  if self.taken then self.taken[other] = true end
end

---Takes note of two values that are in the same place.
---@param old any
---@param other any
---@param is_sure? boolean
function Pairing:offer(old, other, is_sure)
  if PLAIN[type(old)] or other == nil or rawequal(old, other) or self.partners[old] ~= nil then return end
  if stand_ins.real[old] or stand_ins.real[other] then return end
  if unknown.origin(old) or unknown.origin(other) then
    if not self.taken or unknown.origin(old) == unknown.origin(other) then self.partners[old] = other end
  elseif type(old) ~= type(other) then
    return
  elseif patterns.is_pattern(old) or patterns.is_pattern(other) then
    patterns.are_alike(old, other, function(detail, other_detail)
      self:offer(detail, other_detail)
      return true
    end)
  elseif type(old) == "table" then
    -- A variable that moves between tables, as one for the current state does, must not lead one to another.
    local likeness, list = is_sure and 1 or self:likeness(old, other), self.doubtful
    if likeness == 1 then return self:fix(old, other) end
    list[#list + 1] = { old = old, other = other, likeness = likeness, order = #list }
  elseif type(old) ~= "function" or self:identity(old) == self:identity(other) then
    self:fix(old, other)
  end
end

---@param old skyloom.Cell
---@param other skyloom.Cell
---@param name string
function Pairing:offer_cells(old, other, name)
  if self.cells[upvalues.id(old)] then return end
  self.cells[upvalues.id(old)] = { old = old, other = other, name = name }
  if type(old()) == "table" then self.names[old()] = name end
  self:offer(old(), other())
end

---@param old table
---@param other table
function Pairing:enter_tables(old, other)
  local class, other_class = debug.getmetatable(old), debug.getmetatable(other)
  -- A class that the worlds share is a library's, and so are the insides of its objects. JSON's is a mere mark.
  if class and rawequal(class, other_class) and not rawget(class, "is_json_array") then
    self.sealed[old] = true
    return
  end
  self.tables[#self.tables + 1] = old
  if not stand_ins.real[old] then self:offer(class, other_class) end
  local records = match_records(old, other) or NO_RECORDS
  for key, value in next, old do
    if type(value) == "table" and not self.names[value] then
      self.names[value] = type(key) == "string" and key or self.names[old]
    end
    if records[key] ~= nil then
      self:offer(value, records[key] or nil)
    elseif PLAIN[type(key)] then
      self:offer(value, rawget(other, key))
    end
  end
end

---@param old function
---@param other function
function Pairing:enter_functions(old, other)
  if not upvalues.is_game_function(old) then return end
  local old_site, other_site, places = self.outline:site_of(old), self.outline:site_of(other), {}
  for index, name in upvalues.each(other) do places[other_site and other_site.captures[index] or name] = index end
  for index, name in upvalues.each(old) do
    local place = places[old_site and old_site.captures[index] or name]
    if place and not self.cells[debug.upvalueid(old, index)] then
      self:offer_cells(upvalues.cell(old, index), upvalues.cell(other, place), name)
    end
  end
end

---Pairs all that the pairs so far lead to.
function Pairing:complete()
  local pending, position = self.pending, 0
  repeat
    while position < #pending do
      position = position + 1
      local old = pending[position]
      if type(old) == "table" then self:enter_tables(old, self.partners[old]) end
      if type(old) == "function" then self:enter_functions(old, self.partners[old]) end
    end
    local doubtful = self.doubtful
    self.doubtful = {}
    table.sort(doubtful, function(a, b)
      return a.likeness > b.likeness or a.likeness == b.likeness and a.order < b.order
    end)
    for _, pair in ipairs(doubtful) do self:fix(pair.old, pair.other) end
  until position == #pending
  self.pending = {}
end

return pairing
