-- case: a Redis watch keeps what it had received when its connection ends, logs in again, and reports a refused channel
-- needs: redis
local skynet = require "skynet"
local redis = require "skynet.db.redis"
local check = require "check"
local store = require "store"

check.case(function()
  local db = redis.connect(store.conf "redis")
  db:acl("setuser", "watcher", "on", ">word", "resetchannels", "&open.*", "+@all")
  local watch = redis.watch(store.conf("redis", { username = "watcher", auth = "word" }))
  local function listening() return db:pubsub("numsub", "open.b")[2] == 1 end
  watch:subscribe({ "open.a", "shut" }, "open.b")
  check.eventually(listening)
  check.ok(check.fails(watch.message, watch):find "NOPERM")
  watch:unsubscribe "shut"

  db:pipeline { { "publish", "open.a", 1 }, { "publish", "open.a", 2 } }
  check.eq(watch:message(), "1")
  db:publish("open.b", 3)
  db:ping()
  db:client("kill", "user", "watcher")
  check.eventually(function() return not watch.source.is_open end, "the loss")
  check.eq({ { watch:message() }, { watch:message() } }, { { "2", "open.a" }, { "3", "open.b" } })

  local pending = store.attempt("the next message", watch.message, watch)
  check.eventually(listening, "the new subscription")
  db:publish("open.b", 4)
  check.eq({ pending() }, { true, "4", "open.b" })

  local killed = skynet.fork(watch.message, watch)
  skynet.yield()
  check.ok(skynet.killthread(killed))
  db:pipeline { { "publish", "open.b", 5 }, { "publish", "open.b", 6 } }
  check.eq(watch:message(), "5", "a caller who was killed takes no message")
  check.eq(watch:message(), "6")

  pending = store.attempt("the end", watch.message, watch)
  watch:disconnect()
  check.eq(pending(), false)
  check.fails(watch.message, watch)
end)
