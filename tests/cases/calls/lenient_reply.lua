-- case: with strict_reply off, a handler that does not reply is only logged, and may still answer by hand
-- config: strict_reply = false
-- log: Maybe forgot response session \d+
local skynet = require "skynet"
local check = require "check"

check.case(function()
  skynet.dispatch("lua", function(session, source)
    skynet.timeout(5, function() skynet.redirect(source, 0, "response", session, skynet.pack "late") end)
  end)
  check.eq(skynet.call(skynet.self(), "lua"), "late")
end)
