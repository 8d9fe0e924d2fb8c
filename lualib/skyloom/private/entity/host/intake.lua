-- Putting requests in a resident's queues. It has those, and a coroutine to work through them, only while it is busy.
local fork = require "skyloom.private.entity.host.fork"
local queue = require "skyloom.private.entity.host.queue"

local intake = {}

---Set by the residents: serves an entity until its queues are empty. Blocks.
---@type fun(resident: skyloom.Resident)
intake.work = nil

---Has a coroutine look at what the entity needs, once the running one has blocked or ended.
---@param resident skyloom.Resident
---@return skyloom.RequestQueue # its ordinary one
function intake.stir(resident)
  local line = resident.queue or queue.new()
  if not resident.is_busy then fork(intake.work, resident) end
  resident.queue, resident.is_busy = line, true
  return line
end

---@param resident skyloom.Resident
---@param request skyloom.Request
---@return string? refusal if there is no room
function intake.offer(resident, request)
  local line = intake.stir(resident)
  if request.sort == "system" or request.method == "@attach" then
    line = resident.urgent or queue.new()
    resident.urgent = line
  end
  local limit = resident.definition.queue_limit
  if line.count >= limit then queue.drop_answered(line) end
  if line.count >= limit then return ("its queue is full, with %d messages"):format(limit) end
  request.stage = "queued"
  queue.push(line, request)
end

---Queues a request that the runtime makes, whatever the limit. It ends with this resident.
---@param resident skyloom.Resident
---@param method string
---@param arguments? string packed
---@return skyloom.Request
function intake.add_own(resident, method, arguments)
  local request = { key = resident.key, method = method, arguments = arguments or "", stage = "queued", is_own = true }
  if not resident.is_discarded then queue.push(intake.stir(resident), request) end
  return request
end

return intake
