-- case: closing a channel that is still connecting fails its requests at once, and it can be opened again straight away
local skynet = require "skynet"
local socket = require "skynet.socket"
local socketchannel = require "skynet.socketchannel"
local check = require "check"
local wire = require "wire"

local function read_line(sock) return true, sock:readline() end

check.case(function()
  local port = wire.serve(function(id) socket.write(id, (socket.read(id) or "")) end)
  local logins, stall = 0, {}
  local channel = socketchannel.channel { host = wire.HOST, port = port, auth = function()
    logins = logins + 1
    if logins == 1 then skynet.wait(stall) end
  end }
  local request = wire.attempt("the request fails", channel.request, channel, "a\n", read_line)
  check.eventually(function() return logins == 1 end, "the first login")
  channel:close()
  local ok, problem = request()
  check.ok(not ok and problem == socketchannel.error)

  local reopening = wire.later("the channel opens", channel.connect, channel, true)
  skynet.wakeup(stall)
  check.eq({ reopening(), channel:request("b\n", read_line), logins }, { true, "b", 2 })
end)
