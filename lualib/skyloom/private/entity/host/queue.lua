-- The requests that wait for one entity, or for one shard to get an owner.
local queue = {}

---@class skyloom.RequestQueue
---@field [integer] skyloom.Request
---@field first integer
---@field count integer

---@return skyloom.RequestQueue
function queue.new()
  return { first = 1, count = 0 }
end

---@param line skyloom.RequestQueue
---@param request skyloom.Request
function queue.push(line, request)
  line[line.first + line.count], line.count = request, line.count + 1
end

---@param line skyloom.RequestQueue
local function drop_first(line)
  local first, count = line.first, line.count - 1
  line[first], line.first, line.count = nil, count == 0 and 1 or first + 1, count
end

---@param line skyloom.RequestQueue|false|nil
---@return skyloom.Request? # the first that has not been answered meanwhile
function queue.peek(line)
  while line and line.count > 0 do
    local request = line[line.first]
    if not request.is_done then return request end
    drop_first(line)
  end
end

---Makes room, if the first requests have passed their deadlines.
queue.drop_answered = queue.peek

---@param line skyloom.RequestQueue|false|nil
---@return skyloom.Request?
function queue.pop(line)
  local request = queue.peek(line)
  if request then drop_first(line --[[@as skyloom.RequestQueue]]) end
  return request
end

return queue
