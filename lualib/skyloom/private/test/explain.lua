-- Why a test has failed, in the game's own frames.
local skynet = require "skynet"
local conductor = require "skyloom.private.test.conductor"
local show = require "skyloom.private.test.show"

-- Taken now, since a test may put stand-ins in their places.
local call, fork, now = skynet.call, skynet.fork, skynet.now

local MAX_SERVICES <const>, MAX_STACKS <const>, MAX_ERRORS <const> = 1000, 10, 5
local OWN_FRAMES <const> = {
  "skyloom:lualib/skyloom/test.lua", "skyloom:lualib/skyloom/private/test/", "skyloom:service/skyloom_tester.lua",
  "[C]: in function 'error'", "[C]: in function 'pcall'", "[C]: in function 'xpcall'",
}

local explain = {}

---@param text string
function explain.problem(text)
  conductor.tell("problem", text)
end

---@param text string with a traceback
---@return string # without the frames that run a test, or raise and catch its errors
local function trimmed(text)
  return (text:gsub("\n\t[^\n]*", function(frame)
    for _, start in ipairs(OWN_FRAMES) do
      if frame:sub(3, #start + 2) == start then return "" end
    end
  end))
end

---A message handler. The text starts with the line of the test file, unless the error does already.
---@param problem any
---@param file string
---@return string
function explain.error(problem, file)
  local text, level = type(problem) == "string" and problem or "it raised " .. show.value(problem), 2
  repeat
    local frame = debug.getinfo(level, "Sl")
    if frame and frame.source == "@" .. file then
      if text:sub(1, #frame.short_src + 1) ~= frame.short_src .. ":" then
        text = ("%s:%d: %s"):format(frame.short_src, frame.currentline, text)
      end
      break
    end
    level = level + 1
  until not frame or level > 200
  return trimmed(debug.traceback(text, 3))
end

---@param entry string a log entry with a traceback
---@param run skyloom.TestRun
---@param is_met table<string, true> gains the expected texts that it contains
---@return boolean
local function is_expected(entry, run, is_met)
  local message, found = entry:match "^(.-)%s*stack traceback:", false
  for _, text in ipairs(run.expected) do
    if message:find(text, 1, true) then is_met[text], found = true, true end
  end
  -- The caller of a failed call is told the error, cut short, and without what the log puts before it.
  local told = message:gsub("^init service failed: ", ""):sub(1, 1024)
  for _, raised in ipairs(run.raised) do found = found or raised:find(told, 1, true) ~= nil end
  return found
end

---Reports the errors that nobody has caught or expected, and those that were expected in vain. Blocks.
---@param run skyloom.TestRun
---@return boolean has_failed
function explain.uncaught(run)
  local errors, is_met, count = { conductor.ask "errors" }, {}, 0
  for at = 1, #errors, 2 do
    if not is_expected(errors[at + 1], run, is_met) then
      count = count + 1
      if count <= MAX_ERRORS then
        explain.problem(("uncaught error in %s: %s"):format(errors[at], trimmed(errors[at + 1])))
      end
    end
  end
  if count > MAX_ERRORS then explain.problem(("and %d more uncaught errors"):format(count - MAX_ERRORS)) end
  for _, text in ipairs(run.skipped and {} or run.expected) do
    if not is_met[text] then
      count = count + 1
      explain.problem(("expected an uncaught error that contains %s, but there was none"):format(show.value(text)))
    end
  end
  return count > 0
end

---@param stack string
---@return boolean
local function has_game_frame(stack)
  for source in stack:gmatch "\n\t([^\n]-):%d+: in " do
    if not source:find "^skyloom:" then return true end
  end
  return false
end

---Reports where the test waits, and where the game's code does in other services. Blocks.
---@param thread thread? the test's
---@param run skyloom.TestRun?
function explain.waiting(thread, run)
  if run then explain.problem(("the node's clock has moved on by %.2f s"):format((now() - run.began) / 100)) end
  if thread then explain.problem(trimmed(debug.traceback(thread, "the test is waiting"))) end
  local asked, shown = 0, 0
  for address, words in pairs(call(".launcher", "lua", "LIST")) do
    if asked < MAX_SERVICES and words:find "^snlua " and address ~= skynet.address(skynet.self()) then
      asked = asked + 1
      -- Side by side, since one that is stuck never answers.
      fork(pcall, function()
        for _, stack in pairs(call(address, "debug", "UNIQTASK")) do
          if shown < MAX_STACKS and has_game_frame(stack) then
            shown = shown + 1
            explain.problem(("%s (%s) is waiting\n%s"):format(address, words, trimmed(stack)))
          end
        end
      end)
    end
  end
end

return explain
