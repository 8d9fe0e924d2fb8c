-- Finds entities that wait for each other through separate chains of calls. A caller sees its own chain's cycle.
local skynet = require "skynet"
local directory = require "skyloom.private.entity.directory"
local names = require "skyloom.private.entity.names"
local requests = require "skyloom.private.entity.host.requests"

local MAX_STEPS <const> = 32

---Follows who waits for whom, from the entity that `request` is queued at. Blocks.
---@param request skyloom.Request
---@return string[]? cycle
local function find_cycle(request)
  local chain, path = request.chain --[[@as string[] ]], { request.key }
  for _ = 1, MAX_STEPS do
    local key = path[#path]
    local ok, reply = directory.call(directory.host(key), key, "@awaited", "", { ticks = 100 })
    local awaited = ok and skynet.unpack(reply)
    if not awaited then return nil end
    path[#path + 1] = awaited
    for index, waiting in ipairs(chain) do
      if waiting == awaited then
        return table.move(path, 1, #path, #chain - index + 2, { table.unpack(chain, index) })
      end
    end
  end
end

---Watches an entity's call that has had to queue. The pauses vary, so that usually one side of a cycle fails, not both.
---@param request skyloom.Request
local function watch(request)
  skynet.timeout(math.random(10, 40), function()
    local cycle = request.stage == "queued" and not request.is_done and find_cycle(request)
    if request.stage ~= "queued" or request.is_done then return end
    if not cycle then return watch(request) end
    requests.finish(request, false, "call cycle: " .. names.chain(cycle), "failed")
  end)
end

return watch
