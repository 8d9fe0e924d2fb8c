-- case: a Mongo client keeps eight idle connections for transactions
-- timeout: 60
local skynet = require "skynet"
local bson = require "bson"
local check = require "check"
local mongo = require "skynet.db.mongo"
local socket = require "skynet.socket"
local wire = require "wire"

check.case(function()
  mongo.enable "transaction"
  local open, pinged = 0, 0
  local client = mongo.client { host = wire.HOST, port = wire.serve(function(fd)
    open = open + 1
    for header in function() return socket.read(fd, 21) or nil end do
      local size, id, _, _, flags = string.unpack("<i4i4i4i4I4", header)
      local body = socket.read(fd, size - 21) and tostring(bson.encode { ok = 1, ismaster = true })
      if flags == 0 then socket.write(fd, string.pack("<i4i4i4i4I4B", 21 + #body, 0, id, 2013, 0, 0) .. body) end
    end
    open = open - 1
  end) }
  for _ = 1, 12 do
    skynet.fork(client.game.run_transaction, client.game, function()
      client.game:runCommand "ping"
      pinged = pinged + 1
      check.eventually(function() return pinged == 12 end)
    end)
  end
  check.eventually(function() return pinged == 12 and open == 1 + 8 end, "eight idle connections")
end)
