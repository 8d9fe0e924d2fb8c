-- case: an entity's names, results, effects, timers and waiting messages keep to their limits exactly
-- config: lua_path = lua_path .. ";" .. casedir .. "/../entity/?.lua"
-- config: entities = "box"
-- config: logger = "log"
-- timeout: 90
local skynet = require "skynet"
local boxes = require "boxes"
local check = require "check"
local directory = require "skyloom.private.entity.directory"
local entity = require "skyloom.entity"
local past = require "past"

local last_id = 0

local function runs(source, options)
  return function(size)
    last_id = last_id + 1
    boxes.ref(last_id, options):run(source, size)
  end
end

local function held_messages()
  local function lease(ticks)
    for _, host in ipairs(directory.manifest().hosts) do skynet.call(host, "lua", "lease", ticks) end
  end
  local box, outcomes = boxes.ref("held", { timeout_ms = 60000 }), {}
  lease(0)
  for index = 1, 4096 do outcomes[index] = boxes.begin(box, "get") end
  boxes.refuses("4096 messages already wait for its shard", box, "get")
  check.eq(outcomes[4096], {})
  lease(math.huge)
  check.eq(boxes.await(outcomes[1]), true)
end

local function system_messages()
  local box, seen, release = boxes.ref "busy", boxes.watch()
  boxes.begin(box, "run", boxes.BLOCK)
  check.eventually(function() return seen["block busy"] == 1 end)
  for _ = 1, 8 do boxes.begin(box, "urgently", "") end
  boxes.refuses("8", box, "urgently", "")
  release "busy"
end

check.case(function()
  past.each {
    { 48, "up to 48", function(bytes) entity.define(("k"):rep(bytes), {}) end },
    { 128, "op must be", function(bytes) boxes.ref(0, { op = ("o"):rep(bytes) }):add(1) end },
    { 86400000, "timeout_ms must be", function(ms) boxes.ref(0, { timeout_ms = ms }):get() end },
    { 128, "up to 128 bytes", runs "self:schedule(('n'):rep(a), 1e6, 'add', 1)" },
    { 3660 * 86400000, "ten years", runs "self:schedule('far', a, 'add', 1)" },
    { 5, "1048576 bytes in all", runs "for i = 1, a do self:schedule('' .. i, 1e6, 'append', ('x'):rep(2e5)) end" },
    { (1 << 20) - 5, "over 1048576 bytes", runs "return ('x'):rep(a)" },
    { (256 << 10) - 5, "over 262144 bytes", runs("return ('x'):rep(a)", { op = "once" }) },
    { 65536, "send and push 65536 times", runs "for _ = 1, a do self:push 'news' end" },
    { 5, "1 MiB of commands", runs "for _ = 1, a do self:send('box', 0, 'run', '', ('x'):rep(2e5)) end" },
    { 1024, "may have 1024 timers", runs "for _ = 1, a do self:after(1e6, 'add', 1) end" },
  }
  runs "for _ = 1, 2000 do self:after(1e6, 'add', 1):cancel() end" ()
  for _ = 1, 3 do boxes.ref "timed":poke "for _ = 1, 500 do self:after(1e6, 'add', 1) end" end
  boxes.ref "timed":run "for _ = 1, 24 do self:after(1e6, 'add', 1) end"
  boxes.refuses("may have 1024 timers", boxes.ref "timed", "run", "self:after(1e6, 'add', 1)")
  held_messages()
  system_messages()

  skynet.sleep(110)
  boxes.ref "soft":run "self.soft.x = ('x'):rep(1 << 20)"
  check.eventually(function() return past.logged "soft[^\n]*over 1048576 bytes" end, "the log of soft", 30)
  check.eventually(function()
    for _ = 1, 5 do boxes.ref "noisy":poke "error 'noise'" end
    boxes.ref "noisy":get()
    return past.logged "entities: %d+ lines are left out"
  end, "the count of lines", 30)
end)
