-- case: an entity that is loaded anew while its last commit waits for the disk has that commit's state
-- config: entities = "box"
-- config: entity_hosts = 1
local skynet = require "skynet"
local boxes = require "boxes"
local check = require "check"

local SLOW = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000) SELECT count(*) FROM n"
local BE_ENDED = "skynet.fork(skynet.killthread, (coroutine.running())) skynet.wait()"

check.case(function()
  local box = boxes.ref(1)
  box:add(1)
  skynet.fork(skynet.call, ".skyloom_sqlite", "lua", { { sql = SLOW } }, false)
  local earning = boxes.begin(box, "add", 10)
  -- The store is busy by then, or this passes without trying the race.
  skynet.sleep(2)
  boxes.refuses("its handler was ended", box, "run", BE_ENDED)
  local total = box:add(100)
  local has_earned, reply = boxes.await(earning)
  check.ok(has_earned or reply:find "did not take effect", reply)
  check.eq(total, has_earned and 111 or 101)
end)
