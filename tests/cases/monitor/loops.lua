-- Endless loops of every shape.
local skynet = require "skynet"
local nested = require "skynet.coroutine"

local function spin() while true do end end
local function stubborn() while true do pcall(spin) end end
local function tail(...) return tail(...) end

return {
  bare = spin,
  numeric = function() for _ = 1, math.huge do end end,
  generic = function() for _ in skynet.now do end end,
  jump = function() ::again:: goto again end,
  tail = tail,
  pcall = stubborn,
  xpcall = function() while true do xpcall(stubborn, stubborn) end end,
  coroutines = function() while true do coroutine.resume(coroutine.create(stubborn)) end end,
  wrapped = function() coroutine.wrap(stubborn)(); skynet.retpack "a made-up result" end,
  blocked_first = function() nested.wrap(function() skynet.yield(); stubborn() end)() end,
  sort = function() while true do pcall(table.sort, { 1, 2, 3 }, stubborn) end end,
  metamethod = function() return setmetatable({}, { __index = stubborn }).field end,
  forks = function()
    local function link() skynet.fork(link); stubborn() end
    link()
  end,
  finalizer = function() setmetatable({}, { __gc = spin }); collectgarbage(); stubborn() end,
}
