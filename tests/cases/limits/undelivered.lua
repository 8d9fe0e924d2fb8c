-- case: a shard holds 65,536 undelivered commands, and refuses one more, even within a handler
-- config: lua_path = lua_path .. ";" .. casedir .. "/../entity/?.lua"
-- config: entities = "box"
-- heavy: it stores 65,536 commands
-- timeout: 90
local boxes = require "boxes"
local check = require "check"

local SEND = "for _ = 1, a do self:send('box', 'stuck', 'add', 1) end"

check.case(function()
  local sender = boxes.ref "sender"
  boxes.watch()
  boxes.begin(boxes.ref("stuck", { timeout_ms = 90000 }), "run", boxes.BLOCK)
  for _ = 1, 4 do sender:run(SEND, 16000) end
  boxes.refuses("65536 commands that are not yet delivered", sender, "run", SEND, 1537)
  sender:run(SEND, 1536)
  boxes.refuses("65536 commands that are not yet delivered", sender, "run", SEND, 1)
end)
