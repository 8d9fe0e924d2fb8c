-- The keys "b", "c" and "a" belong to the first, second and third master.
local skynet = require "skynet"
local cluster = require "skynet.db.redis.cluster"
local keys = require "skyloom.private.redis.keys"
local check = require "check"
local fixture = require "fixture"

local HOST, errors, calls, clients = fixture.HOST, fixture.errors, fixture.calls, fixture.clients

local function client(node, options, onmessage)
  options = options or {}
  options.auth = "word"
  return cluster.new({ { host = HOST, port = node.port } }, options, onmessage)
end

local function fails(cause, ...)
  local text = check.fails(...)
  check.ok(text:find(cause, 1, true), text)
end

local scripts = {}

function scripts.routing(nodes)
  local db, first = client(nodes[2]), nodes[1].db
  for _, key in ipairs { "", "a", "{a}b", "x{}{a}", "x{{a}}", "}{a", "\0\255{\r\n}", 42, 1.5 } do
    check.eq(db:keyslot(key), first:cluster("keyslot", key), key)
  end
  for i = 1, 300 do check.eq({ db:set(i, i), db:get(i) }, { "OK", tostring(i) }) end
  for index = 1, 3 do check.ok(calls(nodes[index], "set") > 50, "every master has a share") end
  check.eq({ db:mset { "{a}1", 1, "{a}2", 2 }, db:call("mget", "{a}1", "{a}3", "{a}2") }, { "OK", { "1", nil, "2" } })
  check.eq({ db:exists "{a}1", db:sismember("set", "x") }, { true, false })
  for _, key in ipairs { "a", "b", "c" } do
    local stream, scores = ("{%s}stream"):format(key), ("{%s}scores"):format(key)
    check.eq({ db:eval("return redis.call('incr', KEYS[1])", 1, key), db:object("encoding", key) }, { 1, "int" })
    check.eq({ db:zadd(scores, 1, "x"), db:zunion(1, scores) }, { 1, { "x" } })
    check.eq(db:bzmpop(1, 1, scores, "min")[1], scores)
    db:xadd(stream, "1-1", "f", "v")
    db:xgroup("create", stream, "streams", 0)
    check.eq(db:xread("count", 1, "streams", stream, 0)[1][1], stream)
    check.eq(db:xreadgroup("group", "streams", "me", "streams", stream, ">")[1][1], stream)
  end
  check.eq(errors(nodes, "MOVED"), 0, "redirects")
  for name in pairs(keys.ONLY_READS) do
    local flags = table.concat(first:command("info", name)[1][3], " ")
    check.ok(not flags:find "write" and (flags:find "readonly" or name:find "_RO$"), name)
  end

  fails("CROSSSLOT", db.mget, db, "a", "b")
  fails("WRONGTYPE", db.lpush, db, "a", "x")
  fails("DBSIZE has no key", db.dbsize, db)
  fails("EVAL has no key", db.eval, db, "return 1", 0, "a")
  fails("has no WATCH", db.watch, db, "a")
  fails("needs onmessage", db.subscribe, db, "news")
  fails("needs a list of nodes", cluster.new, {})
  fails("node 1 needs a host", cluster.new, { { host = HOST, port = 70000 } })
  fails("max_connections", client, nodes[1], { max_connections = 0 })
  local stranger = cluster.new { { host = HOST, port = nodes[1].port } }
  fails("NOAUTH", stranger.get, stranger, "a")

  local frugal = client(nodes[1], { max_connections = 1 })
  local pending = check.attempt("a pop", frugal.blpop, frugal, "{b}list", 0)
  check.eq({ frugal:strlen "a", frugal:strlen "c", db:rpush("{b}list", "x") }, { 1, 1, 1 })
  check.eq({ pending() }, { true, { "{b}list", "x" } }, "a busy connection is not closed")
  check.eq({ frugal:strlen "a", frugal:strlen "b", frugal:strlen "c" }, { 1, 1, 1 })
  check.eventually(function() return clients(nodes, "strlen") == 1 end, "max_connections")
  frugal:close_all_connection()
  check.eventually(function() return clients(nodes, "strlen") == 0 end, "close_all_connection")
  check.eq(frugal:get "a", "1")
end

function scripts.single_nodes(nodes)
  local db, sizes = client(nodes[1], { read_slave = true }), {}
  local function name(index) return ("%s:%d"):format(HOST, nodes[index].port) end
  local third = db:get_connection_by_slot(db:keyslot "a")
  check.eq(third:pipeline { { "set", "{a}1", 1 }, { "set", "{a}2", 2 }, { "cluster", "myid" } }, nodes[3].id)
  check.eq(db:get_connection_by_slot(0):cluster "myid", nodes[1].id, "a master, although reads go to replicas")
  check.eq({ third:multi(), db:incr "{a}1", third:incr "{a}1", third:exec() }, { "OK", 2, "QUEUED", { 3 } })
  fails("MOVED", third.get, third, "c")
  fails("from 0 to 16383", db.get_connection_by_slot, db, 16384)
  fails("from 0 to 16383", db.get_connection_by_slot, db, "a")

  for address, connection in pairs(db.connections) do sizes[address] = #connection:keys "{a}*" end
  check.eq(sizes, { [name(1)] = 0, [name(2)] = 0, [name(3)] = 2 })
  check.ok(db.connections[name(3)] == third and db.connections[name(4)] == nil)
  check.eq(db:get_random_connection():ping(), "PONG")

  local slot = db:keyslot "c"
  for _, index in ipairs { 3, 2, 1 } do nodes[index].db:cluster("setslot", slot, "node", nodes[3].id) end
  check.eq(db:get_connection_by_slot(slot):cluster "myid", nodes[2].id)
  check.eventually(function()
    db:flush_slots_cache()
    return db:get_connection_by_slot(slot) == third
  end, "the new map", fixture.PATIENCE)

  db:close_all_connection()
  check.fails(third.ping, third)
  check.eq(db:get_connection_by_slot(db:keyslot "a"):get "{a}2", "2")
