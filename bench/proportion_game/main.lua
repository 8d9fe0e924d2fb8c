-- Measures one workload at one size, or lists them all, for bench/proportion.
local skynet = require "skynet.manager"

local LEAST_SECONDS <const> = 0.05

---@class bench.Workload
---@field [1] string its name
---@field [2] integer a usual size
---@field [3] integer the greatest
---@field [4] fun(size: integer): fun()|string[] makes the input, and gives the work or a command's arguments; may block
---@field config string?
---@field most_bytes integer? of memory for each unit of its size

---@type bench.Workload[]
local workloads = {}
for _, module in ipairs { "encodings", "connections", "commands" } do
  for _, workload in ipairs((require(module))) do workloads[#workloads + 1] = workload end
end

---@param field string
---@return integer
local function status_bytes(field)
  local status <close> = assert(io.open "/proc/self/status")
  return 1024 * math.tointeger(status:read "a":match(field .. ":%s*(%d+)"))
end

---Blocks if the work does. Memory is that of the first run; short work is then repeated for its time.
---@param work fun()
local function measure(work)
  collectgarbage()
  local peak_reset = assert(io.open("/proc/self/clear_refs", "w"))
  assert(peak_reset:write "5"):close()
  local before, began, runs = status_bytes "VmRSS", os.clock(), 1
  work()
  local seconds, bytes = os.clock() - began, status_bytes "VmHWM" - before
  if seconds < LEAST_SECONDS then
    began, runs = os.clock(), 0
    repeat
      work()
      runs, seconds = runs + 1, os.clock() - began
    until seconds >= LEAST_SECONDS
  end
  print("COST", seconds / runs, bytes)
end

---Blocks.
local function run()
  for _, workload in ipairs(workloads) do
    local name, usual, greatest, prepare = table.unpack(workload)
    if not skynet.getenv "workload" then
      print("WORKLOAD", name, usual, greatest, workload.most_bytes or 0, workload.config or "")
    elseif skynet.getenv "workload" == name then
      local work = prepare(math.tointeger(skynet.getenv "size"))
      if type(work) == "table" then print("COMMAND", table.unpack(work)) else measure(work) end
    end
  end
end

skynet.start(function()
  skynet.fork(function()
    local ok, problem = xpcall(run, debug.traceback)
    if not ok then print(problem) end
    skynet.abort()
  end)
end)
