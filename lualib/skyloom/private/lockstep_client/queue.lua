-- First in, first out.

---@class skyloom.Fifo
---@field package first integer
---@field package last integer
---@field package items table<integer, any>
local Queue = {}
Queue.__index = Queue

---@return skyloom.Fifo
function Queue.new()
  return setmetatable({ first = 1, last = 0, items = {} }, Queue)
end

---@return integer
function Queue:size()
  return self.last - self.first + 1
end

---@param index integer 1 for the oldest
---@return any
function Queue:get(index)
  return self.items[self.first + index - 1]
end

---@param item any not nil
function Queue:push(item)
  self.last = self.last + 1
  self.items[self.last] = item
end

---@return any oldest nil if there is none
function Queue:pop()
  local item = self.items[self.first]
  if item ~= nil then self.items[self.first], self.first = nil, self.first + 1 end
  return item
end

return Queue
