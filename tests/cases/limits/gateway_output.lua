-- case: a gateway bounds a client's unanswered calls, the JSON of a reply or a push, and the bytes of missed pushes
-- config: lua_path = lua_path .. ";" .. casedir .. "/../gateway/?.lua"
-- config: entities = "hero"
-- log: its reply cannot be sent: its JSON takes over 1048576 bytes
-- log: its reply cannot be sent: [^\n]*over 1,024 items
-- timeout: 60
local check = require "check"
local rig = require "rig"

check.case(function()
  local tcp = rig.start()
  local player, heard = rig.connect(tcp, 1)
  -- A zero byte takes six in JSON.
  check.eq(#select(2, player:call("read", "return ('\\0'):rep(174000)")), 174000)
  check.eq(select(2, player:call("read", "return ('\\0'):rep(175000)")), "lost")
  check.eq(select("#", player:call("read", "return ('x'):rep(1022):byte(1, -1)")), 1 + 1022)
  check.eq(select(2, player:call("read", "return ('x'):rep(1023):byte(1, -1)")), "lost")
  local reloads = #heard.reload
  player:call("run", "self:push('wide', ('\\0'):rep(175000))")
  rig.await(heard.reload, reloads + 1)

  local bare = rig.login(tcp, 2)
  bare:say("call", 32, 0, "echo")
  bare:expect("reply", 32)
  bare:say("call", 33, 0, "echo")
  bare:ends("invalid", "1 to 32 past the last that is answered")
end)
