-- Takes the place of the game's start service under `skyloom test`, and runs the tests of one file. It leaves the "lua"
-- protocol's handler to them.
local skynet = require "skynet"
local conductor = require "skyloom.private.test.conductor"
local explain = require "skyloom.private.test.explain"
local suite = require "skyloom.private.test.suite"

-- Taken now, since a test may put stand-ins in their places.
local fork, now, wait, wakeup = skynet.fork, skynet.now, skynet.wait, skynet.wakeup

---@type string
local file
---@type thread? where the game's code is running
local current

---@param problem any
---@return any
local function describe(problem)
  return problem == suite.SKIP and problem or (explain.error(problem, file))
end

---Runs the game's code in a coroutine of its own, which may be killed. Blocks.
---@param work fun()
---@return boolean has_returned
local function attempt(work)
  local outcome = { ok = false, problem = "the test's coroutine was killed, or stopped in an endless loop" }
  current = fork(function()
    local _ <close> = setmetatable({}, { __close = function() wakeup(outcome) end })
    outcome.ok, outcome.problem = xpcall(work, describe)
  end)
  wait(outcome)
  current = nil
  if not outcome.ok and outcome.problem ~= suite.SKIP then explain.problem(tostring(outcome.problem)) end
  return outcome.ok
end

---Runs a test or the loading of the file, and then lets what that has set off come to rest. Blocks.
---@param work fun(): boolean
---@return boolean succeeded
local function observe(work)
  ---@type skyloom.TestRun
  local run = { began = now(), expected = {}, raised = {} }
  suite.run = run
  local ok = work()
  conductor.ask("advance", 0)
  if run.skipped then conductor.tell("skip", run.skipped) end
  return not explain.uncaught(run) and ok
end

---Blocks.
---@return boolean
local function load_file()
  local chunk, problem = loadfile(file)
  suite.is_loading = true
  local ok = chunk ~= nil and attempt(chunk)
  suite.is_loading = false
  if problem then explain.problem(problem) end
  if ok and not suite.cases[1] then explain.problem "the file declares no tests" end
  return ok
end

---Blocks.
---@param body fun()
---@return boolean
local function run_test(body)
  local ok = true
  for _, hook in ipairs(suite.before) do ok = ok and attempt(hook) end
  ok = ok and attempt(body)
  for _, hook in ipairs(suite.after) do ok = attempt(hook) and ok end
  return ok
end

---Blocks.
local function run_file()
  local filter, after
  file, filter, after = conductor.ask "plan"
  for number, case in ipairs(observe(load_file) and suite.cases or {}) do
    if number > after and case.name:find(filter, 1, true) then
      conductor.ask("begin", number, case.name)
      if case.body then observe(function() return run_test(case.body) end) else conductor.tell("skip", "") end
    end
  end
  conductor.tell "done"
end

skynet.start(function()
  -- What a test writes must reach the report before the next test begins.
  io.stdout:setvbuf "line"
  fork(function()
    conductor.ask "alarm"
    explain.waiting(current, suite.run)
  end)
  fork(run_file)
end)
