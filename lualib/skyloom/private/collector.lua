-- Garbage collection in a service that holds thousands of clients.
local collector = {}

---Has it work in small steps, spread over its whole cycle. A generational collection, or a cycle at Lua's usual pace,
---would hold up every client for 10 ms or more.
function collector.keep_pauses_short()
  collectgarbage("incremental", 200, 8, 13)
end

---Makes a function to call with the number of entries whenever it falls. It collects each time the number has halved.
---A service with an entry for each player makes no more garbage once they have left, so it would not collect those.
---They lie scattered among the players' own memory, and keep the node from giving that back.
---@return fun(count: integer)
function collector.on_halving()
  local peak = 0
  return function(count)
    peak = math.max(peak, count)
    if peak < 128 or count > peak // 2 then return end
    peak = count
    collectgarbage()
  end
end

return collector
