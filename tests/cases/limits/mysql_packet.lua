-- case: a request past the server's max_allowed_packet is refused, and the next one is served
-- config: lua_path = lua_path .. ";" .. casedir .. "/../mysql/?.lua"
-- needs: mysql
-- needs: oracle_mysql
-- variant: server = "mysql"
-- variant: server = "oracle_mysql"
-- heavy: it sends 64 MiB several times
-- timeout: 120
local check = require "check"
local fixture = require "fixture"
local socketchannel = require "skynet.socketchannel"

local TOO_LARGE = 1153

check.case(function()
  local db = fixture.connect()
  local limit = fixture.value(db, "@@max_allowed_packet")
  local function measure(size) return db:query(("select length('%s') as v"):format(("y"):rep(size))) end
  check.eq(measure(limit - 100), { { v = limit - 100 } })
  for _, size in ipairs { limit, 2 * limit } do
    local ok, result = pcall(measure, size)
    -- A server that hangs up on unread bytes may take its own answer with it.
    check.eq(ok and result.errno or result, ok and TOO_LARGE or socketchannel.error)
    fixture.await_loss(db)
    check.eq(fixture.value(db, "1"), 1)
  end
end)
