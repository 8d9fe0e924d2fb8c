-- The requests that wait for a sender's connection, in order.
local skynet = require "skynet"
local calls = require "skyloom.private.cluster.calls"
local settings = require "skyloom.private.cluster.settings"

---What a request costs beyond its bytes.
local OVERHEAD <const> = 256

---@class skyloom.Held
---@field envelope string
---@field call skyloom.Call? nil for a send
---@field tag string?

---@type skyloom.Held[]
local requests = {}
local bytes, next_sweep = 0, 0

local backlog = setmetatable({}, { __gc = function()
  for _, request in ipairs(requests) do
    if request.call then calls.fail(request.call, "the cluster sender has ended") end
  end
end })

---@return boolean
function backlog.is_empty()
  return not requests[1]
end

---Empties it.
---@return skyloom.Held[] # without the calls whose time ran out
function backlog.take()
  local wanted = {}
  for _, request in ipairs(requests) do
    if not (request.call and request.call.is_over) then wanted[#wanted + 1] = request end
  end
  requests, bytes = {}, 0
  return wanted
end

---@param request skyloom.Held
local function append(request)
  requests[#requests + 1], bytes = request, bytes + #request.envelope + OVERHEAD
end

---@param request skyloom.Held
---@return boolean # whether there was room
function backlog.add(request)
  if bytes >= settings.max_bytes and skynet.now() >= next_sweep then
    next_sweep = skynet.now() + 100
    for _, kept in ipairs(backlog.take()) do append(kept) end
  end
  if bytes >= settings.max_bytes then return false end
  append(request)
  return true
end

return backlog
