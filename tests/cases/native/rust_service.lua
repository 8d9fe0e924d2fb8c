-- case: a Rust service exchanges Lua values both ways, and its errors and panics fail its callers and nobody else
-- needs: native libraries
-- log: start failed: asked to fail
-- log: it panicked: asked to panic at the start
local skynet = require "skynet"
local check = require "check"
local watch = require "watch"

check.case(function()
  skynet.register_protocol { name = "text", id = skynet.PTYPE_TEXT, pack = tostring, unpack = skynet.tostring }
  skynet.dispatch("lua", function(_, _, n) skynet.retpack(assert(n, "no number") * 2) end)
  local me, fickle = skynet.self(), skynet.launch("fickle", ".fickle")
  local function ask(...) return skynet.call(fickle, "lua", ...) end
  local values = table.pack(nil, true, -1, 1 << 40, 2.0, "\0\255", { 1, nil, 3, key = { [2.5] = false } }, nil)
  check.eq(table.pack(ask("echo", table.unpack(values, 1, values.n))), values)
  check.eq({ ask("field", { "a", hp = 5 }, "hp"), ask("field", { "a" }, 1), ask("field", {}, 0) }, { 5, "a" })
  check.eq({ skynet.call(".fickle", "lua", "about") }, { fickle, me, "4" })
  check.eq({ ask "later", ask("from a thread", 7), skynet.call(fickle, "text", "loud") }, { true, 7, "LOUD" })
  check.eq(ask("relay", me, 21), 42)
  check.ok(select(2, ask("relay", me)):find "call failed.*no number")
  check.ok(check.fails(ask, "fail"):find "call failed: .*%(fickle .fickle%): asked to fail")
  check.ok(check.fails(ask, "drop"):find "without replying")
  check.ok(check.fails(skynet.rawcall, fickle, "lua", "\7"):find "Invalid serialize stream")
  skynet.call(fickle, "debug", "PING")

  for _, how in ipairs { "panic", "exit", "kill" } do
    local doomed = skynet.call(".launcher", "lua", "LAUNCH", "fickle")
    skynet.call(doomed, "lua", "panic when dropped")
    local held = watch(skynet.call, doomed, "lua", "hold")
    skynet.call(doomed, "debug", "PING")
    if how == "panic" then check.ok(check.fails(skynet.call, doomed, "lua", how):find "panicked: asked to panic") end
    if how == "exit" then skynet.call(doomed, "lua", how) end
    if how == "kill" then skynet.kill(doomed) end
    held:fails(how)
    check.fails(skynet.call, doomed, "lua", "echo")
    check.eq(skynet.call(".launcher", "lua", "LIST")[skynet.address(doomed)], nil)
  end
  for _, parameter in ipairs { "panic", "fail", ".fickle" } do check.eq(skynet.launch("fickle", parameter), nil) end
  check.eq(ask("echo", "still here"), "still here")
end)
