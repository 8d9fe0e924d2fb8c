-- case: cluster.call, send and query put Skynet's bytes on the wire and understand raw responses
local skynet = require "skynet"
local check = require "check"
local cluster = require "skynet.cluster"
local socket = require "skynet.socket"

local function hex(s) return (s:gsub(".", function(c) return ("%02x"):format(c:byte()) end)) end

check.case(function()
  local fd
  socket.start(socket.listen("127.0.0.1", check.port()), function(accepted)
    socket.start(accepted)
    fd = accepted
  end)
  cluster.reload { far = "127.0.0.1:" .. check.port() }

  local function get()
    check.eventually(function() return fd end, "a connection")
    local size = assert(socket.read(fd, 2))
    return size .. assert(socket.read(fd, (string.unpack(">I2", size))))
  end
  local function put(session, kind, data)
    socket.write(fd, string.pack(">s2", string.pack("<I4B", session, kind) .. data))
  end
  -- Starts `f(...)` and returns a function that waits for its pcall results.
  local function begin(f, ...)
    local outcome
    skynet.fork(function(...) outcome = { pcall(f, ...) } end, ...)
    return function() return check.eventually(function() return outcome end, "a result") end
  end

  local result = begin(cluster.call, "far", 0x01020304, "hi", 1)
  check.eq(hex(get()), "000e0004030201010000001468690a01")
  put(1, 1, "\x0a\x07\x14ok")
  check.eq(result(), { true, 7, "ok" })

  cluster.send("far", "@db", true) -- uses up no session
  check.eq(hex(get()), "000a80034064620000000009")

  result = begin(cluster.query, "far", "db")
  check.eq(hex(get()), "000c000000000002000000146462")
  put(2, 1, "\x0a\x2a")
  check.eq(result(), { true, 42 })

  result = begin(cluster.call, "far", ".db")
  check.eq(hex(get()), "000980032e646203000000")
  put(3, 0, "refused")
  check.eq(result()[1], false)

  -- A payload of 32767 bytes is the largest that goes in one frame.
  result = begin(cluster.call, "far", 9, ("x"):rep(32764))
  check.eq(hex(get():sub(1, 15)), "800800090000000400000015fc7f78")
  put(4, 2, "\5\0\0\0")
  put(4, 3, "\x24ab")
  put(4, 4, "cd")
  check.eq(result(), { true, "abcd" })

  result = begin(cluster.call, "far", 9, ("x"):rep(32765))
  check.eq(hex(get()), "000d01090000000500000000800000")
  check.eq(hex(get():sub(1, 11)), "8005030500000015fd7f78")
  put(5, 1, "")
  check.eq(result(), { true })

  cluster.send("far", "@db", ("x"):rep(32767)) -- a push in parts does use one
  check.eq(hex(get()), "000dc1034064620600000002800000")
  check.eq(hex(get():sub(1, 11)), "8005020600000015ff7f78")
  check.eq(hex(get()), "000703060000007878")

  result = begin(function()
    skynet.trace()
    return cluster.call("far", 9)
  end)
  check.ok(get():find "^..\4%(.+%-far%-%d+%).", "a trace frame comes first")
  check.eq(hex(get()), "0009000900000007000000")
  put(7, 1, "\9")
  check.eq(result(), { true, true })

  result = begin(cluster.call, "far", 9)
  get()
  put(8, 9, "no such kind")
  check.eq(result()[1], false)
end)
