-- The node that keeps the gold. Other nodes know this service as "@vault".
local actor = require "skyloom.actor"
local cluster = require "skynet.cluster"
local skynet = require "skynet"
local timer = require "skyloom.timer"

---@type table<string, integer>
local gold = {}
local commands = {}

---@param player string
---@param amount integer negative to withdraw
---@return integer balance
function commands.deposit(player, amount)
  local balance = (gold[player] or 0) + amount
  if balance < 0 then error(("%s is %d gold short"):format(player, -balance), 0) end
  gold[player] = balance
  return balance
end

---Blocks for a minute.
function commands.audit()
  timer.sleep(60000)
end

---Blocks.
local function start()
  cluster.register "vault"
  cluster.reload { bank = skynet.getenv "bank_address" }
  cluster.open "bank"
end

actor.start { commands = commands, start = start }
