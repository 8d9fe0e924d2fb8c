-- case: a player's string cannot add fields to what a Mongo client sends, and stored JavaScript can be written back
-- needs: mongo
-- timeout: 60
local mongo = require "skynet.db.mongo"
local check = require "check"
local store = require "store"

local function text(bytes) return string.pack("<s4", bytes .. "\0") end

check.case(function()
  local client = mongo.client(store.conf "mongo")
  local players, gold = client.forged.players, "\16gold\0" .. string.pack("<i4", 999999)
  local script = "\0\13" .. text "f()"
  check.ok(players:safe_insert { _id = 1, script = script })

  for _, nick in ipairs {
    "\0\12" .. text "x" .. ("i"):rep(12) .. gold, script .. gold, "\0\14" .. text "x" .. gold,
    "\0\15" .. string.pack("<i4", 15) .. text "x" .. "\5\0\0\0\0" .. gold, script:sub(1, -2),
  } do
    local change = { ["$set"] = { nick = nick } }
    for _, attempt in ipairs {
      function() players:safe_insert { nick = nick } end,
      function() players:safe_batch_insert { { nick = nick } } end,
      function() players:safe_update({ _id = 1 }, change) end,
      function() players:findAndModify { query = { _id = 1 }, update = change } end,
      function() players:findOne { nick = nick } end,
      function() client:bulkWrite { { op = "insert", collection = "forged.players", insert = { nick = nick } } } end,
    } do
      local problem = check.fails(attempt)
      check.ok(problem:find("nick: it starts with a zero byte", 1, true), problem)
    end
  end
  check.eq({ players:findOne { _id = 1 }, players:find():count() }, { { _id = 1, script = script }, 1 })
  client.forged:runCommand "dropDatabase"
end)
