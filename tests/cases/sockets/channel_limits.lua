-- case: a socketchannel gives up on a host that is silent in auth, reports overload, and survives a reader's error
-- log: socketchannel: cannot connect to 127\.0\.0\.1
local skynet = require "skynet"
local socket = require "skynet.socket"
local socketchannel = require "skynet.socketchannel"
local check = require "check"
local wire = require "wire"

local function line(sock) return true, sock:readline "\n" end

check.case(function()
  local mute = wire.serve(socket.readall)
  local echo = wire.serve(function(fd)
    for text in function() return socket.readline(fd) or nil end do
      if text == "slow" then skynet.sleep(80) end
      socket.write(fd, text .. "\n")
    end
  end)
  local function auth(channel) channel:request("auth\n", line) end
  local channel = socketchannel.channel { host = wire.HOST, port = mute, auth = auth, connect_timeout = 50 }
  check.eq({ pcall(channel.connect, channel, true) }, { false, socketchannel.error })
  channel:changebackup { { host = wire.HOST, port = echo } }
  check.eq(channel:request("slow\n", line), "slow", "the limit ends with the connect")

  check.ok(check.fails(channel.request, channel, "a\n", function() error "cannot parse" end):find "cannot parse")
  check.eq(channel:request("b\n", line), "b", "no reply is left over")

  local redirected = socketchannel.channel { host = wire.HOST, port = mute, auth = function(self)
    if not self.moved then
      self.moved = true
      self:changehost(wire.HOST, echo)
    end
  end }
  check.eq(redirected:request("c\n", line), "c", "auth may send the channel elsewhere")

  local far, reports = nil, {}
  local flooded = socketchannel.channel {
    host = wire.HOST, port = wire.serve(function(fd) socket.pause(fd); far = fd end),
    overload = function(is_backed_up) table.insert(reports, is_backed_up) end,
  }
  flooded:request(("x"):rep(32 << 20))
  check.eventually(function() return far and reports[1] end, "the overload")
  socket.read(far, 32 << 20)
  check.eventually(function() return #reports == 2 end, "the relief")
  check.eq(reports, { true, false })
end)
