---@meta skynet.profile
-- The time for which a coroutine runs, leaving out the time that it is suspended. Nothing here blocks.

local profile = { resume = coroutine.resume, wrap = coroutine.wrap }

---Raises if it has been started already.
---@param thread? thread by default the running one
function profile.start(thread) end

---@param thread? thread
---@return number seconds
function profile.stop(thread) end

return profile
