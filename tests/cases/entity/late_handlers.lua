-- case: a sent command that outlasts its delivery's deadline is committed or parked, and a timeout keeps its doubt
-- config: entities = "box"
-- log: box 2: run will be tried again: .*too late
local skynet = require "skynet"
local boxes = require "boxes"
local check = require "check"
local directory = require "skyloom.private.entity.directory"

-- Gives the failure of a command that is still in its handler at its deadline.
local function time_out(id, source, options)
  local key = "box/" .. id
  boxes.ref(id):get()
  options.ticks = 5
  local ok, problem, code = directory.call(directory.host(key), key, "run", skynet.packstring(source), options)
  check.eq({ ok, code }, { false, "timeout" })
  return problem
end

local function deliver(id, serial, amount)
  local key = "box/" .. id
  check.ok(directory.call(directory.host(key), key, "add", skynet.packstring(amount), { source = 7, serial = serial }))
end

check.case(function()
  local _, release = boxes.watch()
  for id, ending in ipairs { "self.state.n = 1", "error 'too late'" } do
    local problem = time_out(id, boxes.BLOCK .. ending, { source = 7, serial = 1 })
    release(id)
    deliver(id, 1, 1000)
    deliver(id, 2, 10)
    check.ok(boxes.ref(id):get().n == (id == 1 and 11 or 10), "the repeat is passed over")
    check.ok(problem:find "it may yet take effect", problem)
  end

  local problem = time_out(3, boxes.BLOCK, { op = "order", may_have_run = true })
  check.ok(problem:find "an earlier try may have taken effect", problem)
  release(3)
end)
