-- A game's tests, which `skyloom test` runs. Tests, hooks and the file's top level may all block.
local skynet = require "skynet"
local conductor = require "skyloom.private.test.conductor"
local difference = require "skyloom.private.test.difference"
local show = require "skyloom.private.test.show"
local suite = require "skyloom.private.test.suite"

-- Taken now, since a test may put stand-ins in their places.
local now, sleep = skynet.now, skynet.sleep

local MAX_ADVANCE_MS <const>, MAX_TIMEOUT_MS <const> = 3650 * 86400 * 1000, 3600 * 1000
local EVENTUALLY_MS <const> = 5000

---Called, it declares a test. The function may block.
---@class skyloom.test
---@overload fun(name: string, body: fun())
local test = {}

---Raises at the caller's caller.
---@param value any
---@param kind type
---@param what string
local function check(value, kind, what)
  if type(value) ~= kind then error(("%s must be a %s, not %s"):format(what, kind, type(value)), 3) end
end

---Raises at the caller's caller.
---@param ms any
---@param least integer
---@param most integer
---@return integer
local function milliseconds(ms, least, most)
  local whole = type(ms) == "number" and math.tointeger(ms)
  if whole and whole >= least and whole <= most then return whole end
  error(("expected a whole number of milliseconds from %d to %d, not %s"):format(least, most, show.value(ms)), 3)
end

---Raises at the caller's caller, unless this is the service that runs the tests.
---@return skyloom.TestRun
local function current_run()
  return suite.run or error("this works only in a file that `skyloom test` is running", 3)
end

---Raises at the caller's caller.
local function check_loading()
  if suite.is_loading then return end
  error("tests and hooks are declared at the top level of a file that `skyloom test` is running", 3)
end

---- Declaring ----

---@param name string
---@param body fun()
local function declare(_, name, body)
  check_loading()
  check(name, "string", "a test's name")
  check(body, "function", "a test's body")
  table.insert(suite.cases, { name = name, body = body })
end

---Runs before each test of the file, after the hooks that were added earlier.
---@param hook fun() may block
function test.before_each(hook)
  check_loading()
  check(hook, "function", "a hook")
  table.insert(suite.before, hook)
end

---Runs after each test of the file, even one that has failed, and before the hooks that were added earlier.
---@param hook fun() may block
function test.after_each(hook)
  check_loading()
  check(hook, "function", "a hook")
  table.insert(suite.after, 1, hook)
end

---With a name and a function, declares a test that is not run. With a reason alone, it leaves the running test, or at
---the top level the whole file.
---@param text string
---@param body? fun()
function test.skip(text, body)
  check(text, "string", "a name or a reason")
  if body == nil then
    current_run().skipped = text
    error(suite.SKIP)
  end
  check_loading()
  table.insert(suite.cases, { name = text })
end

---- Checking ----

---Raises unless the two are equal. Tables are compared by their contents, cycles included, unless both have `__eq`.
---NaN equals NaN. A note starts the failure's message.
---@type fun(actual: any, expected: any, note?: string)
test.equal = function(...)
  -- A forgotten argument would otherwise pass whenever the result is nil.
  if select("#", ...) < 2 then error("test.equal needs the actual value and the expected one", 2) end
  local actual, expected, note = ...
  local problem = difference(actual, expected)
  if problem then error(note and ("%s: %s"):format(note, problem) or problem, 2) end
end

---Raises unless `body` does. Blocks if it does. If a service that it calls raises the error, that is expected too.
---@param body fun()
---@param text? string what the error must contain, as plain text
---@return any error
function test.raises(body, text)
  check(body, "function", "the first argument")
  if text ~= nil then check(text, "string", "the expected text") end
  local ok, problem = pcall(body)
  if problem == suite.SKIP then error(problem) end
  local wanted = text and "an error that contains " .. show.value(text) or "an error"
  if ok then error(("expected %s, but nothing was raised"):format(wanted), 2) end
  if suite.run then table.insert(suite.run.raised, tostring(problem)) end
  if text and not tostring(problem):find(text, 1, true) then
    error(("another error was raised\n  expected: %s\n  actual:   %s"):format(wanted, problem), 2)
  end
  return problem
end

---Says that some service will have an uncaught error during this test, which fails if none does. An uncaught error
---is a traceback in the log, from a handler, a fork, a timer, a web route or an entity's event, while the test runs or
---the node settles after it. While the report is 4 MiB behind the log, only other lines are dropped, and counted.
---@param text string what the error contains, as plain text
function test.expect_error(text)
  check(text, "string", "the expected text")
  table.insert(current_run().expected, text)
end

---Blocks until `condition` gives something other than nil or false, asking each 10 ms.
---@generic T
---@param condition fun(): T? may block
---@param ms? integer how long to try, on the node's clock; 5,000 by default
---@return T
function test.eventually(condition, ms)
  check(condition, "function", "the condition")
  ms = milliseconds(ms or EVENTUALLY_MS, 0, MAX_ADVANCE_MS)
  local deadline = now() + ms / 10
  while true do
    local result = condition()
    if result then return result end
    if now() >= deadline then error(("the condition is still %s after %d ms"):format(result, ms), 2) end
    sleep(1)
  end
end

---- Time ----

---Moves the node's clock on from timer to timer. Blocks until all that those have set off is done or waits.
---@param ms integer with 0, it only waits for that
function test.advance(ms)
  current_run()
  conductor.ask("advance", milliseconds(ms, 0, MAX_ADVANCE_MS))
end

---For the rest of this test, the node's clock runs as a real one does. `advance` still moves it.
function test.real_time()
  current_run()
  conductor.tell "real_time"
end

---Gives this test so much real time from now, in the place of `--timeout-ms`. Loading a file gets at least 10 s.
---@param ms integer
function test.set_timeout(ms)
  current_run()
  conductor.tell("limit", milliseconds(ms, 1, MAX_TIMEOUT_MS))
end

return setmetatable(test --[[@as table]], { __call = declare }) --[[@as skyloom.test]]
