-- case: a name or a key that cannot be used is refused with its cause, and changes nothing
-- log: cannot kill "BANK": it is neither ":hex" nor ".name"
local skynet = require "skynet.manager"
local check = require "check"
local datacenter = require "skynet.datacenter"

check.case(function()
  local launcher = skynet.address(skynet.localname ".launcher")
  for _, name in ipairs { ".player bob", ".player " .. launcher } do
    check.ok(check.fails(skynet.register, name):find "a local name cannot hold a space", name)
  end
  check.eq(skynet.localname ".player", nil)
  skynet.kill "BANK"

  check.ok(check.fails(datacenter.set, "players", nil, 5):find "key 2 is nil")
  check.ok(check.fails(datacenter.set, "players", 0 / 0, "gold", 5):find "key 2 is NaN")
  check.eq(datacenter.get "players", nil)
end)
