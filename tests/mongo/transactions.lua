local skynet = require "skynet"
local nested = require "skynet.coroutine"
local mongo = require "skynet.db.mongo"
local check = require "check"
local store = require "store"
local replica_set = require "replica_set"

local client, db, items

local function ids() return store.drain(items:find():sort { _id = 1 }, "_id") end

local function metrics(section) return client:runCommand "serverStatus"[section] end

local function await_no_transaction()
  check.eventually(function() return metrics "transactions".currentOpen == 0 end, "the server lets go", 20)
end

--- The server closes the connection that next brings this command.
local function cut_at(command)
  local data = { failCommands = { command }, closeConnection = true }
  check.eq(client:runCommand("configureFailPoint", "failCommand", "mode", { times = 1 }, "data", data).ok, 1.0)
end

local function outcomes()
  check.eq(db:run_transaction(function() end), nil)
  check.eq(db:run_transaction(function()
    items:insert { _id = 1 }
    nested.wrap(function() items:batch_insert { { _id = 2 }, { _id = 3 } } end)()
    client:bulkWrite { { op = "insert", collection = "game.items", insert = { _id = 4 } } }
    check.eq({ items:find():count(), store.drain(items:find():batchSize(1), "_id") }, { 4, { 1, 2, 3, 4 } })
    check.eq({ check.attempt("another coroutine reads", ids)() }, { true, {} })
    return "result"
  end), "result")
  check.eq(ids(), { 1, 2, 3, 4 })

  local cursor, reason = nil, {}
  check.ok(reason == db:run_transaction(function()
    items:delete { _id = 1 }
    cursor = items:find():batchSize(1)
    check.ok(cursor:hasNext() and cursor:next())
    error(reason)
  end))
  check.ok(check.fails(cursor.hasNext, cursor):find "transaction has ended")
  check.ok(db:run_transaction(function() error(false) end):find "raised false")
  check.ok(db:run_transaction(function() db:run_transaction(print) end):find "inside another")
  for _, insert in ipairs { items.insert, items.safe_insert } do
    check.ok(db:run_transaction(function()
      items:delete { _id = 2 }
      insert(items, { _id = 1 })
    end):find "duplicate key")
  end
  check.eq(db:run_transaction(function()
    check.fails(items.findOne, items, { bad = print })
    items:delete { _id = 4 }
  end), nil, "a command that was never sent does not count as the first")
  check.eq(ids(), { 1, 2, 3 })
end

local function order_and_locks()
  for n = 1, 200 do items:update({ _id = 0 }, { n = n }, true) end
  check.eq(db:run_transaction(function() return items:findOne { _id = 0 }.n end), 200)

  -- The outside write waits on the server for the commit, and must not be in the commit's way.
  local outside
  check.eq(db:run_transaction(function()
    items:update({ _id = 0 }, { n = 1 })
    outside = check.attempt("the outside write", items.safe_update, items, { _id = 0 }, { ["$inc"] = { n = 1 } })
    skynet.sleep(10)
  end), nil)
  check.eq({ select(2, outside()), items:findOne { _id = 0 }.n }, { true, 2 })
end

local function many_at_once()
  local before, begun, waits = metrics "connections".current, 0, {}
  for n = 1, 12 do
    waits[n] = check.attempt("a transaction", db.run_transaction, db, function()
      items:insert { crowd = n }
      begun = begun + 1
      check.eventually(function() return begun == 12 end, "all are open together", 30)
    end)
  end
  check.eventually(function() return items:find { crowd = { ["$gt"] = 0 } }:count() == 12 end, "the commits", 60)
  for _, wait in ipairs(waits) do check.eq({ wait() }, { true }) end
  check.eventually(function() return metrics "connections".current == before + 7 end, "eight stay, one from before", 20)
end

local function losses()
  local before = ids()
  cut_at "update"
  check.ok(db:run_transaction(function()
    items:insert { _id = "before" }
    check.ok(check.fails(items.safe_update, items, {}, {}):find "lost inside a transaction")
    check.ok(check.fails(items.insert, items, { _id = "after" }):find "lost inside a transaction")
  end):find "^mongo: the connection was lost inside a transaction")
  await_no_transaction()

  cut_at "commitTransaction"
  check.ok(db:run_transaction(function() items:insert { _id = "unknown" } end):find "may or may not")
  await_no_transaction()

  -- Cut between two commands, when a plain client would connect again unnoticed.
  local relay = store.relay "mongo"
  local relayed = mongo.client(store.conf("mongo", { port = relay.port })).game
  local function cut()
    relay.stop()
    relay.start()
    skynet.sleep(20)
  end
  check.ok(relayed:run_transaction(function()
    relayed.items:insert { _id = "before" }
    cut()
    relayed.items:insert { _id = "after" }
  end):find "lost inside a transaction")
  await_no_transaction()
  local function look() relayed.items:findOne() end
  check.eq(relayed:run_transaction(look), nil)
  cut()
  check.eq(relayed:run_transaction(look), nil, "between transactions it may connect again")

  local is_open
  local thread = skynet.fork(db.run_transaction, db, function()
    items:insert { _id = "killed" }
    is_open = true
    skynet.wait()
  end)
  check.eventually(function() return is_open end, "the transaction opens", 20)
  skynet.killthread(thread)
  await_no_transaction()

  check.eq(relayed:run_transaction(function()
    relayed.items:insert { _id = "disconnected" }
    relayed.connection:disconnect()
  end), "mongo: the client has been disconnected")
  await_no_transaction()
  check.eq(ids(), before)
end

check.case(function()
  replica_set.form(1)
  mongo.enable "transaction"
  client = mongo.client(store.conf "mongo")
  db = client.game
  items = db.items
  check.eq(db:runCommand("create", "items").ok, 1.0)
  outcomes()
  order_and_locks()
  many_at_once()
  losses()
end)
