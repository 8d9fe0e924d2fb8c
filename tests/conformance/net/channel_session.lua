-- case: a socketchannel in session mode pairs replies by their key, in any order, and fails all that wait on a drop
local socket = require "skynet.socket"
local check = require "check"
local wire = require "wire"
local socketchannel = require "skynet.socketchannel"

check.case(function()
  local far
  local port = wire.serve(function(fd) far = fd end)
  local channel = socketchannel.channel { host = wire.HOST, port = port, response = function(sock)
    local key, mark, text = sock:readline("\n"):match "^(%d+)(.)(.*)$"
    return tonumber(key), mark ~= "-", text, mark == "*"
  end }
  check.eq(channel:connect(true), true)
  check.eventually(function() return far end)
  local tasks = {}
  for key = 1, 6 do tasks[key] = check.attempt("request " .. key, channel.request, channel, key .. "\n", key) end
  check.eq(socket.read(far, 12), "1\n2\n3\n4\n5\n6\n")
  socket.write(far, "3*first\n2+two\n99+stray\n4-denied\n3+last\n1+one\n")
  check.eq({ tasks[1]() }, { true, "one" })
  check.eq({ tasks[2]() }, { true, "two" })
  check.eq({ tasks[3]() }, { true, { "first", "last" } })
  local ok, err = tasks[4]()
  check.ok(not ok and err:find "denied")
  check.eq(tasks[5].done, nil)

  socket.write(far, "5*half of it\n")
  socket.close(far)
  far = nil
  for key = 5, 6 do check.eq(tasks[key](), false) end
  local retry = check.later("retry", channel.request, channel, "5\n", 5)
  check.eq(socket.readline(check.eventually(function() return far end, "reconnect")), "5")
  socket.write(far, "5+whole\n")
  check.eq(retry(), "whole")
end)
