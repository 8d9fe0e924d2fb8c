-- Starts `main`, which has the gateway, and starts it again if it is killed.
local skynet = require "skynet.manager"
local supervisor = require "skyloom.supervisor"

skynet.start(function()
  supervisor.start {
    { "main" },
    on_give_up = skynet.abort,
    start_timeout_ms = math.huge, -- it waits for the entities, and so in a cluster for etcd and the database
  }
end)
