-- case: a bad option is refused by name, and a gateway's service keeps its own messages
-- config: entities = "hero"
local skynet = require "skynet"
local check = require "check"
local client = require "skyloom.gateway.client"
local gateway = require "skyloom.gateway"
local rig = require "rig"
local socket = require "skynet.socket"

local function refuses(text, start, options)
  local problem = check.fails(start, options)
  check.ok(problem:find(text, 1, true), problem)
end

check.case(function()
  local _, _, taken = socket.listen("127.0.0.1", 0)
  local free = "127.0.0.1:" .. check.port()
  for text, changes in pairs {
    ["there is no option heartbeat"] = { heartbeat = 1 },
    ["tcp must be a string, not a number"] = { tcp = 7000 },
    ["max_message_bytes must be a whole number from 128 to 1048576, not 2097152"] = { max_message_bytes = 2 << 20 },
    ["messages_per_s must be a whole number"] = { messages_per_s = "many" },
    ["allow lists fly, but a hero has no such method"] = { allow = { "fly" } },
    ["allow lists ban, which is a system message"] = { allow = { "ban" } },
    ["no kind of entity called elf"] = { entity = "elf" },
    ["origins is a list"] = { origins = { "game.test" } },
    ["tls must be true, or a context"] = { tls = {} },
    ["gateway: websocket: "] = { tcp = free, websocket = "127.0.0.1:" .. taken },
  } do
    refuses(text, rig.start, changes)
  end
  refuses("authenticate is missing", gateway.start, { tcp = free, entity = "hero", allow = {} })
  refuses("needs tcp or websocket", gateway.start, { entity = "hero", allow = {}, authenticate = print })
  refuses("there is no option on_psuh", client.connect, { on_psuh = print })
  refuses("at least one gateway", client.connect, {})
  refuses("an address is", client.connect, { addresses = { "tcp://127.0.0.1" } })
  refuses("timeout_ms must be a whole number from 1 ", client.connect, { timeout_ms = 0 })

  local tcp = rig.start { tcp = free }
  refuses("is one already", rig.start, {})
  skynet.dispatch("lua", function(_, _, word) skynet.retpack(word .. "!") end)
  local player, heard = rig.connect(tcp, 1)
  check.eq({ player:call("run", "self:push(skynet.call(a, 'lua', 'own'))", skynet.self()) }, { true })
  check.eq(rig.await(heard.push, 1), { { "own!" } })
end)
