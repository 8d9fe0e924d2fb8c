-- Workloads that encode and decode. A size is in bytes, unless the name says otherwise.
local skynet = require "skynet"
local bson = require "bson"
local json = require "skyloom.json"
local lpeg = require "lpeg"
local past = require "past"
local replay = require "skyloom.replay"
local replays = require "replays"
local sharetable = require "skynet.sharetable"
local sproto = require "sproto"
local states = require "skyloom.state"

local KIB <const>, MIB <const> = 1 << 10, 1 << 20

local function list(count, item)
  local items = {}
  for index = 1, count do items[index] = item end
  return items
end

local function keyed(count)
  local fields = {}
  for index = 1, count do fields["k" .. index] = true end
  return fields
end

local function nest(levels) return levels == 1 and {} or { k = nest(levels - 1) } end

local function of(count, item) return function(size) return list(size // count, item) end end
local function long(size) return { ("x"):rep(size) } end
local function keys(size) return keyed(size // 16) end

local function both_ways(encode, decode)
  return function(make)
    return function(size)
      local value = make(size)
      return function() assert(decode(encode(value))) end
    end
  end
end

local function unpack_and_free(message, size)
  local value = skynet.unpack(message, size)
  skynet.trash(message, size)
  return value
end

local function schema()
  return sproto.parse ".M { texts 0 : *string  list 1 : *M  k 2 : M  id 3 : integer  map 4 : *M(id) }"
end

local packs, jsons = both_ways(skynet.pack, unpack_and_free), both_ways(json.encode, json.decode)
local bsons = both_ways(function(value) return bson.encode { v = value } end, bson.decode)
local kits = both_ways(states.encode, states.decode)

local function sprotos(field, make)
  return function(size)
    local types, value = schema(), { [field] = make(size) }
    return function() assert(types:pdecode("M", types:pencode("M", value))) end
  end
end

local function ids(size)
  local map = {}
  for index = 1, size // 20 do map[index] = { id = index } end
  return map
end

local function reads(parse, make)
  return function(size)
    local text = make(size)
    return function() assert(parse(text)) end
  end
end

local function shares(make)
  return reads(function(source)
    sharetable.loadstring("data", source)
    return sharetable.query "data"
  end, function(count) return make:format(count) end)
end

local function matches(pattern, make) return reads(function(text) return pattern:match(text) end, make) end
local function letters(size) return ("x"):rep(size) end

return {
  -- Packing copies the message once, so the cap has no room for 2 GiB.
  { "pack: one string", KIB, 1000 * MIB, packs(long) },
  { "pack: tiny items", KIB, 32 * MIB, packs(of(1, true)) },
  { "pack: keys", KIB, 32 * MIB, packs(keys) },
  { "pack: deep", KIB, 16 * MIB, packs(of(124, nest(31))) },
  { "json: one string", KIB, 16 * MIB - 8, jsons(long) },
  { "json: escapes", KIB, 16 * MIB - 8, jsons(function(size) return ("\0"):rep(size // 6) end) },
  { "json: tiny items", KIB, 16 * MIB - 8, jsons(of(3, {})) },
  { "json: keys", KIB, 16 * MIB - 8, jsons(keys) },
  { "json: deep", KIB, 16 * MIB - 8, jsons(of(376, nest(63))) },
  { "json: one number", KIB, 16 * MIB - 8, reads(json.decode, function(size) return "0." .. ("1"):rep(size) end) },
  { "bson: one string", KIB, 255 * MIB, bsons(long) },
  { "bson: tiny items", KIB, 255 * MIB, bsons(of(11, true)) },
  { "bson: keys", KIB, 64 * MIB, bsons(keys) },
  { "bson: deep", KIB, 64 * MIB, bsons(of(1020, nest(126))) },
  { "sproto: one string", KIB, 15 * MIB, sprotos("texts", long) },
  { "sproto: tiny items", KIB, 15 * MIB, sprotos("list", of(6, {})) },
  { "sproto: deep", KIB, 15 * MIB, sprotos("list", of(630, nest(63))) },
  { "sproto: map", KIB, 15 * MIB, sprotos("map", ids) },
  { "sproto schema: types", 30, 32767,
    reads(sproto.parse, function(n) return past.join(n, ".T%d { a 0 : T%d }\n") end) },
  { "sproto schema: fields", 30, 32766, reads(sproto.parse, function(count)
    return ".T {\n" .. past.join(count, "f%d %d : integer\n") .. "}"
  end) },
  { "sproto schema: protocols", 30, 32766,
    reads(sproto.parse, function(count) return ".T {}\n" .. past.join(count, "p%d %d { request T }\n") end) },
  { "lockstep state: tiny items", KIB, MIB - 8, kits(of(1, true)) },
  { "lockstep state: keys", KIB, MIB, kits(keys) },
  { "lockstep state: deep", KIB, MIB, kits(function(size)
    local items = {}
    for index = 1, size // 400 do items[index] = nest(63) end
    return items
  end) },
  { "lpeg: captures", KIB, 8 * MIB - 8, matches(lpeg.Ct(lpeg.C(1) ^ 0), letters) },
  { "lpeg: substitutions", KIB, 8 * MIB - 8, matches(lpeg.Cs((lpeg.P(1) / "y") ^ 0), letters) },
  { "lpeg: open choices", 100, 49000, matches(lpeg.P { "(" * lpeg.V(1) ^ -1 * ")" }, function(levels)
    return ("("):rep(levels) .. (")"):rep(levels)
  end) },
  { "lpeg: alternatives", 100, 100000, function(count)
    return function()
      local words = lpeg.P(false)
      for index = 1, count do words = words + (index .. ";") end
      assert(words:match(count .. ";"))
    end
  end },
  { "lpeg: rules", 100, 10000, function(count)
    local rules = {}
    for index = 1, count do rules[index] = "a" * (index < count and lpeg.V(index + 1) or lpeg.P(true)) end
    return function() assert(lpeg.P(rules):match(letters(count):gsub("x", "a"), 1)) end
  end },
  { "shared table: rows", 1000, 1000000,
    shares "local t = {} for i = 1, %d do t[i] = { name = 'n' .. i } end return t" },
  { "shared table: levels", 10, 999, shares "local t = {} for _ = 1, %d do t = { t } end return t" },
  { "replay in Lua: keyframes", 1000, 200000, most_bytes = 256,
    reads(replay.parse, function(frames) return replays.of_keyframes(frames, 60) end) },
}