end

function scripts.migration(nodes)
  local db, from, to = client(nodes[1]), nodes[2], nodes[3]
  local slot = db:keyslot "c"
  local function migrate(key) from.db:migrate(HOST, to.port, key, 0, 5000, "auth", "word") end
  db:mset("{c}1", 1, "{c}2", 2)
  to.db:cluster("setslot", slot, "importing", from.id)
  from.db:cluster("setslot", slot, "migrating", to.id)
  migrate "{c}1"
  check.eq({ db:incr "{c}1", db:incr "{c}2", db:incr "{c}3" }, { 2, 3, 1 })
  check.eq({ errors(nodes, "ASK"), calls(from, "incr") }, { 2, 1 }, "ASK is for one command")

  local both = check.attempt("a command on both halves", db.mget, db, "{c}1", "{c}2")
  check.eventually(function() return errors(nodes, "TRYAGAIN") > 0 end, "TRYAGAIN")
  migrate "{c}2"
  check.eq({ both() }, { true, { "2", "3" } })

  for _, node in ipairs { to, from, nodes[1] } do node.db:cluster("setslot", slot, "node", to.id) end
  check.eventually(function() return #nodes[4].db:cluster "slots" == 5 end, "the replica's map", fixture.PATIENCE)
  check.eq(db:incr "{c}1", 3)
  check.ok(errors(nodes, "MOVED") > 0)
  -- A refresh that began during the migration may bring the old map once more.
  check.eventually(function()
    local before = errors(nodes, "MOVED")
    return db:get "{c}1" == "3" and errors(nodes, "MOVED") == before
  end, "MOVED is remembered")

  -- The target does not know of this migration, so the two nodes send the client to each other.
  to.db:cluster("setslot", slot, "migrating", from.id)
  fails("GET failed 16 times", db.get, db, "{c}absent")
  to.db:cluster("setslot", slot, "stable")

  for _, node in ipairs(nodes) do node.db:config("set", "cluster-preferred-endpoint-type", "unknown-endpoint") end
  local fresh = client(nodes[1])
  check.eq(fresh:get "{c}2", "3", "a map without hosts")
  to.db:cluster("setslot", slot, "migrating", from.id)
  from.db:cluster("setslot", slot, "importing", to.id)
  check.eq(fresh:incr "{c}4", 1, "a redirect without a host")
end

function scripts.failover(nodes)
  local master, replica, heard = nodes[1], nodes[4], {}
  local db = client(master, { read_slave = true }, function(data, ...)
    if data == "bad" then error "a handler's mistake" end
    table.insert(heard, { data, ... })
  end)
  db:set("b", 1)
  check.eventually(function() return db:get "b" == "1" end, "replication", fixture.PATIENCE)
  check.eq({ calls(master, "get"), calls(replica, "get") > 0, errors(nodes, "MOVED") }, { 0, true, 0 })

  db:subscribe "news"
  db:psubscribe "room.*"
  local function await_subscriber(among)
    return check.eventually(function()
      for _, node in ipairs(among) do if node.db:pubsub "numpat" == 1 then return node end end
    end, "a subscription", fixture.PATIENCE)
  end
  await_subscriber(nodes).db:client("kill", "type", "pubsub")
  await_subscriber(nodes).db:pipeline { { "publish", "news", "bad" }, { "publish", "news", "one" } }
  check.eventually(function() return heard[1] end, "a message")

  local pending = check.attempt("a write", db.blpop, db, "{b}list", 0)
  check.eventually(function() return calls(master, "blpop") == 1 end)
  master.db:client("kill", "type", "normal")
  check.eq(tostring(select(2, pending())), "[Error: socket]")
  check.eq({ db:incr "b", calls(master, "blpop") }, { 2, 1 }, "a write that was lost is not sent again")

  check.eventually(function() return db:get "b" == "2" end, "replication", fixture.PATIENCE)
  pcall(master.db.shutdown, master.db, "nosave")
  check.eventually(function() return pcall(db.set, db, "{b}after", 1) end, "the failover", fixture.PATIENCE)
  check.eq(db:incr "b", 3, "the only seed is gone")
  await_subscriber { nodes[2], nodes[3], replica }
  db:publish("room.1", "two")
  check.eventually(function() return heard[2] end, "a message after the failover")
  check.eq(heard, { { "one", "news" }, { "two", "room.1", "room.*" } })
end

check.case(function() scripts[skynet.getenv "script"](fixture.form()) end)
