-- People gather, their host starts the match, and each collects a ticket. Every function here answers a request from
-- outside, with a table, or with nil and a refusal.
local crypt = require "skynet.crypt"
local json = require "skyloom.json"
local log = require "skyloom.log"
local matches = require "matches"
local rules = require "game.rules"
local timer = require "skyloom.timer"

local MAX_PARTIES <const>, MAX_GATHERING_MS <const> = 16, 5 * 60 * 1000
local MIN_SECONDS <const>, MAX_SECONDS <const> = 5, 600
local BAD_NAME <const> = "a name is 1 to 12 characters, with no control characters"
local GONE <const> = "that match is over, or was called off"

---@class arena.Party
---@field id string
---@field ships integer
---@field seconds integer
---@field members { name: string, key: string }[] by slot; the first is the host
---@field has_started boolean?
---@field room skyloom.Room? once it has opened

---@type table<string, arena.Party>
local parties = {}

---@param name any
---@return boolean
local function is_name(name)
  local length = type(name) == "string" and utf8.len(name)
  return length and length <= 12 and name:find "%S" and not name:find "%c" and not name:find "\xC2[\x80-\x9F]" or false
end

---@param value any
---@param least integer
---@param most integer
---@return boolean
local function is_within(value, least, most)
  return math.type(value) == "integer" and value >= least and value <= most
end

---@return string
local function secret()
  return crypt.hexencode(crypt.randomkey() .. crypt.randomkey())
end

---@param party arena.Party
---@param name string
---@return { id: string, key: string }
local function enrol(party, name)
  local key = secret()
  table.insert(party.members, { name = name, key = key })
  return { id = party.id, key = key }
end

---@param request table
---@return arena.Party?
---@return integer? slot nil without a member's key
local function find(request)
  local party = parties[request.id]
  for slot, member in ipairs(party and party.members or {}) do
    if member.key == request.key then return party, slot end
  end
  return party
end

---@param party arena.Party
---@return arena.Plan
local function plan(party)
  local names = {}
  for slot, member in ipairs(party.members) do names[slot] = member.name end
  return { id = party.id, names = names, ships = party.ships, seconds = party.seconds, has_started = party.has_started }
end

---@type table<string, fun(request: table): table?, string?>
local lobby = {}

function lobby.list()
  local list = json.array()
  for _, party in pairs(parties) do list[#list + 1] = plan(party) end
  table.sort(list, function(a, b) return a.id > b.id end)
  return { matches = list, replays = matches.replays() }
end

function lobby.create(request)
  if not is_name(request.name) then return nil, BAD_NAME end
  if not is_within(request.ships, 2, rules.MAX_SHIPS) then return nil, "a match has 2 to 10 ships" end
  if not is_within(request.seconds, MIN_SECONDS, MAX_SECONDS) then return nil, "a match lasts 5 to 600 seconds" end
  local count = 0
  for _ in pairs(parties) do count = count + 1 end
  if count >= MAX_PARTIES then return nil, "the server has 16 matches already" end
  local id = os.date "!%Y%m%d-%H%M%S-" .. secret():sub(1, 8)
  parties[id] = { id = id, ships = request.ships, seconds = request.seconds, members = {} }
  timer.after(MAX_GATHERING_MS, function()
    if parties[id] and not parties[id].has_started then parties[id] = nil end
  end)
  return enrol(parties[id], request.name)
end

function lobby.join(request)
  local party = find(request)
  if not party then return nil, GONE end
  if not is_name(request.name) then return nil, BAD_NAME end
  if party.has_started then return nil, "that match has started" end
  if #party.members == party.ships then return nil, "that match is full" end
  return enrol(party, request.name)
end

---The next member becomes the host. Once the match has started, a slot stays its member's.
function lobby.leave(request)
  local party, slot = find(request)
  if party and slot and not party.has_started then
    table.remove(party.members, slot)
    if not party.members[1] then parties[party.id] = nil end
  end
  return {}
end

---Blocks.
function lobby.start(request)
  local party, slot = find(request)
  if not party then return nil, GONE end
  if slot ~= 1 then return nil, "only the host starts a match" end
  if party.has_started then return {} end
  party.has_started = true
  local ok, room = pcall(matches.open, plan(party), function() parties[party.id] = nil end)
  party.has_started, party.room = ok, ok and room or nil
  if ok then return {} end
  log.error("a room cannot open", { id = party.id, error = room })
  return nil, "the room cannot open; the server's log says why"
end

---Whoever has no key gets the spectators' ticket.
function lobby.look(request)
  local party, slot = find(request)
  if not party or party.room and party.room:status().phase == "over" then return nil, GONE end
  return { plan = plan(party), slot = slot, ticket = party.room and party.room:ticket(slot) }
end

return lobby
