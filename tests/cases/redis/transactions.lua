-- case: no part of a Redis transaction runs on a new connection, and the client is usable again however it is left
-- needs: redis
local skynet = require "skynet"
local redis = require "skynet.db.redis"
local check = require "check"
local store = require "store"

check.case(function()
  local admin = redis.connect(store.conf("redis", { db = 5 }))
  local db, id
  local function fresh()
    admin:flushdb()
    db = redis.connect(store.conf("redis", { db = 5 }))
    id = db:client "id"
  end
  local function cut()
    check.eq(admin:client("kill", "id", id), 1)
    check.eventually(function() return not db._channel.connection.is_open end, "the loss")
  end
  local function refused(method, ...)
    check.ok(check.fails(db[method], db, ...):find "lost inside a transaction", method)
  end

  fresh()
  db:multi(); db:decrby("a", 5); cut()
  refused("incrby", "b", 5); refused("incrby", "c", 5); refused "exec"
  check.eq(db:dbsize(), 0, "a caller that goes on regardless stores nothing")

  fresh()
  db:watch "a"; cut()
  refused "multi"; refused("set", "a", 1); refused "discard"
  check.eq(db:dbsize(), 0, "a lost WATCH")

  fresh()
  db:pipeline { { "WATCH", "a" }, { "get", "a" } }; cut()
  refused("pipeline", { { "multi" }, { "set", "a", 1 }, { "exec" } })
  check.eq(db:dbsize(), 0, "in pipelines")

  fresh()
  db:watch "a"; cut()
  refused("get", "a")
  check.eq({ db:watch "a", db:multi(), db:incr "a", db:exec() }, { "OK", "OK", "QUEUED", { 1 } }, "a retry from WATCH")

  fresh()
  db:multi(); db:unwatch(); cut()
  refused("incr", "a")
  check.eq({ db:multi(), db:incr "a", db:exec() }, { "OK", "QUEUED", { 1 } }, "a retry from MULTI")

  fresh()
  db:watch "a"; cut()
  check.eventually(function() return check.attempt("ping", db.ping, db)() end, "the end of the refusal")
  refused "multi" -- the owner is told too, however late
  check.eq(db:ping(), "PONG")

  fresh()
  db:watch "a"
  skynet.fork(admin.client, admin, "kill", "id", id)
  check.eq(check.fails(db.blpop, db, "nothing", 0), "[Error: socket]")
  refused "multi"
  check.eq(db:watch "a", "OK", "a loss during a command")

  for _, steps in ipairs { { "watch", "unwatch" }, { "watch", "multi", "exec" }, { "multi", "discard" } } do
    fresh()
    for _, step in ipairs(steps) do db[step](db, step == "watch" and "a" or nil) end
    cut()
    check.eq(db:ping(), "PONG", "a loss after " .. steps[#steps])
  end
end)
