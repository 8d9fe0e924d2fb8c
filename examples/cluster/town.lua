-- The node where the players are. It uses the bank in each of the ways that a cluster offers, and stops.
local skynet = require "skynet.manager"
local cluster = require "skynet.cluster"
local timer = require "skyloom.timer"

---Blocks, since the two nodes start side by side.
local function await_bank()
  for _ = 1, 200 do
    if pcall(cluster.query, "bank", "vault") then return end
    timer.sleep(50)
  end
  error "the bank never opened"
end

skynet.start(function()
  cluster.reload { bank = skynet.getenv "bank_address" }
  await_bank()

  cluster.send("bank", "@vault", "deposit", "red", 30)
  skynet.error("By a send and a call, red has", cluster.call("bank", "@vault", "deposit", "red", 12))

  local vault = cluster.proxy "bank@vault"
  skynet.error("By a proxy, blue has", skynet.call(vault, "lua", "deposit", "blue", 5))

  skynet.error("An overdraft:", select(2, pcall(cluster.call, "bank", "@vault", "deposit", "blue", -8)))
  skynet.error("An audit:", select(2, pcall(cluster.call_within, 200, "bank", "@vault", "audit")))
  skynet.abort()
end)
