-- case: a C service gets the commands, messages, signals and sockets of the C ABI
-- needs: native libraries
-- log: formatted 7 seven 7\.0\n
-- log: counted\n
-- log: probe released\n
-- log: probe released with its listener
-- log: launch absent FAILED: no native module 'absent' on cpath\n\t\S*libabsent\.so
local skynet = require "skynet"
local socket = require "skynet.socket"
local check = require "check"
local core = require "skynet.core"
local wire = require "wire"

if ... == "quitter" then return check.serve { exit_slowly = function() os.execute "sleep 0.2"; skynet.exit() end } end

check.case(function()
  skynet.register_protocol { name = "text", id = skynet.PTYPE_TEXT, pack = tostring, unpack = skynet.tostring }
  local probe = skynet.launch "probe"
  local function ask(format, ...) return skynet.call(probe, "text", format:format(...)) end
  check.eq({ skynet.launch("probe", "fail"), skynet.launch "absent", skynet.launch "hybrid" }, {})
  check.eq({ skynet.call(probe, "lua", "kept", { 1 }) }, { "kept", { 1 } })

  local hex = (":%x"):format(probe)
  for _, row in ipairs {
    { "REG", hex }, { "REG .probe", "probe" }, { "REG .probe", "NULL" }, { "REG undotted", "NULL" },
    { "NAME .other " .. hex, "other" }, { "NAME .zero :0", "NULL" }, { "QUERY .other", hex }, { "QUERY .none", "NULL" },
    { "SETENV key two words", "NULL" }, { "SETENV key again", "NULL" }, { "GETENV key", "two words" },
    { "STARTTIME", tostring(skynet.starttime()) }, { "STAT mqlen", "0" }, { "STAT endless", "0" }, { "STAT other", "" },
    { "MONITOR", "NULL" }, { "NONSENSE", "NULL" }, { "TIMEOUT 100000", "1" }, { "call .nobody", "-1" },
    { "edges", "1 7 5 -1 -2 1 1 4" },
  } do
    check.eq(ask(row[1]), row[2], row[1])
  end
  check.ok(ask "STAT cpu":find "^%d+%.%d%d%d%d%d%d$")
  check.ok(ask "LAUNCH snlua c_service quitter":find "^:[0-9A-F]+$")
  core.command("SIGNAL", ".probe 0x10")
  check.eq(ask "signalled", "16")

  local quitter = check.spawn "quitter"
  skynet.send(quitter, "lua", "exit_slowly")
  local session = ask("call %s", skynet.address(quitter))
  check.eventually(function() return ask "error" == session .. " 0" end, "an empty error for a queued call")

  local port = check.port()
  check.eq(ask("serve %d", port), "1 -1")
  local client, data, datagram = wire.dial(port), wire.bytes(300000), nil
  socket.write(client, data)
  check.ok(socket.read(client, #data) == data, "the echo")
  socket.write(socket.udp_dial(wire.HOST, port, function(bytes) datagram = bytes end), "datagram")
  check.eq(check.eventually(function() return datagram end), "datagram")
  check.eq(ask "listener", ("1 %d 1 127.0.0.1:%d"):format(probe, port))
  ask("dial %d", check.port(2))
  check.eventually(function() return ask "heard" == "5 Connection refused" end)

  check.eq(ask "EXIT", "NULL")
  check.eventually(function() return not socket.open(wire.HOST, port) end, "release closes the listener")
  check.eq(skynet.localname ".probe", nil)
end)
