-- Launches services, tells each creator when its service has started, and keeps the list of those that are running.
local skynet = require "skynet.manager"
local core = require "skynet.core"
local host = require "skyloom.private.host"

---@class skyloom.Launch
---@field respond fun(ok: boolean, ...): boolean
---@field session integer the creator's

---@type table<integer, string> each service's launch words
local services = {}
---@type table<integer, skyloom.Launch> those that have not yet started
local launches = {}
---@type table<integer, table<integer, integer>> the services that end with each parent, by its keys for them
local children = {}

local count, note_count = 0, require("skyloom.private.collector").on_halving()

local commands = {}

---Answers the creator of `address`, if it is still waiting.
---@param address integer
---@param problem? string
---@param result? integer
local function settle(address, problem, result)
  local launch = launches[address]
  if not launch then return end
  launches[address] = nil
  if problem then
    launch.respond(false, ("cannot start %s: %s"):format(services[address]:gsub("^snlua ", ""), problem))
  else
    launch.respond(true, result)
  end
end

---A native service says nothing when it ends, so one that has not reported yet is looked at now and then. Blocks.
---@param address integer
local function watch_native(address)
  repeat skynet.sleep(10) until not launches[address] or not host.is_alive(address)
  settle(address, "it ended before it reported")
end

---@param ... string|number the module, then its parameter's words
---@return integer address
local function launch_service(...)
  local words = {}
  for index, word in ipairs { ... } do
    if type(word) ~= "string" and type(word) ~= "number" then
      error(("a service's arguments are strings or numbers, not a %s"):format(type(word)), 0)
    end
    words[index] = word
  end
  local line = table.concat(words, " ")
  local address = skynet.launch(line) or error(("cannot start %s; the log says why"):format(line), 0)
  local session = skynet.context()
  services[address], launches[address] = line, { respond = skynet.response(), session = session }
  count = count + 1
  if not line:find "^snlua " then skynet.fork(watch_native, address) end
  return address
end

commands.LAUNCH = launch_service

---Patches put this in the place of LAUNCH, so it must not go through that.
function commands.LOGLAUNCH(...)
  core.command("LOGON", skynet.address(launch_service(...)))
end

---As `LAUNCH`, but the service is killed when the caller ends.
---@param key integer for `KILL_CHILD`, which works before the caller has the address
function commands.LAUNCH_CHILD(key, ...)
  local _, parent = skynet.context()
  children[parent] = children[parent] or {}
  children[parent][key] = launch_service(...)
end

---@param key integer
function commands.KILL_CHILD(key)
  local _, parent = skynet.context()
  local address = children[parent] and children[parent][key]
  if not address then return end
  children[parent][key] = nil
  skynet.kill(address)
end

---@param session integer
---@return integer? address of the service that a LAUNCH under that session is starting
function commands.QUERY(session)
  for address, launch in pairs(launches) do
    if launch.session == session then return address end
  end
end

---- What services report about themselves ----

---Lists a service that was started by `skynet.launch`.
---@param line string its launch words
function commands.ENLIST(line)
  local _, address = skynet.context()
  if not services[address] then services[address], count = line, count + 1 end
end

function commands.LAUNCHOK()
  local _, address = skynet.context()
  settle(address, nil, address)
end

---@param problem? string
function commands.ERROR(problem)
  local _, address = skynet.context()
  settle(address, problem or "it reported an error")
  commands.REMOVE(address, false)
end

---@param address integer
---@param killed boolean
function commands.REMOVE(address, killed)
  settle(address, killed and "it was killed" or nil)
  for _, child in pairs(children[address] or {}) do skynet.kill(child) end
  children[address] = nil
  if not services[address] then return end
  services[address], count = nil, count - 1
  note_count(count)
end

skynet.register_protocol {
  name = "text", id = skynet.PTYPE_TEXT, unpack = skynet.tostring,
  dispatch = function(_, _, report)
    if report == "" then commands.LAUNCHOK() else commands.ERROR("it reported " .. report) end
  end,
}

---- Inspection ----

---@return table<string, string>
function commands.LIST()
  local list = {}
  for address, line in pairs(services) do
    -- A native service can end without a word.
    if host.is_alive(address) then list[skynet.address(address)] = line end
  end
  return list
end

---Sends a debug request to every service. Blocks.
---@param request string
---@param ticks? integer
---@param show fun(answer: any, line: string): any
---@return table<string, any>
local function survey(request, ticks, show)
  local lines, report, requests = commands.LIST(), {}, skynet.request()
  for address in pairs(lines) do requests { address, "debug", request } end
  for asked, reply in requests:select(ticks ~= 0 and ticks or nil) do
    local address = asked[1]
    report[address] = reply and show(reply[1], lines[address]) or ("ERROR (%s)"):format(lines[address])
  end
  for address, line in pairs(lines) do report[address] = report[address] or ("TIMEOUT (%s)"):format(line) end
  return report
end

---@param ticks? integer
function commands.STAT(ticks)
  return survey("STAT", ticks, function(stat) return stat end)
end

---@param ticks? integer
function commands.MEM(ticks)
  return survey("MEM", ticks, function(kib, line) return ("%.2f Kb (%s)"):format(kib, line) end)
end

---@param ticks? integer
function commands.GC(ticks)
  for address in pairs(services) do skynet.send(address, "debug", "GC") end
  return commands.MEM(ticks)
end

---@param address integer|string
---@return table<string, string>
function commands.KILL(address)
  local key = skynet.address(address)
  local line = commands.LIST()[key]
  skynet.kill(address)
  return { [key] = line or "not a service of the launcher's" }
end

require("skyloom.private.commands").serve(commands)
