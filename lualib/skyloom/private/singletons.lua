-- Services that are launched at most once under a name, however many ask for them at the same time.
local skynet = require "skynet"

---@class skyloom.Singleton
---@field launched boolean? somebody has begun to launch it
---@field address integer?
---@field problem string? why it could not start, which is remembered
---@field waiters thread[]

---@class skyloom.Singletons
---@field entries table<string, skyloom.Singleton>
local Singletons = {}
Singletons.__index = Singletons

---@return skyloom.Singletons
function Singletons.new()
  return setmetatable({ entries = {} }, Singletons)
end

---Blocks until the service called `name` has started or failed. The first caller to give `launch` runs it.
---@param name string
---@param launch? fun(): integer? may block or raise
---@return integer? address
---@return string? problem
function Singletons:get(name, launch)
  if type(name) ~= "string" then return nil, "a service's name must be a string, not " .. type(name) end
  local entry = self.entries[name] or { waiters = {} }
  self.entries[name] = entry
  if launch and not entry.launched then
    entry.launched = true
    local ok, result = pcall(launch)
    if ok and result then
      entry.address = result
    else
      entry.problem = ok and name .. " exited while it was starting" or tostring(result)
    end
    for _, waiter in ipairs(entry.waiters) do skynet.wakeup(waiter) end
    entry.waiters = {}
  end
  while not entry.address and not entry.problem do
    entry.waiters[#entry.waiters + 1] = coroutine.running()
    skynet.wait()
  end
  if entry.address then return entry.address end
  return nil, entry.problem
end

return Singletons
