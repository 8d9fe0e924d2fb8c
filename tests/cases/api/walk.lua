-- Looks for the names of `names.lua`. Each function gives a list of those that are missing.
local skynet = require "skynet"
local check = require "check"
local names = require "names"

local walk = {}

local function words(text) return (text or ""):gmatch "%S+" end

local function first_line(problem) return (tostring(problem):match "[^\n]*":gsub("^%S+:%d+: ", "")) end

---Adds to `missing` the functions and values of `entry` that `holder` lacks.
local function look_into(holder, label, entry, missing)
  local function find(path)
    local ok, value = pcall(function()
      local at = holder
      for key in path:gmatch "[^.]+" do at = at[key] end
      return at
    end)
    if ok then return value end
  end
  for name in words(entry.functions) do
    if type(find(name)) ~= "function" then missing[#missing + 1] = label .. name end
  end
  for name in words(entry.values) do
    if find(name) == nil then missing[#missing + 1] = label .. name end
  end
end

---Some modules cannot share a service, so each of these runs in a new one.
local inspections = {}

function inspections.module(index)
  local entry, missing = names.modules[index], {}
  local module = require(entry[1])
  if entry.is_function and type(module) ~= "function" then missing[1] = entry[1] .. " as a function" end
  look_into(module, entry[1] .. ".", entry, missing)
  for kind, object in pairs(entry.objects or {}) do
    if not object.needs or check.port(object.needs) then
      look_into(object.make(module), ("%s: %s:"):format(entry[1], kind), object, missing)
    end
  end
  return missing
end

function inspections.old_name(old, new)
  return { require(old) ~= require(new) and ("%s as %s"):format(old, new) or nil }
end

function inspections.refusal(name)
  local ok, problem = pcall(require, name)
  return { (ok or not problem:find "not offered") and "the refusal of " .. name or nil }
end

---Makes this service one that `inspect` can use.
function walk.serve()
  check.serve { inspect = function(kind, ...) return pcall(inspections[kind], ...) end }
end

local function inspect(missing, label, ...)
  local inspector = check.spawn "inspector"
  local ok, result = skynet.call(inspector, "lua", "inspect", ...)
  skynet.kill(inspector)
  for _, name in ipairs(ok and result or { ("%s (%s)"):format(label, first_line(result)) }) do
    missing[#missing + 1] = name
  end
end

---@param prefix? string of the modules to look at
function walk.modules(prefix)
  local missing = {}
  for index, entry in ipairs(names.modules) do
    if entry[1]:find(prefix or "", 1, true) == 1 then inspect(missing, entry[1], "module", index) end
  end
  return missing
end

function walk.old_names()
  local missing = {}
  for old, new in pairs(names.old_names) do inspect(missing, old, "old_name", old, new) end
  return missing
end

---A call to a global name that nobody has would wait for ever.
local function has_owner(name)
  if name:find "^%." then return skynet.localname(name) end
  local answered = false
  for _, reply in skynet.request { name, "debug", "PING" }:select(300) do answered = reply end
  return answered
end

function walk.services()
  local missing, path = {}, skynet.getenv "luaservice" .. ";skyloom:service/?.lua"
  for name in words(names.lua_services) do
    local file = package.searchpath(name, path)
    if not file or not loadfile(file) then missing[#missing + 1] = "the service " .. name end
  end
  for _, line in ipairs(names.native_services) do
    if not skynet.launch(line) then missing[#missing + 1] = "the native service " .. line end
  end
  for name in words(names.addresses) do
    if not has_owner(name) then missing[#missing + 1] = "the address " .. name end
  end
  return missing
end

function walk.refusals()
  local missing = {}
  for name in words(names.refused_modules) do inspect(missing, name, "refusal", name) end
  for name in words(names.refused_services) do
    local ok, problem = pcall(skynet.newservice, name)
    if ok or not problem:find "not offered" then missing[#missing + 1] = "the refusal of the service " .. name end
  end
  return missing
end

---A command exists if `help` lists it, and the console does not answer it as it does a word that is none.
function walk.console()
  local socket = require "skynet.socket"
  local ok, problem = pcall(skynet.newservice, "debug_console", "127.0.0.1", check.port(1))
  if not ok then return { ("every console command (%s)"):format(first_line(problem)) } end
  local function ask(command)
    local id = assert(socket.open("127.0.0.1", check.port(1)))
    socket.write(id, command .. "\n")
    local answer = socket.readline(id, "<CMD ")
    socket.close(id)
    return answer or ""
  end
  local missing, help, unknown = {}, ask "help", ask "nonesuch"
  for command in words(names.console_commands) do
    if not help:find("\n" .. command .. "%s") or ask(command) == unknown:gsub("nonesuch", command) then
      missing[#missing + 1] = "the console command " .. command
    end
  end
  return missing
end

local function page(name)
  local file <close> = io.open(skynet.getenv "casedir" .. "/../../../docs/" .. name)
  return file and file:read "a" or ""
end

---Each module has a row in the index, and the page that the row leads to names it.
function walk.docs()
  local homes, missing = {}, {}
  for target, modules in page "README.md":gmatch "\n| %b[]%((%S+)%) |[^|\n]*|([^\n]*)" do
    for name in modules:gmatch "`(.-)`" do homes[name] = target end
  end
  local function expect(name, target)
    if not (target and page(target):find('[`"]' .. name:gsub("%.", "%%.") .. '[`"]')) then
      missing[#missing + 1] = ("a mention of %s in docs/%s"):format(name, target or "README.md")
    end
  end
  for _, entry in ipairs(names.modules) do expect(entry[1], homes[entry[1]]) end
  for old in pairs(names.old_names) do expect(old, "from-skynet.md") end
  for name in words(names.refused_modules) do expect(name, "from-skynet.md") end
  return missing
end

---Raises with everything that any of the lists has.
function walk.report(...)
  local all = {}
  for _, missing in ipairs { ... } do table.move(missing, 1, #missing, #all + 1, all) end
  check.ok(#all == 0, ("%d are missing: %s"):format(#all, table.concat(all, "; ")))
end

return walk
