-- What entities and rooms add to the node's metrics. `src/metrics/published.rs` lists the names.
local host = require "skyloom.private.host"

local metrics = {}

local function ignore() end

---@param name string
---@return fun(amount: integer) add does nothing while metrics are off
function metrics.counter(name)
  return host.figure(name, false) or ignore
end

---What a service has added is taken back when it ends, so it must keep the result for as long.
---@param name string
---@return fun(change: integer) add does nothing while metrics are off
function metrics.gauge(name)
  return host.figure(name, true) or ignore
end

return metrics
