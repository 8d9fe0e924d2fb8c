-- Sends a request exactly as it is written.
local socket = require "skynet.socket"

return function(port, line, header, body)
  local id = assert(socket.open("127.0.0.1", port))
  socket.write(id, ("%s HTTP/1.1\r\nhost: game.test\r\nconnection: close\r\ncontent-length: %d\r\n%s\r\n%s")
    :format(line, #(body or ""), header and header .. "\r\n" or "", body or ""))
  local head, content = socket.readall(id):match "^(.-\r\n)\r\n(.*)$"
  socket.close(id)
  local fields = {}
  for name, value in head:gmatch "\n([^:]+): ([^\r]*)" do
    assert(not fields[name:lower()], name .. " is repeated")
    fields[name:lower()] = value
  end
  return tonumber(head:match " (%d+)"), content, fields
end
