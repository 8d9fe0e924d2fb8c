-- What a test file has declared, and what its running test has noted. `skyloom.test` writes it for the tester.

---@class skyloom.TestCase
---@field name string
---@field body? fun() none if it is skipped

---@class skyloom.TestRun
---@field began integer in ticks
---@field expected string[] texts that uncaught errors must contain
---@field raised string[] the errors that `test.raises` has caught
---@field skipped string? the reason

---@class skyloom.TestSuite
---@field cases skyloom.TestCase[]
---@field before fun()[]
---@field after fun()[]
---@field is_loading boolean
---@field run skyloom.TestRun? none outside the tester
local suite = { cases = {}, before = {}, after = {}, is_loading = false }

---The error with which `test.skip` leaves a test.
suite.SKIP = setmetatable({}, { __tostring = function() return "test.skip was called" end })

return suite
