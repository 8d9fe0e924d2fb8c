-- case: a bad cluster key is named to whoever first uses the cluster
-- variant: cluster_call_ms = "soon"
-- variant: cluster_silence_ms = -1
-- variant: cluster_max_bytes = 10
-- variant: cluster_secret = "short"
local cluster = require "skynet.cluster"
local check = require "check"

check.case(function()
  check.ok(check.fails(cluster.reload, {}):find "the config key cluster_[%w_]+ must")
  check.ok(check.fails(cluster.call, "far", 9):find "the config key cluster_[%w_]+ must")
end)
