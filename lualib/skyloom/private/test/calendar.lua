-- Makes `os.time` and `os.date` follow virtual time. Under `skyloom test`, every service loads this first.
local core = require "skynet.core"
local host = require "skyloom.private.host"

host.is_time_virtual = true

local start, real_time, real_date = core.intcommand "STARTTIME", os.time, os.date

---@param date? osdateparam
---@return integer
local function time(date)
  if date ~= nil then return real_time(date) end
  return start + core.now() // 100
end

---@param format? string
---@param moment? integer
---@return string|osdate
local function date(format, moment)
  return real_date(format, moment or time())
end

rawset(os, "time", time)
rawset(os, "date", date)
