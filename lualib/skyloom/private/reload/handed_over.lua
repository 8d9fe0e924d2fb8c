-- The calls that rehearsals did not make. A table that the top level hands to a library, as a gate does its handlers,
-- may be known to nothing else, so the running one is recognised by the functions in it. An actor's is on record.
local has_unseen_edit = require "skyloom.private.reload.unseen_edit"
local host = require "skyloom.private.host"
local native = require "skyloom.private.reload.native"
local pairing = require "skyloom.private.reload.pairing"
local stand_ins = require "skyloom.private.reload.stand_ins"

local handed_over = {}

---Pairs the arguments of the calls that both versions make.
---@param old skyloom.SkippedCall[]
---@param new skyloom.SkippedCall[]
---@param to_new skyloom.Pairing
---@param notes string[] gets those that only one of them makes
---@return table<skyloom.SkippedCall, skyloom.SkippedCall> # the new ones, by the old
function handed_over.pair_calls(old, new, to_new, notes)
  local by_signature, repeated = {}, {}
  for index = #old, 1, -1 do
    local same = by_signature[old[index].signature] or {}
    by_signature[old[index].signature], same[#same + 1] = same, old[index]
  end
  for _, call in ipairs(new) do
    local earlier = table.remove(by_signature[call.signature] or {})
    if earlier then repeated[earlier] = call else notes[#notes + 1] = "not called: " .. call.signature end
    for position, argument in pairs(earlier and earlier.arguments or {}) do
      to_new:offer(argument, call.arguments[position])
    end
  end
  for signature, lost in pairs(by_signature) do
    if lost[1] then notes[#notes + 1] = "not undone: " .. signature end
  end
  return repeated
end

---@param old table
---@param instances (function|table)[]
---@return table? # the only one that has the same functions under the same keys
local function recognise(old, instances)
  local prototypes, found = {}, nil
  for key, value in next, old do
    if pairing.is_plain(key) then prototypes[key] = native.prototype(value) end
  end
  if next(prototypes) == nil then return nil end
  local function is_alike(live)
    for key, prototype in pairs(prototypes) do
      if native.prototype(rawget(live, key)) ~= prototype then return false end
    end
    return true
  end
  for _, live in ipairs(instances) do
    if type(live) == "table" and is_alike(live) then
      if found then return nil end
      found = live
    end
  end
  return found
end

---Pairs the tables among the arguments, and those in them, that nothing else has led to.
---@param calls skyloom.SkippedCall[] of the old code
---@param instances (function|table)[] the running service's
---@param to_live skyloom.Pairing
function handed_over.find_live(calls, instances, to_live)
  local pending, seen = {}, {}
  local function enter(holder)
    for _, value in next, holder do
      if type(value) == "table" and not seen[value] and not stand_ins.real[value] then
        seen[value], pending[#pending + 1] = true, value
      end
    end
  end
  for _, call in ipairs(calls) do
    if call.signature:find "^skyloom%.actor%.start%(" then to_live:offer(call.arguments[1], host.actor, true) end
    enter(call.arguments)
  end
  to_live:complete()
  for _, old in ipairs(pending) do
    if to_live.partners[old] == nil then
      to_live:offer(old, recognise(old, instances), true)
      to_live:complete()
      enter(old)
    end
  end
end

---Notes the calls whose arguments have changed in a way that the running service will not see.
---@param repeated table<skyloom.SkippedCall, skyloom.SkippedCall>
---@param to_live skyloom.Pairing
---@param notes string[]
function handed_over.note_changed(repeated, to_live, notes)
  for old, new in pairs(repeated) do
    if has_unseen_edit(old.arguments, new.arguments, to_live) then
      notes[#notes + 1] = "not called with its new arguments: " .. new.signature
    end
  end
end

return handed_over
