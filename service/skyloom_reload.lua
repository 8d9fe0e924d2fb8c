-- Runs reloads, one at a time. Every service that has loaded one of the files prepares; only if all can is the code
-- cache changed, and each told to commit. `docs/reload.md` has the rules.
--
-- The files are first compiled apart from the cache. Services prepare eight at a time; one that ends meanwhile is
-- passed over, and one that starts is included. If one fails, all drop their plans, but a built-in or C module that
-- only the new code requires stays loaded. An old version's code is freed when nothing refers to it.
local skynet = require "skynet"
local host = require "skyloom.private.host"
local native = require "skyloom.private.reload.native"
local resolve = require "skyloom.private.reload.targets"
local within = require "skyloom.private.time.within"

---Few services work on a reload at once, so that the game's messages do not queue behind thousands.
local WINDOW <const> = 8
---Of preparing those that have started meanwhile. In a node where that never ends, the last follow the others.
local ROUNDS <const> = 3
local MAX_LINES <const> = 20

---@class skyloom.Reload
---@field number integer
---@field paths string[]
---@field ticks integer for each answer
---@field asked table<string, table<integer, true>> the services that have been asked to prepare each path
---@field loads table<integer, string[]> the paths that each of those has
---@field lines table<string, string> launch words, by address
---@field prepared table<integer, true> those that have a plan
---@field changed table<integer, true> those that have committed
---@field problems string[]
---@field notes table<string, true>

---Asks each service, a few at a time. Blocks. One that ends meanwhile is passed over.
---@param reload skyloom.Reload
---@param services integer[]
---@param ask fun(service: integer) blocks
---@param stops_at_problem? boolean
local function for_each(reload, services, ask, stops_at_problem)
  local position, working = 0, WINDOW
  local function work()
    while position < #services and not (stops_at_problem and reload.problems[1]) do
      position = position + 1
      local service = services[position]
      local ok, problem = pcall(ask, service)
      if not ok and host.is_alive(service) then
        local address = skynet.address(service)
        table.insert(reload.problems, ("%s %s: %s"):format(reload.lines[address] or "the service", address, problem))
      end
    end
    working = working - 1
    if working == 0 then skynet.wakeup(services) end
  end
  for _ = 1, WINDOW do skynet.fork(work) end
  skynet.wait(services)
end

---Blocks.
---@param reload skyloom.Reload
---@param service integer
---@param step "prepare"|"commit"
---@return boolean # false if the service has nothing to change
local function call(reload, service, step, ...)
  local ok, result = within(reload.ticks, function(...)
    local has_answered, is_done, answer = pcall(skynet.call, service, "debug", "RELOAD", step, reload.number, ...)
    if not (has_answered and is_done) then error(answer or is_done, 0) end
    return answer
  end, ...)
  if not ok then error(result, 0) end
  for _, note in ipairs(result or {}) do reload.notes[note] = true end
  return result ~= nil
end

