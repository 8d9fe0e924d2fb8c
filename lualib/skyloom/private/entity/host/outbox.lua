-- Commands that one entity sends to another. Each is stored with its sender's commit, and deleted once its receiver has
-- committed it. A shard has one on its way to a receiver at a time, so the receiver knows a repeat by its serial.
local skynet = require "skynet"
local directory = require "skyloom.private.entity.directory"
local fork = require "skyloom.private.entity.host.fork"
local journal = require "skyloom.private.entity.host.journal"
local log = require "skyloom.private.entity.log"
local names = require "skyloom.private.entity.names"
local shards = require "skyloom.private.entity.host.shards"

local LONGEST_PAUSE_TICKS <const> = 500
local PAGE <const> = 1000

---@class skyloom.Letter
---@field key string the receiver
---@field method string
---@field arguments string
---@field serial integer?

local outbox = { MAX_LETTERS = 65536 }

---Blocks until the receiver has it, or the shard has closed.
---@param shard skyloom.Shard
---@param letter skyloom.Letter
local function deliver(shard, letter)
  local host, pause = directory.host(letter.key), 5
  while shard.phase ~= "closed" do
    local options = { source = shard.number, serial = letter.serial }
    local ok, problem = directory.call(host, letter.key, letter.method, letter.arguments, options)
    if ok then
      return journal.add_extra { shard.number, letter.serial, table = "delivered", shard = shard, bytes = 0 }
    end
    log("%s: %s is sent again shortly: %s", names.label(letter.key), letter.method, problem)
    skynet.sleep(pause)
    pause = math.min(2 * pause, LONGEST_PAUSE_TICKS)
  end
end

---Blocks.
---@param shard skyloom.Shard
---@param key string
local function deliver_all(shard, key)
  while shard.outbox[key][1] do
    local letters = shard.outbox[key]
    shard.outbox[key] = {}
    for _, letter in ipairs(letters) do
      deliver(shard, letter)
      shard.letters = shard.letters - 1
    end
  end
  shard.outbox[key] = nil
end

---@param shard skyloom.Shard
---@param letter skyloom.Letter one that is committed
local function enqueue(shard, letter)
  if not shard.outbox[letter.key] then
    shard.outbox[letter.key] = {}
    fork(deliver_all, shard, letter.key)
  end
  table.insert(shard.outbox[letter.key], letter)
end

---@param resident skyloom.Resident the sender
---@param letter skyloom.Letter
function outbox.add(resident, letter)
  local unit, shard = journal.unit(resident), resident.shard
  unit.letters, unit.bytes = unit.letters or {}, unit.bytes + #letter.arguments + 256
  table.insert(unit.letters, letter)
  shard.letters = shard.letters + 1
  journal.after(resident, enqueue, shard, letter)
end

---Takes up what the earlier owners of these shards left undelivered. Blocks, and raises if the store fails.
---@param opened table<integer, skyloom.Shard> by number
function outbox.resume(opened)
  local numbers, found = {}, {}
  for number in pairs(opened) do numbers[#numbers + 1] = number end
  for _, row in ipairs(shards.read("shards_with_letters", numbers)) do
    local number, after = row[1], 0
    repeat
      local page = shards.read("letters", number, after, PAGE)
      for _, stored in ipairs(page) do
        local letter = { serial = stored[1], key = stored[2], method = stored[3], arguments = stored[4] }
        found[#found + 1], after = { opened[number], letter }, letter.serial
      end
    until #page < PAGE
  end
  for _, pair in ipairs(found) do
    pair[1].letters = pair[1].letters + 1
    enqueue(pair[1], pair[2])
  end
end

return outbox
