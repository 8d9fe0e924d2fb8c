-- One life of a supervisor's child, from its launch to its end.
local skynet = require "skynet.manager"
local within = require "skyloom.private.time.within"

local last_key = 0

---@class skyloom.Life
---@field package child skyloom.Child
---@field package key integer the launcher's for it, since its address is not known until it has started
---@field package on_change fun(problem: string?)
---@field package is_dismissed boolean?
---@field package address integer? from when it has started
---@field is_running boolean? from when it is ready until its last message is done
local Life = {}
Life.__index = Life

---Blocks until the service has ended, and then raises.
---@package
function Life:live()
  if self.is_dismissed then return end
  local child = self.child
  local address = skynet.call(".launcher", "lua", "LAUNCH_CHILD", self.key, "snlua", table.unpack(child))
  if not address then error("it exited while it was starting", 0) end
  self.address = address
  if child.init and not self.is_dismissed then child.init(address) end
  if self.is_dismissed then return end
  if child.name then
    skynet.name(child.name, address)
    local owner = skynet.localname(child.name)
    if owner and owner ~= address then error("its name belongs to " .. skynet.address(owner), 0) end
  end
  self.is_running = true
  self.on_change()
  skynet.call(address, "debug", "LINK")
end

---Launches `child`.
---@param child skyloom.Child
---@param on_change fun(problem: string?) told when it is ready, and why it has ended unless that is by `stop`
---@return skyloom.Life
function Life.begin(child, on_change)
  last_key = last_key + 1
  local self = setmetatable({ child = child, key = last_key, on_change = on_change }, Life)
  skynet.fork(function()
    local _, raised = pcall(self.live, self)
    local problem = "failed to start: " .. tostring(raised)
    if self.is_running then problem = tostring(raised):find "was killed before" and "was killed" or "ended" end
    if self.is_running then self.address = nil end
    self.is_running = false
    if not self.is_dismissed then on_change(problem) end
  end)
  return self
end

---Blocks until an actor has ended, and any other service has stopped its own children.
---@param address integer
local function ask_to_stop(address)
  if skynet.call(address, "debug", "STOP_CHILD") then skynet.call(address, "debug", "LINK") end
end

---Ends the service, if it is still there. Blocks until it has ended, so that two lives never overlap.
---@param ticks integer how long it has to stop in good order, before it is killed
function Life:stop(ticks)
  self.is_dismissed = true
  if ticks > 0 and self.address and not within(ticks, pcall, ask_to_stop, self.address) then
    local name = self.child.name or self.child[1]
    skynet.error(("supervisor: killing %s: it did not stop within stop_timeout_ms"):format(name))
  end
  self.address = nil
  skynet.call(".launcher", "lua", "KILL_CHILD", self.key)
  while self.is_running do skynet.sleep(1) end
end

return Life
