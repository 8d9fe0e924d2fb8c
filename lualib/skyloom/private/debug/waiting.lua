-- What a service's coroutines wait for, as `skyloom top` shows it.
local host = require "skyloom.private.host"

-- The service does nothing else meanwhile, so only so many tracebacks are taken: in all, and for one reason or callee.
local MAX_TRACED <const> = 1000
local MAX_TRACED_ALIKE <const> = 200
local MAX_GROUPS <const> = 200
local MAX_TRACEBACK_BYTES <const> = 4096
local MAX_SOCKETS_NAMED <const> = 8

---The likeliest cause of a hang comes first.
local RANKS <const> = { call = 1, queue = 2, socket = 3, wait = 4, sleep = 5, timer = 6, fork = 7 }

---Coroutines that wait for the same thing in the same place.
---@class skyloom.WaitingGroup
---@field reason string
---@field callee integer?
---@field sockets string their first ids
---@field traceback string
---@field count integer

---Tells the waits of the library's modules from the game's own, by who called `skynet.wait`.
---@param thread thread
---@return string reason
---@return integer? socket
local function kind_of_wait(thread)
  local caller = debug.getinfo(thread, 1, "S")
  if not caller then return "wait" end
  if caller.source:find "skynet/queue%.lua$" then return "queue" end
  local _, socket = debug.getlocal(thread, 1, 1)
  if caller.source:find "skynet/socket%.lua$" and type(socket) == "table" then return "socket", socket.id end
  return "wait"
end

---@param thread thread
---@param body any what it will run, if it has not started
---@return string
local function traceback(thread, body)
  if type(body) == "function" then
    local info = debug.getinfo(body, "S")
    return ("\twill run the function at %s:%d"):format(info.short_src, info.linedefined)
  end
  -- Level 0 is the host's function that blocked, which the reason names already.
  local text = debug.traceback(thread, nil, debug.getinfo(thread, 1, "l") and 1 or 0)
  return text:gsub("^stack traceback:\n?", ""):sub(1, MAX_TRACEBACK_BYTES)
end

---@param a skyloom.WaitingGroup
---@param b skyloom.WaitingGroup
---@return boolean
local function comes_before(a, b)
  if a.reason ~= b.reason then return RANKS[a.reason] < RANKS[b.reason] end
  if a.count ~= b.count then return a.count > b.count end
  if a.callee ~= b.callee then return a.callee < b.callee end
  return a.traceback < b.traceback
end

---It never blocks.
---@return integer total
---@return skyloom.WaitingGroup[] groups which may not cover the total
return function()
  local total, traced, traced_alike, groups, groups_by_key = 0, 0, {}, {}, {}
  for thread in pairs(host.tasks()) do
    total = total + 1
    local reason, callee, body = host.waiting_for(thread)
    local socket
    if not reason or reason == "wait" then reason, socket = kind_of_wait(thread) end
    local alike, place = callee or reason, "\t(too many for a traceback of each)"
    if traced < MAX_TRACED and (traced_alike[alike] or 0) < MAX_TRACED_ALIKE then
      traced, traced_alike[alike] = traced + 1, (traced_alike[alike] or 0) + 1
      place = traceback(thread, body)
    end
    local key = alike .. place
    local group = groups_by_key[key]
    if not group and #groups < MAX_GROUPS then
      group = { reason = reason, callee = callee, sockets = "", traceback = place, count = 0 }
      groups_by_key[key], groups[#groups + 1] = group, group
    end
    if group then
      group.count = group.count + 1
      if socket and group.count <= MAX_SOCKETS_NAMED + 1 then
        group.sockets = group.sockets .. " " .. (group.count <= MAX_SOCKETS_NAMED and socket or "...")
      end
    end
  end
  table.sort(groups, comes_before)
  return total, groups
end
