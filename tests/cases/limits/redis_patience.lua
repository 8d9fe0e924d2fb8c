-- case: a Redis cluster's command is not tried again 10 s after its first failure
-- heavy: it waits for 12 s
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local past = require "past"
local socket = require "skynet.socket"
local wire = require "wire"

check.case(function()
  local attempts, port = 0, nil
  port = wire.serve(function(fd)
    for request in function() return socket.read(fd) or nil end do
      if request:find "CLUSTER" then
        socket.write(fd, ("*1\r\n*3\r\n:0\r\n:16383\r\n*2\r\n$9\r\n127.0.0.1\r\n:%d\r\n"):format(port))
      else
        attempts = attempts + 1
        if attempts > 1 then skynet.sleep(600) end
        socket.write(fd, "-TRYAGAIN later\r\n")
      end
    end
  end)
  local db = require("skynet.db.redis.cluster").new { { host = wire.HOST, port = port } }
  past.refuses(("GET failed 3 times, last at 127.0.0.1:%d: TRYAGAIN later"):format(port), db.get, db, "key")
  check.eq(attempts, 3)
end)
