-- Timers that can be cancelled, and that share one timer of the node's for each tick. They are for the
-- deadlines of thousands of requests: unlike those of `schedule`, they cost no coroutine and no ordering.
local skynet = require "skynet"

---A waiting timer is a coroutine, which every minor collection visits. So ticks that are far off share one for each
---span, and those that have been emptied by then, as most deadlines are, never get their own.
local SPAN_TICKS <const> = 32

local agenda = {}

---@type table<integer, table<table, function>>
local by_tick = {}

---The ticks of each span that is still far off.
---@type table<integer, integer[]>
local by_span = {}

---@param due integer
local function arm(due)
  skynet.timeout(due - skynet.now(), function()
    local items = by_tick[due]
    by_tick[due] = nil
    for item, action in pairs(items) do action(item) end
  end)
end

---@param span integer
---@return integer[] ticks
local function open_span(span)
  local ticks = {}
  by_span[span] = ticks
  skynet.timeout((span - 1) * SPAN_TICKS - skynet.now(), function()
    by_span[span] = nil
    table.sort(ticks)
    for _, due in ipairs(ticks) do
      if next(by_tick[due]) then arm(due) else by_tick[due] = nil end
    end
  end)
  return ticks
end

---@param due integer
---@return table<table, function>
local function open(due)
  local items, span = {}, due // SPAN_TICKS
  by_tick[due] = items
  if by_span[span] or due - skynet.now() > 3 * SPAN_TICKS then
    table.insert(by_span[span] or open_span(span), due)
  else
    arm(due)
  end
  return items
end

---@generic Item: table
---@param due integer a tick
---@param item Item
---@param action fun(item: Item) must not block or raise, and may find that it has just been cancelled
function agenda.add(due, item, action)
  (by_tick[due] or open(due))[item] = action
end

---@param due integer?
---@param item table
function agenda.cancel(due, item)
  local items = by_tick[due]
  if items then items[item] = nil end
end

return agenda
