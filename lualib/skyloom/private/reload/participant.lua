-- A service's side of a reload. `skyloom_reload` sends these as the debug request RELOAD.
local skynet = require "skynet"
local frozen = require "skyloom.private.frozen"
local host = require "skyloom.private.host"
local native = require "skyloom.private.reload.native"
local requiring = require "skynet.require"

local OWN_NAME <const> = ...

local participant = {}

---The latest reload, with its plan once that is made.
---@type { number: integer, plan: skyloom.ReloadPlan? }?
local current
---Keeps the latest version of each file held, for the next reload to compare with, even if it has left no closure.
---@type table<string, function>
local adopted = {} -- luacheck: ignore 241

---Blocks while one of the files is a module that is still loading.
---@param paths table<string, any>
---@param deadline integer
local function await_modules(paths, deadline)
  local function find_loading()
    for name in pairs(requiring.loads) do
      if paths[package.searchpath(name, package.path) or ""] then return name end
    end
  end
  for name in find_loading do
    if skynet.now() >= deadline then error(("the module %s is still loading"):format(name), 0) end
    skynet.sleep(1)
  end
end

---Callers number a snax service's methods from their own reading of its file, so that must not change under them.
---@param paths table<string, any>
local function refuse_snax(paths)
  local snax = package.loaded["skyloom.private.snax.definition"]
  for name in pairs(snax and snax.interfaces or {}) do
    local path = package.searchpath(name, skynet.getenv "snax" or "", "")
    if paths[path or ""] then error(("%s is a snax service; snax.hotfix patches those"):format(path), 0) end
  end
end

---@param paths string[]
---@return table<string, function> # the new chunks of those that differ from what this service runs
local function find_changes(paths)
  local changed = {}
  for _, path in ipairs(paths) do
    local running = native.version(path) or native.unstaged(path)
      or error(("the running version of %s is gone, since the code cache was cleared"):format(path), 0)
    local chunk, problem = native.stage(path)
    if not chunk then error(problem, 0) end
    if native.prototype(chunk) ~= native.prototype(running) then changed[path] = chunk end
  end
  return changed
end

---The modules that make a plan go too, or each of 10,000 agents would keep them.
local function release()
  for name in pairs(package.loaded) do
    if name ~= OWN_NAME and tostring(name):find "^skyloom%.private%.reload%." then package.loaded[name] = nil end
  end
  collectgarbage()
  host.release_shared()
end

---Blocks. Raises why the service cannot take the new code.
---@param number integer of the reload
---@param paths string[]
---@param line string? the service's launch words
---@param deadline integer in ticks
---@return string[]? notes nothing if the service has this code already
function participant.prepare(number, paths, line, deadline)
  -- The versions that were staged for it are gone by then.
  if skynet.now() >= deadline then error("the reload is over", 0) end
  local reload, changed, words = { number = number }, find_changes(paths), {}
  current = reload
  if not next(changed) then return nil end
  refuse_snax(changed)
  -- Half of the time each, so that the answer says what was slow.
  await_modules(changed, (skynet.now() + deadline) // 2)
  for word in (line or rawget(_G, "SERVICE_NAME") or ""):gmatch "%S+" do words[#words + 1] = word end
  reload.plan = require "skyloom.private.reload.plan"(changed, words, math.max(deadline - skynet.now(), 2) * 10 // 2)
  collectgarbage()
  return reload.plan.notes
end

---@param plan skyloom.ReloadPlan
---@return skyloom.Outline old
local function apply(plan)
  require("skyloom.private.reload.succession").complete(plan.succession, plan.successors)
  require("skyloom.private.reload.merge").apply(plan.edits)
  frozen.renew(plan.successors)
  for path, chunk in pairs(plan.chunks) do
    native.adopt(chunk)
    adopted[path] = chunk
  end
  if plan.finish then plan.finish() end
  if host.after_reload then skynet.fork(host.after_reload) end
  return plan.succession.old
end

---@param number integer
---@return skyloom.ReloadPlan?
local function take_plan(number)
  if not (current and current.number == number) then return nil end
  local plan = current.plan
  current = nil
  return plan
end

---@param old skyloom.Outline
---@return string[]
local function list_leftovers(old)
  collectgarbage()
  if not old:instances()[1] then return {} end
  -- What an object with a finalizer held, as a replaced pattern does its functions, goes one collection later.
  collectgarbage()
  local places = {}
  for _, closure in ipairs(old:instances()) do
    local site = old:site_of(closure)
    local place = site and ("old code is still running or held: %s:%d"):format(site.path, site.line)
    if place and not places[place] then places[place], places[#places + 1] = true, place end
  end
  return table.move(places, 1, #places, 1, {})
end

---It does not block, so no other coroutine of the service sees half of the change.
---@param number integer
---@return string[] notes
function participant.commit(number)
  local leftovers = list_leftovers(apply(take_plan(number) or error("it has not prepared this reload", 0)))
  release()
  return leftovers
end

---@param number integer
function participant.abort(number)
  take_plan(number)
  release()
end

return participant
