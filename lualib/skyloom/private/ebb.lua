-- A service that keeps an entry for each player makes no more garbage once they have left, so it would not collect
-- those entries. They lie scattered among the players' own memory, and keep the node from giving that back.

---Makes a function to call with the number of entries whenever it falls. It collects each time the number has halved.
---@return fun(count: integer)
return function()
  local peak = 0
  return function(count)
    peak = math.max(peak, count)
    if peak < 128 or count > peak // 2 then return end
    peak = count
    collectgarbage()
  end
end
