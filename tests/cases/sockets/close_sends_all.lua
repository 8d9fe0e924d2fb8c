-- case: a closed socket sends all its output though its peer goes on writing, and is released once that is done
local check = require "check"
local client = require "client.socket"
local socket = require "skynet.socket"
local wire = require "wire"

-- More than a peer that does not read takes, and little enough for the system to hold the rest.
local OUTPUT = wire.bytes(512 << 10)

local function await_release(id, what) check.eventually(function() return not wire.stat(id) end, what) end

check.case(function()
  for _, is_early in ipairs { true, false } do
    local near, far = wire.pair(true)
    socket.pause(near)
    if is_early then socket.write(near, "unread") end
    socket.write(far, OUTPUT)
    socket.close_fd(far)
    if not is_early then socket.write(near, "late") end
    check.eq(socket.readall(near), OUTPUT)
    await_release(far, "the release, while the peer keeps its end")
    socket.close(near)
  end

  local listener, _, port = socket.listen(wire.HOST, 0)
  local far
  socket.start(listener, function(id) far = id end)
  for _, has_ended in ipairs { true, false } do
    far = nil
    local near = client.connect(wire.HOST, port)
    if has_ended then client.shutdown(near, "w") end
    check.eventually(function() return far end, "the connection")
    socket.write(far, OUTPUT)
    socket.close_fd(far)
    client.close(near)
    await_release(far, "the release, after the peer's reset")
  end
end)
