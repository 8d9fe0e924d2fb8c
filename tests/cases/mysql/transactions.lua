-- case: a transaction that loses its connection fails each statement until the game ends it
-- needs: mysql
-- needs: oracle_mysql
-- variant: server = "mysql"
-- variant: server = "oracle_mysql"
-- timeout: 60
local check = require "check"
local fixture = require "fixture"
local store = require "store"

local LOST = "lost inside a transaction"

check.case(function()
  local watcher, logins = fixture.connect(), 0
  store.sql(watcher, "create table purse (n int) engine innodb")
  local db = fixture.connect { on_connect = function(new) logins = fixture.value(new, logins + 1) end }
  local insert = db:prepare "insert into purse values (?)"
  local function lose(opening)
    store.sql(db, opening or "begin")
    check.eq(db:execute(insert, 1).affected_rows, 1)
    check.eq(db:query "select * from no_such_table".errno, 1146)
    fixture.cut(db)
  end
  local function refused(sql) fixture.fails(LOST, db.query, db, sql) end

  lose()
  check.eq({ db:ping().badresult, logins }, { nil, 2 }, "a ping reconnects, and hides nothing")
  fixture.fails(LOST, db.execute, db, insert, 2)
  for _, sql in ipairs { "insert into purse values (2)", "ROLLBACK WORK TO s", "rollback_x", "begin not atomic end" } do
    refused(sql)
  end
  store.sql(db, " /* undo */ ROLLBACK")
  store.sql(db, "select 1")

  lose "start transaction"
  refused "commit"
  refused "commit"
  store.sql(db, "select 1")

  lose()
  refused "begin"
  store.sql(db, "begin; rollback")

  lose "xa start 'purse'"
  refused "xa end 'purse'"
  check.eq(db:query "xa rollback 'purse'".errno, 1397)

  lose()
  local late = check.attempt("a statement of the transaction", db.query, db, "insert into purse values (3)")
  store.sql(db, "rollback")
  check.eq(late(), false, "a rollback does not let through what came before it")

  lose "set autocommit = 0"
  refused "insert into purse values (4)"
  store.sql(db, "rollback")
  store.sql(db, "commit")
  fixture.cut(db)
  store.sql(db, "insert into purse values (5)")
  store.sql(db, "rollback; set autocommit = 1")
  check.eq(watcher:query "select * from purse", {})

  store.sql(db, "begin; insert into purse values (6); commit")
  fixture.cut(db)
  check.eq(db:query "select * from purse", { { n = 6 } }, "after a commit a loss does no harm")

  local link = store.relay(fixture.server)
  db = fixture.connect { port = link.port }
  store.sql(db, "begin")
  link.stop()
  fixture.await_loss(db)
  fixture.fails("[Error: socket]", db.query, db, "rollback")
  link.start()
  store.sql(db, "begin")
  link.mute = true
  local commit = check.attempt("the commit", db.query, db, "commit")
  check.eventually(function() return link.dropped end)
  link.stop()
  check.eq(commit(), false)
  link.start()
  refused "commit"
  store.sql(db, "select 1")
end)
