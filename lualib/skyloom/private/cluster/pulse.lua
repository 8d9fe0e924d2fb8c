-- Notices a peer that has gone silent. It counts its own checks, not time, so a pause of this node blames nobody.
local skynet = require "skynet"
local socket = require "skynet.socket"

---The peer is asked for a sign of life at the first silent check, and given up at this one.
local FATAL_CHECK <const> = 4

---@class skyloom.Watched
---@field id integer
---@field is_open boolean
---@field was_heard boolean set whenever bytes come

---@param id integer
---@return integer? sent how much the socket has sent, if more is waiting behind that
local function sent_if_backed_up(id)
  for _, row in ipairs(socket.netstat()) do
    if row.id == id and row.writing then return row.write end
  end
end

---Blocks until the connection has closed, or has been silent for `ticks`.
---@param connection skyloom.Watched
---@param ticks integer
---@param probe fun() asks the peer something that it must answer
---@return boolean is_silent
return function(connection, ticks, probe)
  local silent_checks, last_sent, is_probed = 0, nil, false
  while silent_checks < FATAL_CHECK do
    skynet.sleep((ticks + FATAL_CHECK - 1) // FATAL_CHECK)
    if not connection.is_open then return false end
    if connection.was_heard then
      connection.was_heard, silent_checks, last_sent, is_probed = false, 0, nil, false
    else
      -- The probe may be behind a long upload. A peer that is taking that is alive.
      local sent = sent_if_backed_up(connection.id)
      silent_checks = last_sent and sent ~= last_sent and 1 or silent_checks + 1
      last_sent = sent
      if not is_probed then probe() end
      is_probed = true
    end
  end
  return true
end
