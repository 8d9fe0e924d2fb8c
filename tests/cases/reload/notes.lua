-- case: the report names each edit of a top level that the running service will not see, and no other
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
local check = require "check"
local rig = require "rig"

local function notes(...)
  rig.edit("site", ...)
  return (rig.reload("site"):gsub("^[^\n]*%s*", ""))
end

check.case(function()
  rig.write("site", [[
    local skynet = require "skynet"
    local timer = require "skyloom.timer"
    local app = require("skyloom.web").router { header = { policy = "strict" } }
    local CMD, store = {}, nil
    local function home() return 200, "home" end
    local function away() return 200, "away" end
    app:get("/", home)
    app:get("/admin", away)
    timer.every(3600000, function() return "tick" end)
    skynet.init(function() store = "open" end)
    function CMD.get() return 1 end
  ]] .. rig.SERVE)
  local call = rig.start "site"
  check.eq(notes('"home"', '"hall"', '"tick"', '"tock"'), "")
  check.eq(notes("3600000", "60000"), "not called with its new arguments: skyloom.timer.every()")
  check.eq(notes('"strict"', '"lax"'), "not called with its new arguments: skyloom.web.router()")
  check.eq(notes('"/", home', '"/", away'), 'not called with its new arguments: skyloom.web.router().get("/")')
  check.eq(notes('app:get("/admin", away)', ""), 'not undone: skyloom.web.router().get("/admin")')
  check.eq(notes("function CMD.get() return 1", "local began = timer.now() function CMD.get() return began, store"),
    "starts as nil: store")
  check.eq(math.type((call "get")), "integer")
end)