---Those that have loaded one of the files, and have not been asked about it. Blocks.
---@param reload skyloom.Reload
---@return integer[] pioneers one for each file
---@return integer[] others
local function find_newcomers(reload)
  local pioneers, others, listed = {}, {}, {}
  for _, path in ipairs(reload.paths) do
    local users, asked, list = native.users(path), reload.asked[path], pioneers
    for at = 1, #users, 4 do
      local service = string.unpack("<I4", users, at)
      if not asked[service] and host.is_alive(service) then
        asked[service], reload.loads[service] = true, reload.loads[service] or {}
        table.insert(reload.loads[service], path)
        if not listed[service] then listed[service], list[#list + 1] = true, service end
        list = others
      end
    end
  end
  if next(listed) then
    local ok, lines = within(reload.ticks, skynet.call, ".launcher", "lua", "LIST")
    if not ok then error("the launcher: " .. lines, 0) end
    for address, line in pairs(lines) do reload.lines[address] = line:match "^snlua (.*)" end
  end
  return pioneers, others
end

---Blocks.
---@param reload skyloom.Reload
---@param stops_at_problem? boolean
---@return boolean found whether there were any
local function prepare_newcomers(reload, stops_at_problem)
  local function prepare(service)
    local line, deadline = reload.lines[skynet.address(service)], skynet.now() + reload.ticks
    reload.prepared[service] = nil
    reload.prepared[service] = call(reload, service, "prepare", reload.loads[service], line, deadline) or nil
  end
  local pioneers, others = find_newcomers(reload)
  -- One alone goes first, so that a top level that never ends holds up only that one.
  for _, service in ipairs(pioneers) do for_each(reload, { service }, prepare, stops_at_problem) end
  for_each(reload, others, prepare, stops_at_problem)
  return pioneers[1] ~= nil
end

---Blocks.
---@param reload skyloom.Reload
local function commit_prepared(reload)
  local services = {}
  for service in pairs(reload.prepared) do services[#services + 1] = service end
  table.sort(services)
  reload.prepared = {}
  for_each(reload, services, function(service)
    call(reload, service, "commit")
    reload.changed[service] = true
  end)
end

---Blocks, and raises or notes a problem if the reload cannot go ahead.
---@param reload skyloom.Reload
---@return boolean is_new whether the code differs from the cache's
local function prepare_all(reload, ...)
  reload.paths = resolve(...)
  local is_new = false
  for _, path in ipairs(reload.paths) do
    local chunk, problem = native.stage(path)
    if not chunk then error(problem, 0) end
    is_new, reload.asked[path] = is_new or native.prototype(chunk) ~= native.prototype(native.unstaged(path)), {}
  end
  for _ = 1, ROUNDS do
    if not prepare_newcomers(reload, true) or reload.problems[1] then break end
  end
  return is_new
end

---Blocks.
---@param reload skyloom.Reload
local function commit_all(reload)
  native.publish()
  commit_prepared(reload)
  -- Those that loaded the old code just before it was replaced.
  prepare_newcomers(reload)
  commit_prepared(reload)
end

---@param head string
---@param lines string[]
---@return string
local function report(head, lines)
  local shown = table.move(lines, 1, math.min(#lines, MAX_LINES), 2, { head })
  if #lines > MAX_LINES then shown[#shown + 1] = ("and %d more"):format(#lines - MAX_LINES) end
  return table.concat(shown, "\n  ")
end

---@param reload skyloom.Reload
---@param is_new boolean
---@return boolean ok
---@return string report
local function conclude(reload, is_new)
  local files, count, notes = table.concat(reload.paths, ", "), 0, {}
  for _ in pairs(reload.changed) do count = count + 1 end
  for note in pairs(reload.notes) do notes[#notes + 1] = note end
  table.sort(notes)
  local head = ("reloaded %s in %d service%s"):format(files, count, count == 1 and "" or "s")
  if reload.problems[1] then return false, report(head .. ", but not yet in these:", reload.problems) end
  return true, report((is_new or count > 0) and head or "no change in " .. files, notes)
end

local reloads = 0

---Blocks.
---@param ticks integer
---@return boolean ok
---@return string report
local function run(ticks, ...)
  reloads = reloads + 1
  local reload = {
    number = reloads, paths = {}, ticks = ticks, asked = {}, loads = {}, lines = {}, prepared = {}, changed = {},
    problems = {}, notes = {},
  }
  native.unstage()
  local ok, result = pcall(prepare_all, reload, ...)
  if not ok then table.insert(reload.problems, tostring(result)) end
  if reload.problems[1] then
    for service in pairs(reload.loads) do skynet.send(service, "debug", "RELOAD", "abort", reload.number) end
    return false, report("reload failed, and nothing has changed:", reload.problems)
  end
  local is_done, problem = pcall(commit_all, reload)
  if not is_done then table.insert(reload.problems, tostring(problem)) end
  return conclude(reload, result)
end

local commands = {}
local in_turn = require "skynet.queue"()

---Blocks.
---@param ticks integer how long each service may take to answer
---@param ... string|false for each module, its name, and the real path of the file of that name if there is one
---@return boolean ok
---@return string report
function commands.reload(ticks, ...)
  return in_turn(function(...)
    local ok, text = run(ticks, ...)
    native.unstage()
    collectgarbage()
    host.release_shared()
    skynet.error(text)
    return ok, text
  end, ...)
end

require("skyloom.private.commands").serve(commands)
