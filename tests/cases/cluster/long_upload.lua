-- case: a peer that says nothing is not silent for as long as it takes queued output
local socket = require "skynet.socket"
local await_silence = require "skyloom.private.cluster.pulse"
local check = require "check"

--- How many checks and probes it takes to give up on a socket whose output stops moving after `moving` checks.
local function until_given_up(moving)
  local checks, probes = 0, 0
  function socket.netstat()
    checks = checks + 1
    return { { id = 7, writing = true, write = math.min(checks, moving) } }
  end
  check.ok(await_silence({ id = 7, is_open = true, was_heard = false }, 4, function() probes = probes + 1 end))
  return { checks, probes }
end

check.case(function()
  check.eq(until_given_up(0), { 4, 1 })
  check.eq(until_given_up(20), { 23, 1 })
end)
