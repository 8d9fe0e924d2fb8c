-- What the cases of the limits share.
local skynet = require "skynet"
local check = require "check"

local past = {}

--- `f(...)` must raise an error that holds `text`.
function past.refuses(text, f, ...)
  local problem = check.fails(f, ...)
  if not problem:find(text, 1, true) then error(("%q lacks %q"):format(problem:sub(1, 400), text), 2) end
end

--- Each row has a limit, the text of the refusal, and a function that must take the limit and refuse one more.
function past.each(rows)
  for _, row in ipairs(rows) do
    local limit, text, try = table.unpack(row)
    try(limit)
    local ok, problem = pcall(try, limit + 1)
    check.ok(not ok and tostring(problem):find(text, 1, true), ("%d gives %s, not %q"):format(limit + 1, problem, text))
  end
end

--- Whether the file `log` matches.
function past.logged(pattern)
  local log <close> = assert(io.open "log")
  return log:read "a":find(pattern)
end

--- The pieces that `make` gives for 1 to `count`, joined.
function past.join(count, make, separator)
  local pieces = {}
  for index = 1, count do pieces[index] = type(make) == "string" and make:format(index, index) or make(index) end
  return table.concat(pieces, separator)
end

--- Runs the waits side by side. Each has a name, and a function that must block for at least its `seconds`, and end.
function past.outwait(waits)
  local outcomes, longest = {}, 0
  for index, wait in ipairs(waits) do
    longest = math.max(longest, wait.seconds)
    skynet.fork(function()
      local began = skynet.now()
      local ok, problem = pcall(wait[2])
      outcomes[index] = { ok = ok, problem = problem, ticks = skynet.now() - began }
    end)
  end
  for index, wait in ipairs(waits) do
    local outcome = check.eventually(function() return outcomes[index] end, "the end of " .. wait[1], longest + 20)
    check.ok(outcome.ok, ("%s: %s"):format(wait[1], outcome.problem))
    check.ok(outcome.ticks >= 100 * wait.seconds - 20, ("%s ended after %d ticks"):format(wait[1], outcome.ticks))
  end
end

return past
