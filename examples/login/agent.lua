-- One player's gold and items.
local skynet = require "skynet"

local gate = math.tointeger(...)
local host = require("protocol"):host()
local PRICES <const> = { sword = 60, rope = 5 }

local gold, items = 100, {}
local requests = {}

function requests.buy(order)
  local name, price = order.name, PRICES[order.name]
  if not price then return { gold = gold, refusal = "not for sale" } end
  if price > gold then return { gold = gold, refusal = "not enough gold" } end
  items[name] = items[name] or { name = name, count = 0 }
  gold, items[name].count = gold - price, items[name].count + 1
  return { gold = gold }
end

function requests.inventory()
  return { gold = gold, items = items }
end

skynet.register_protocol {
  name = "client", id = skynet.PTYPE_CLIENT,
  unpack = function(message, size) return host:dispatch(message, size) end,
  dispatch = function(_, _, _, name, arguments, encode) skynet.ret(encode(requests[name](arguments))) end,
}

---Blocks. Only the gate knows this agent, so the two end together.
local function follow_gate()
  pcall(skynet.call, gate, "debug", "LINK")
  skynet.exit()
end

skynet.start(function() skynet.fork(follow_gate) end)
