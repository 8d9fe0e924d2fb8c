-- Lets many coroutines share one request to a server.
local skynet = require "skynet"

local MAX_GATHERED <const> = 256

---@generic Item, Found
---@param fetch fun(items: Item[]): table<integer, Found> blocks, and gives what it finds by position; it may raise
---@return fun(item: Item): Found? # blocks, and raises if `fetch` does
return function(fetch)
  local waiting, is_running = {}, false

  local function run()
    while #waiting > 0 do
      local batch, items = waiting, {}
      waiting = table.move(batch, MAX_GATHERED + 1, #batch, 1, {})
      for index = 1, math.min(#batch, MAX_GATHERED) do items[index] = batch[index].item end
      local ok, found = pcall(fetch, items)
      for index = 1, #items do
        local waiter = batch[index]
        if ok then waiter.found = found[index] else waiter.problem = found end
        skynet.wakeup(waiter)
      end
    end
    is_running = false
  end

  return function(item)
    local waiter = { item = item }
    waiting[#waiting + 1] = waiter
    if not is_running then
      is_running = true
      skynet.timeout(0, run)
    end
    skynet.wait(waiter)
    if waiter.problem then error(waiter.problem, 0) end
    return waiter.found
  end
end
