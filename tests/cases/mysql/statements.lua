-- case: a prepared statement outlives its connection, and keeps its place among the requests
-- needs: mysql
-- needs: oracle_mysql
-- variant: server = "mysql"
-- variant: server = "oracle_mysql"
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local fixture = require "fixture"
local store = require "store"

check.case(function()
  local db = fixture.connect()
  local function count(what)
    return tonumber(db:query(("show session status like 'Com_stmt_%s'"):format(what))[1].Value)
  end
  store.sql(db, "create table doomed (n int)")
  local append, read = db:prepare "set @trail = concat(ifnull(@trail, ''), ?)", db:prepare "select ? + 0 = 1 as old"
  local doomed, unused = db:prepare "select * from doomed", db:prepare "select 'unused'"
  store.sql(db, "drop table doomed")
  fixture.cut(db)

  local new = db:prepare "select 'new' as which"
  db:stmt_close(unused)
  local tasks = {}
  for i = 1, 6 do
    tasks[i] = check.attempt("a step", function()
      return i % 2 == 1 and db:execute(append, tostring(i)) or db:query(("set @trail = concat(@trail, %d)"):format(i))
    end)
  end
  for _, task in ipairs(tasks) do check.eq(task(), true) end
  check.eq({ fixture.value(db, "cast(@trail as char)"), count "prepare", count "close" }, { "123456", 2, 0 })

  check.eq(db:stmt_reset(read).badresult, nil)
  check.eq(db:execute(skynet.unpack(skynet.packstring(read)), 1), { { old = 1 } }, "a copy")
  check.eq(fixture.connect():execute(read, 1), { { old = 1 } }, "on another client")
  check.eq({ db:execute(doomed).errno, db:execute(new) }, { 1146, { { which = "new" } } })
  db:stmt_close(read)
  db:stmt_close(read)
  check.eq({ count "close", db:execute(read, 1).errno, db:stmt_reset(read).errno }, { 1, 1243, 1243 })

  fixture.fails("takes 1 parameters, not 2", db.execute, db, append, 1, 2)
  fixture.fails("parameter 1 is a table", db.execute, db, append, {})
  fixture.fails("since prepare failed: You have an error", db.execute, db, db:prepare "nonsense")
  fixture.fails("SQL is a string, not a nil", db.query, db)

  local watcher = fixture.connect()
  local function has_ended(id)
    return function()
      collectgarbage()
      return not store.sql(watcher, "select id from information_schema.processlist where id = " .. id)[1]
    end
  end
  skynet.timeout(5, function() collectgarbage() end)
  local forgotten = fixture.connect():query "select sleep(0.2), connection_id() as id"[1].id
  check.eventually(has_ended(forgotten), "a client that nothing holds is closed")
  local id = fixture.value(db, "connection_id()")
  db:disconnect()
  db:disconnect()
  fixture.fails("[Error: socket]", db.query, db, "select 1")
  check.eventually(has_ended(id), "the disconnect")
end)
