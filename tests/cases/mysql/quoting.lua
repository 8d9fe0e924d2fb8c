-- case: quoted text stays text, or its SQL is refused
-- needs: mysql
-- needs: oracle_mysql
-- variant: server = "mysql"
-- variant: server = "oracle_mysql"
-- timeout: 60
local mysql = require "skynet.db.mysql"
local check = require "check"
local fixture = require "fixture"
local store = require "store"

local quote = mysql.quote_sql_str

check.case(function()
  local db, bytes = fixture.connect { charset = "binary" }, {}
  for byte = 0, 255 do bytes[#bytes + 1] = string.char(byte) .. "'" .. string.char(byte) .. "\\" end
  check.eq(fixture.value(db, quote(table.concat(bytes))), table.concat(bytes))
  check.eq(quote(12), "'12'")
  fixture.fails("not a nil", quote)

  local function literal(new) store.sql(new, "set sql_mode = 'NO_BACKSLASH_ESCAPES'") end
  local breakout = "select " .. quote "' as v, 1 as injected -- " .. " as v"
  local trusting = fixture.connect { on_connect = literal, trust_backslashes = true }
  check.eq(trusting:query(breakout), { { v = "\\", injected = 1 } }, "what the refusal is for")
  db = fixture.connect { on_connect = literal }
  fixture.fails("NO_BACKSLASH_ESCAPES", db.query, db, breakout)
  fixture.fails("NO_BACKSLASH_ESCAPES", db.prepare, db, breakout)
  fixture.fails("NO_BACKSLASH_ESCAPES", db.query, db, "select " .. quote "two\nlines")
  check.eq({ fixture.value(db, quote "plain"), db:execute(db:prepare "select ? as v", "'\\") },
    { "plain", { { v = "'\\" } } })
  store.sql(db, "create procedure own_mode() begin set sql_mode = ''; end; call own_mode()")
  fixture.fails("NO_BACKSLASH_ESCAPES", db.query, db, breakout)
  db = fixture.connect { on_connect = function(new)
    literal(new)
    store.sql(new, "set sql_mode = ''")
  end }
  check.eq(fixture.value(db, quote "'\\"), "'\\")

  -- Other cases share the server, so this is for one user alone.
  local admin = fixture.connect { user = "admin" }
  store.sql(admin, [[create user literal@'127.0.0.1'; set global init_connect =
    "set sql_mode = if(user() like 'literal@%', 'NO_BACKSLASH_ESCAPES', @@sql_mode)"]])
  db = fixture.connect { user = "literal", password = false, database = false }
  store.sql(admin, "set global init_connect = ''")
  fixture.fails("NO_BACKSLASH_ESCAPES", db.query, db, breakout)

  for charset, character in pairs { gbk = "\xd6\xd0", big5 = "\xa4\xa4", sjis = "\x92\x86" } do
    breakout = "select hex(" .. quote(character:sub(1, 1) .. "') as v, 1 as injected -- ") .. ") as v"
    trusting = fixture.connect { charset = charset, trust_backslashes = true }
    check.eq(trusting:query(breakout)[1].injected, 1, charset)
    db = fixture.connect { charset = charset }
    fixture.fails("half of a " .. charset .. " character", db.query, db, breakout)
    check.eq(fixture.value(db, quote(character .. "'\\")), character .. "'\\")
    db = fixture.connect { charset = false, on_connect = function(new) store.sql(new, "set names " .. charset) end }
    fixture.fails("half of a " .. charset .. " character", db.query, db, breakout)
    for _, statement in ipairs { "SET NAMES '%s'", "set character set %s", " set @a = 1, character_set_client=%s" } do
      db = fixture.connect {}
      store.sql(db, statement:format(charset))
      store.sql(db, "set @said = 'names utf8mb4'")
      fixture.fails("half of a " .. charset .. " character", db.query, db, breakout)
    end
  end
  db = fixture.connect { charset = "gbk", on_connect = function(new) store.sql(new, "set names utf8mb4") end }
  check.eq(fixture.value(db, quote "\u{4e2d}'"), "\u{4e2d}'", "only the charset in use counts")

  for charset in pairs(require "skyloom.private.mysql.charsets") do
    if charset ~= "_default" and (charset ~= "gb18030" or fixture.server == "oracle_mysql") then
      db = fixture.connect { charset = charset }
      check.eq(fixture.value(db, "@@character_set_client"), charset == "utf8" and "utf8mb3" or charset)
      db:disconnect()
    end
  end
  db = fixture.connect { charset = false }
  check.eq(fixture.value(db, "@@character_set_client = @@character_set_server"), 1)
end)
