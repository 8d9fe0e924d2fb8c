-- case: a client that diverges is put right, and one that cannot go on says why
-- timeout: 120
local check = require "check"
local client = require "skyloom.lockstep.client"
local match = require "skyloom.lockstep.match"
local rig = require "rig"
local socket = require "skynet.socket"

local function diverge(address)
  local room, seen = rig.room { players = 1, keyframe_ms = 100 }
  local has_slipped = false
  local bot = rig.bot(address, room:ticket(1), { simulation = rig.tampered(function(state, frame)
    if frame == 20 and not has_slipped then has_slipped, state.cheat = true, 1 end
  end) })
  rig.eventually(function() return bot.restores[1] end, "a keyframe")
  for frame = 20, bot.restores[1] do bot.states[frame] = nil end
  rig.await_frames(room, 10)
  rig.finish(room, seen, { bot })
  local report = seen.desyncs[1]
  check.eq({ #seen.desyncs, report.frame, report.slots }, { 1, 20, { 1 } })
  check.eq(report.differences, { { path = "state.cheat", found = 1 } })
end

local function leave(address)
  local room, seen = rig.room { players = 2, on_drop = "pause", pause_ms = 100000 }
  local stayer, leaver = rig.bot(address, room:ticket(1)), rig.bot(address, room:ticket(2))
  rig.eventually(function() return leaver.states[2] end, "a frame")
  leaver.match:leave()
  check.eq(rig.await_code(leaver), "left")
  rig.await_frames(room, 10)
  check.eq(room:status().absent, { 2 })
  rig.finish(room, seen, { stayer })
end

local function refuse(address)
  local room, seen = rig.room { players = 1 }
  local other = setmetatable({ code_hash = 0xabc }, { __index = rig.game })
  local strict = rig.bot(address, room:ticket(1), { simulation = other })
  check.eq({ rig.await_code(strict), strict.match.state }, { "mismatch" })
  check.ok(strict.text:find(("%016x.*0000000000000abc"):format(rig.game.code_hash)), strict.text)

  local broken = rig.bot(address, room:ticket(1), { simulation = rig.tampered(function() error("no rule", 0) end) })
  check.eq({ rig.await_code(broken), broken.text }, { "failed", "no rule" })
  check.eq(rig.await_code(rig.bot(address, "no ticket")), "denied")

  local wrong = rig.bot(address, room:ticket(), { simulation = rig.tampered(function(state) state.mix = 0 end) })
  check.eq(rig.await_code(wrong), "desync")

  local raising = match.new { ticket = room:ticket(1), on_frame = function() error "in a callback" end }
  check.ok(check.fails(client.play, raising, address):find "in a callback")

  local lax = rig.bot(address, room:ticket(1), { simulation = other, check_code = false })
  rig.eventually(function() return next(lax.states) end, "a frame")
  check.ok(check.fails(client.play, lax.match, address):find "already")
  rig.finish(room, seen, { lax })
end

local function turned_away()
  local listener, _, port = socket.listen("127.0.0.1", 0)
  socket.start(listener, function(id)
    socket.start(id)
    if socket.read(id) then socket.write(id, "\7\7\2\4full") end
    socket.close(id)
  end)
  local unlucky = match.new { ticket = "" }
  -- On a busy machine it may give up before the first answer.
  rig.eventually(function()
    local code, text = client.play(unlucky, "tcp://127.0.0.1:" .. port, { timeout_ms = 200 })
    return code == "unreachable" and text == "full"
  end, "the room's reason")
  socket.close(listener)
end

check.case(function()
  turned_away()
  local addresses = rig.listen()
  for _, address in ipairs(addresses) do
    diverge(address)
    leave(address)
    refuse(address)
  end

  local room, seen = rig.room { players = 1 }
  local lost = match.new { ticket = room:ticket(1), on_frame = function() room:close() end }
  for _, scheme in ipairs { "tcp", "ws", "udp" } do
    local nowhere = ("%s://127.0.0.1:%d"):format(scheme, check.port())
    check.eq(client.play(lost, nowhere, { timeout_ms = 200 }), "unreachable")
  end
  check.eq(client.play(lost, addresses[1]), "ended")
  check.eq({ lost.frame, lost.state }, { #seen.states })
  check.ok(check.fails(client.play, lost, "udp://127.0.0.1"):find "an address is")
  check.ok(check.fails(client.play, lost, addresses[1], { timeout = 1 }):find "no option timeout")
end)
