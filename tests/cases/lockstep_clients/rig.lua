-- What these cases share: rooms that remember their states, bots, and a slow road.
local skynet = require "skynet"
local check = require "check"
local client = require "skyloom.lockstep.client"
local games = require "games"
local lockstep = require "skyloom.lockstep"
local match = require "skyloom.lockstep.match"
local socket = require "skynet.socket"
local states = require "skyloom.state"

local rig = { game = games.sums, tampered = games.tampered }

function rig.eventually(look, what)
  return check.eventually(look, what, 30)
end

function rig.listen(tls)
  local any = "127.0.0.1:0"
  local ports = lockstep.listen { tcp = any, udp = any, websocket = any, tls = tls }
  return {
    (tls and "tls" or "tcp") .. "://127.0.0.1:" .. ports.tcp_port,
    (tls and "wss" or "ws") .. "://127.0.0.1:" .. ports.websocket_port,
    "udp://127.0.0.1:" .. ports.udp_port,
  }
end

function rig.room(options)
  local seen = { states = {}, inputs = {}, desyncs = {} }
  options.game, options.rate_hz = "sums", options.rate_hz or 60
  function options.on_frame(frame, inputs, state)
    seen.states[frame], seen.inputs[frame] = states.copy(state), states.copy(inputs)
  end
  function options.on_desync(report) seen.desyncs[#seen.desyncs + 1] = report end
  function options.on_end(reason) seen.ending = reason end
  return lockstep.room(options), seen
end

-- `bot.each(frame)` is called after each confirmed frame.
function rig.bot(address, ticket, options, new)
  local bot = { states = {}, restores = {}, phases = {} }
  options = options or {}
  options.ticket, options.simulation = ticket, options.simulation or rig.game
  function options.on_frame(frame, _, state)
    bot.states[frame] = states.copy(state)
    if bot.each then bot.each(frame) end
  end
  function options.on_restore(frame) bot.restores[#bot.restores + 1] = frame end
  function options.on_status(phase) bot.phases[#bot.phases + 1] = phase end
  bot.match = (new or match.new)(options)
  skynet.fork(function() bot.code, bot.text = client.play(bot.match, address) end)
  return bot
end

function rig.await_frames(room, count)
  local last = room:status().frame + count
  rig.eventually(function() return room:status().frame >= last end, "frame " .. last)
end

function rig.await_code(bot)
  return rig.eventually(function() return bot.code end, "the end of a bot")
end

-- Ends the match. Each bot must have had the room's state after every frame that it ran, and after the last.
function rig.finish(room, seen, bots)
  room:close "time"
  for _, bot in ipairs(bots) do
    check.eq({ rig.await_code(bot), bot.text }, { "ended", "time" })
    check.eq({ bot.match.frame, bot.match.state }, { #seen.states, seen.states[#seen.states] })
    for frame, state in pairs(bot.states) do check.eq(state, seen.states[frame], "frame " .. frame) end
  end
  rig.eventually(function() return seen.ending end, "the room's end")
end

-- Gives an address whose bytes take so many ticks each way, a function that cuts its latest connection, and one after
-- which that connection's client is no longer heard.
function rig.detour(address, ticks)
  local scheme, port = address:match "^(%a+)://.*:(%d+)$"
  local listener, _, own_port = socket.listen("127.0.0.1", 0)
  local open, muted = {}, nil
  local function pass(from, to)
    for bytes in function() return socket.read(from) or nil end do
      if from ~= muted then skynet.timeout(ticks, function() socket.write(to, bytes) end) end
    end
    skynet.timeout(ticks, function() socket.close(to) end)
  end
  socket.start(listener, function(near)
    local far = assert(socket.open("127.0.0.1", tonumber(port)))
    socket.start(near)
    for _, id in ipairs { near, far } do require("skynet.socketdriver").nodelay(id) end
    open[#open + 1] = near
    skynet.fork(pass, near, far)
    pass(far, near)
  end)
  local function cut() socket.close(table.remove(open)) end
  local function mute() muted = open[#open] end
  return ("%s://127.0.0.1:%d"):format(scheme, own_port), cut, mute
end

return rig
