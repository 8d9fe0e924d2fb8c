-- case: Redis arguments stay text, bad ones are named before anything is sent, and SELECT outlasts a connection
-- needs: redis
local skynet = require "skynet"
local redis = require "skynet.db.redis"
local check = require "check"
local store = require "store"

check.case(function()
  local db, admin = redis.connect(store.conf("redis", { db = 6 })), redis.connect(store.conf "redis")
  local id, text = db:client "id", "x\r\n*1\r\n$4\r\nQUIT\r\n"
  local object = setmetatable({}, { __tostring = function() return "object" end })
  check.eq(db:eval("return ARGV", 0, text, false, 1.0, math.mininteger, object),
    { text, "false", "1.0", "-9223372036854775808", "object" })
  check.eq({ db:ping(nil), db:echo { "a", "b", n = 1 } }, { "PONG", "a" })
  local many = {}
  for i = 1, 200000 do many[i] = i end
  check.eq({ db:rpush("many", table.unpack(many)), #db:lrange("many", 0, -1) }, { #many, #many })
  check.eq(db:del(many), 0)
  check.eq({ db:exists("absent", "many"), db:EXISTS "many" }, { false, 1 }, "only exists(key) is a boolean")

  local function fails(cause, ...) check.ok(check.fails(...):find(cause, 1, true), cause) end
  fails("argument 2 of SET is nil", db.set, db, "k", nil)
  fails("argument 2 of SET is nil", db.set, db, table.pack("k", nil))
  fails("argument 2 of set is nil", db.pipeline, db, { { "set", "k", 1 }, table.pack("set", "k", nil) })
  fails("command 2 of the pipeline", db.pipeline, db, { { "set", "k", 1 }, {} })
  fails("command 1 of the pipeline", db.pipeline, db, { "get", "k" })
  fails("replies need a table", db.pipeline, db, { { "set", "k", 1 } }, true)
  fails("need a host", redis.connect, { port = 1 })
  check.eq({ db:get "k", db:client "id" }, { nil, id }, "nothing was sent, and the connection is the same")

  local function database_after_a_loss()
    admin:client("kill", "id", db:client "id")
    check.eventually(function() return pcall(db.ping, db) end)
    return db:client "info":match " db=(%d+)"
  end
  db:select(7)
  fails("out of range", db.select, db, 99)
  check.eq(database_after_a_loss(), "7")
  db:pipeline { { "select", 8 }, { "ping" } }
  check.eq(database_after_a_loss(), "8")

  local pending = check.attempt("pop", function() return redis.connect(store.conf "redis"):blpop("late", 0) end)
  for _ = 1, 10 do collectgarbage(); skynet.sleep(1) end
  admin:rpush("late", "x")
  check.eq({ pending() }, { true, { "late", "x" } }, "a client is not collected during its command")
  redis.connect(store.conf "redis"):client("setname", "dropped")
  check.eventually(function()
    collectgarbage()
    return not admin:client "list":find "name=dropped"
  end, "the closing of a client that nothing refers to")
end)
