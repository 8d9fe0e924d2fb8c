-- case: memcheck sees the blocks of Lua's heap and the bodies of messages
-- needs: native libraries
-- planted: a C module reads what has been freed, or past the end
-- variant: fault = "freed_string"
-- variant: fault = "past_string"
-- variant: fault = "freed_body"
-- variant: fault = "past_body"
-- log: Invalid read of size 1\n.*byte_at
-- log: bytes (inside a block of size \d+ free|after a block of size \d+ alloc)'d
local skynet = require "skynet"
local check = require "check"
local hybrid = require "hybrid"

local faults = {}

function faults.freed_string()
  local address = hybrid.address_of(("x"):rep(100))
  collectgarbage()
  hybrid.byte_at(address, 0)
end

-- A string and a body each end with a zero that their size leaves out.
function faults.past_string()
  local text = ("x"):rep(100)
  hybrid.byte_at(hybrid.address_of(text), #text + 1)
end

function faults.freed_body()
  local message, size = skynet.pack "value"
  skynet.trash(message, size)
  hybrid.byte_at(message, 0)
end

function faults.past_body()
  local message, size = skynet.pack "value"
  hybrid.byte_at(message, size + 1)
end

check.case(faults[skynet.getenv "fault"])
