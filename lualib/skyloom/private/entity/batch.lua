-- Gathers small messages for one receiver, and sends them as one when the service has handled the mail that it has now.
local skynet = require "skynet"

local WIDTH <const>, MAX_VALUES <const> = 4, 4 * 512

---@class skyloom.MessageBatch
---@field send fun(values: any[]) must not block, or keep the list
---@field values any[] four for each message, none of them nil
---@field count integer

local batch = { WIDTH = WIDTH }

---@type skyloom.MessageBatch[]
local unsent = {}

---@param send fun(values: any[])
---@return skyloom.MessageBatch
function batch.new(send)
  return { send = send, values = {}, count = 0 }
end

---@param self skyloom.MessageBatch
local function flush(self)
  local count, values = self.count, self.values
  if count == 0 then return end
  local ok, problem = pcall(self.send, values)
  -- The list is used again, since growing a new one costs more than the messages in it.
  for at = 1, count do values[at] = nil end
  self.count = 0
  if not ok then skynet.error(("entities: %d messages are lost: %s"):format(count // WIDTH, problem)) end
end
batch.flush = flush

local function flush_all()
  for at = 1, #unsent do
    flush(unsent[at])
    unsent[at] = nil
  end
end

---@param self skyloom.MessageBatch
function batch.add(self, a, b, c, d)
  local values, count = self.values, self.count
  if count == 0 then
    if not unsent[1] then skynet.timeout(0, flush_all) end
    unsent[#unsent + 1] = self
  end
  values[count + 1] = a
  values[count + 2] = b
  values[count + 3] = c
  values[count + 4] = d
  self.count = count + WIDTH
  if count >= MAX_VALUES then flush(self) end
end

return batch
