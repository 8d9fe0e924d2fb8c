-- case: any method is a Redis command; replies map to strings, integers, nil and lists, and an error reply raises
-- needs: redis
local redis = require "skynet.db.redis"
local check = require "check"
local store = require "store"

check.case(function()
  local db = redis.connect(store.conf("redis", { db = 1 }))
  check.eq({ db:ping(), db:set("k", "a\0\r\nb"), db:GET "k" }, { "PONG", "OK", "a\0\r\nb" })
  check.eq({ db:get "absent", db:set("k", "x", "NX") }, {})
  check.eq({ db:set("empty", ""), db:get "empty" }, { "OK", "" })
  check.eq({ db:set("n", 41), db:incr "n", db:get "n" }, { "OK", 42, "42" })
  check.eq(db:incrby("max", math.maxinteger), math.maxinteger)
  check.eq({ db:set("f", 1.5), db:get "f", db:set("t", true), db:get "t" }, { "OK", "1.5", "OK", "true" })
  check.eq(db:mget("n", "absent", "f"), { "42", nil, "1.5" })
  check.eq(db:rpush { "list", "a", 2 }, 2, "arguments as one table")
  check.eq({ db:lrange("list", 0, -1), db:lrange("absent", 0, -1) }, { { "a", "2" }, {} })
  db:hset("hash", "field", 1)
  check.eq(db:hgetall "hash", { "field", "1" }, "a flat list")
  db:sadd("set", "in")
  check.eq({ db:exists "n", db:exists "absent", db:sismember("set", "in"), db:sismember("set", "out") },
    { true, false, true, false })
  check.eq(db:hexists("hash", "field"), 1, "only exists and sismember give booleans")
  check.eq(db:eval("return {1, {ARGV[1], {}}}", 0, "x"), { 1, { "x", {} } })
  check.eq(db:blpop("absent", 0.01), nil)
  check.ok(check.fails(db.incr, db, "list"):find "WRONGTYPE")
  check.fails(db.nosuchcommand, db)
  local big = ("0123456789"):rep(300000)
  check.eq({ db:set("big", big), db:get "big" }, { "OK", big })
  local tasks = {}
  for i = 1, 50 do tasks[i] = check.attempt("echo", db.echo, db, i) end
  for i = 1, 50 do check.eq({ tasks[i]() }, { true, tostring(i) }) end
  check.eq(redis.connect(store.conf("redis", { db = 2 })):get "n", nil, "another database")
  db:disconnect()
  check.fails(function() db:get "n" end)
  check.fails(redis.connect, store.conf("redis", { port = check.port() }))
end)
