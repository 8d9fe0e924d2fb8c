-- case: a socketchannel in order mode pairs replies by position, joins parts, and survives a refusal
local skynet = require "skynet"
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"
local socketchannel = require "skynet.socketchannel"

local function reply(sock)
  local mark, text = sock:read(1), sock:readline "\n"
  return mark ~= "-", text, mark == "*"
end

check.case(function()
  local connections = 0
  local port = wire.serve(function(fd)
    connections = connections + 1
    for line in function() return socket.readline(fd) or nil end do
      if line == "drop" then break end
      local special = { parts = "*a\n*b\n+c\n", no = "-refused\n", quiet = "", mute = "" }
      socket.write(fd, special[line] or "+" .. line .. "\n")
    end
    socket.close(fd)
  end)
  local channel = socketchannel.channel { host = wire.HOST, port = port, nodelay = true }
  check.eq(connections, 0, "it connects on first use")
  local tasks = {}
  for i = 1, 20 do skynet.fork(function() tasks[i] = channel:request(i .. "\n", reply) end) end
  check.eventually(function() return #tasks == 20 end)
  for i = 1, 20 do check.eq(tasks[i], tostring(i)) end
  check.eq(channel:request("parts\n", reply), { "a", "b", "c" })
  check.ok(check.fails(channel.request, channel, "no\n", reply):find "refused")
  check.eq(channel:request "quiet\n", nil)
  check.eq(channel:request("in ", reply, { "three ", "pieces\n" }), "in three pieces")
  channel:request "pushed\n"
  check.eq(channel:response(reply), "pushed")
  check.eq(connections, 1)

  local waiting = check.attempt("the earlier request", channel.request, channel, "mute\n", reply)
  local ok, err = pcall(channel.request, channel, "drop\n", reply)
  check.ok(not ok and err == socketchannel.error, "a lost connection raises socketchannel.error")
  check.eq(waiting(), false)
  check.eq({ channel:request("again\n", reply), connections }, { "again", 2 })

  waiting = check.attempt("a request pending at close", channel.request, channel, "mute\n", reply)
  channel:close()
  check.eq(waiting(), false)
  check.fails(channel.request, channel, "closed\n", reply)
  channel:connect(true)
  check.eq(channel:request("reopened\n", reply), "reopened")
end)
