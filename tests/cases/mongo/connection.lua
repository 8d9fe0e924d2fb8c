-- case: a Mongo client is shared by coroutines, connects again, and never repeats a write or skips a batch
-- needs: mongo
-- timeout: 60
local mongo = require "skynet.db.mongo"
local socketchannel = require "skynet.socketchannel"
local check = require "check"
local store = require "store"

check.case(function()
  local relay, direct = store.relay "mongo", mongo.client(store.conf "mongo").connection
  local client = mongo.client(store.conf("mongo", { port = relay.port }))
  local items, waits = client.connection.items, {}
  for n = 1, 20 do items:insert { _id = n } end
  for n = 1, 20 do waits[n] = check.attempt("a read", items.findOne, items, { _id = n }) end
  for n = 1, 20 do check.eq({ waits[n]() }, { true, { _id = n } }) end

  local decimal = items:aggregate { { ["$project"] = { price = { ["$toDecimal"] = 1 } } } }
  local id = client:runCommand "hello".connectionId
  check.ok(check.fails(decimal.hasNext, decimal):find "price: decimal128")
  check.eq(client:runCommand "hello".connectionId, id, "a value that cannot be decoded fails only its request")

  local started, fresh = items:find():batchSize(1), items:find()
  check.ok(started:hasNext() and started:next())
  relay.mute = true
  local write = check.attempt("the write", items.safe_update, items, { _id = 1 }, { ["$inc"] = { n = 1 } })
  local read = check.attempt("the read", started.hasNext, started)
  check.eventually(function() return relay.dropped and direct.items:findOne { n = 1 } end)
  relay.stop()
  check.eq({ { write() }, { read() } }, { { false, socketchannel.error }, { false, socketchannel.error } })
  check.fails(fresh.hasNext, fresh)
  relay.start()
  check.eq({ items:findOne { _id = 1 }.n, #store.drain(fresh) }, { 1, 20 })
  check.ok(check.fails(started.hasNext, started):find "the cursor has failed")
  local closed = items:find()
  check.eq({ closed:hasNext(), closed:close(), closed:hasNext() }, { true, nil, false })

  items:insert { _id = "last" }
  client:disconnect()
  check.eq(check.fails(items.findOne, items), "mongo: the client has been disconnected")
  check.eventually(function() return direct.items:findOne { _id = "last" } end, "what was sent is written")

  check.eq(#store.drain(direct.items:aggregate({}, { allowDiskUse = true }):sort {}:batchSize(4)), 21)
  check.eq(direct.items:createIndex { { b = 1, a = -1 } }.ok, 1.0)
  check.eq(direct.items:dropIndex "a_-1_b_1".ok, 1.0)
  check.ok(check.fails(mongo.client, {}):find "needs a host")
  check.ok(check.fails(mongo.client, { host = "127.0.0.1", port = "http" }):find "http is not a port")
  check.ok(check.fails(mongo.enable, "magic"):find 'no feature "magic"')
end)
