-- A service's idle client connections.
local skynet = require "skynet"

local MAX_IDLE_PER_SERVER <const> = 32

---For each server, oldest first.
---@type table<string, { link: http.Link, expiry: integer }[]>
local idle = {}
---When the next sweep is due.
---@type number
local alarm = math.huge

local pool = {}

---Closes what has expired by `due`. One timer serves all connections, since timers cannot be cancelled.
---@param due number
local function sweep_at(due)
  if due >= alarm then return end
  alarm = due
  skynet.timeout(math.ceil(due - skynet.now()), function()
    if alarm ~= due then return end
    alarm = math.huge
    local next_due = math.huge
    for server, entries in pairs(idle) do
      for i = #entries, 1, -1 do
        local entry = entries[i]
        if entry.expiry <= due then
          skynet.fork(entry.link.close, table.remove(entries, i).link)
        else
          next_due = math.min(next_due, entry.expiry)
        end
      end
      if #entries == 0 then idle[server] = nil end
    end
    sweep_at(next_due)
  end)
end

---May block.
---@param server string
---@return http.Link?
function pool.take(server)
  while idle[server] and #idle[server] > 0 do
    local link = table.remove(idle[server]).link
    if link:is_idle() then return link end
    link:close()
  end
end

---Keeps a link for `ticks`, or closes it. May block.
---@param server string
---@param link http.Link
---@param ticks integer
function pool.put(server, link, ticks)
  local entries, expiry = idle[server] or {}, skynet.now() + ticks
  if #entries >= MAX_IDLE_PER_SERVER or not link:is_idle() then return link:close() end
  idle[server], entries[#entries + 1] = entries, { link = link, expiry = expiry }
  sweep_at(expiry)
end

return pool
