-- case: schemas, patterns, documents and shared tables take each of their limits, and refuse one more
-- timeout: 60
local skynet = require "skynet"
local bson = require "bson"
local check = require "check"
local fixed = require "skyloom.fixed"
local lpeg = require "lpeg"
local past = require "past"
local sharetable = require "skynet.sharetable"
local sproto = require "sproto"

local function nest(levels) return levels == 1 and { true } or { nest(levels - 1) } end
local function framed(elements) return string.pack("<i4", #elements + 5) .. elements .. "\0" end

check.case(function()
  local chain = sproto.parse ".Link { next 0 : Link }"
  past.each {
    { 32, "over 32 levels", function(levels) skynet.packstring(nest(levels)) end },
    { 64, "over 64 deep", function(levels) skynet.unpack(("\14"):rep(levels) .. "\1" .. ("\0"):rep(levels)) end },
    { 32767, "more than 32767 types", function(types) sproto.parse(past.join(types, ".T%d {}\n")) end },
    { 32766, "32766", function(tag) sproto.parse((".A { x %d : integer }"):format(tag)) end },
    { 18, "0 to 18 decimals", function(places) sproto.parse((".A { x 0 : integer(%d) }"):format(places)) end },
    { 64, "64", function(levels)
      local link = {}
      for _ = 2, levels do link = { next = link } end
      chain:decode("Link", chain:encode("Link", link))
    end },
    { 10000, "from 1 to 10000 rules", function(count)
      local rules = {}
      for index = 1, count do rules[index] = lpeg.P "a" end
      lpeg.P(rules)
    end },
    { 1 << 24, "must be from 1 to", lpeg.setmaxstack },
    { 65536 + 12, "position", function(key)
      local document = framed("\4a\0" .. framed(("\8%d\0\1"):format(key)))
      bson.decode(bson.to_lightuserdata(document))
    end },
    { 32, "over 32 levels", function(levels) sharetable.loadtable("deep", nest(levels)) end },
    { 64, "at most 64 bytes", function(bytes) fixed.parse(("0"):rep(bytes)) end },
  }
end)
