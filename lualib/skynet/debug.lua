-- A service's own additions to the debug protocol.
-- Every Lua service answers these requests:
-- - PING gives nothing, MEM the heap in KiB, and STAT a table of `task`, `mqlen`, `cpu` and `message`.
-- - INFO, TASK, UNIQTASK, KILLTASK, TERM and TRACELOG act as `skynet.info_func`, `task`, `uniqtask`, `killthread`,
--   `term` and `traceproto`. GC collects, and EXIT exits.
-- - LINK has no reply. The call fails when the service ends, which is how one service watches another.
-- - SUPPORT with a protocol tells whether that has a handler.
-- - RUN with a source, a file name and arguments runs `skynet.inject`, and gives success and what was printed.
-- RELOAD, and those that begin with SKYLOOM_, are private to the tools.
local protocol = require "skyloom.private.debug.protocol"

local debugging = {}

---Adds a request. The built-in names cannot be replaced.
---@param name string
---@param handler fun(...) must reply itself, and may block
function debugging.reg_debugcmd(name, handler)
  protocol.requests[name] = protocol.builtin[name] or handler
end

return debugging
