-- Works out what a reload changes in this service, without changing it. The old code and the new are each rehearsed,
-- and both are compared with what is running.
local skynet = require "skynet"
local handed_over = require "skyloom.private.reload.handed_over"
local host = require "skyloom.private.host"
local merge = require "skyloom.private.reload.merge"
local native = require "skyloom.private.reload.native"
local new_draws = require "skyloom.private.reload.draws"
local outline = require "skyloom.private.reload.outline"
local pairing = require "skyloom.private.reload.pairing"
local rehearsal = require "skyloom.private.reload.rehearsal"
local stand_ins = require "skyloom.private.reload.stand_ins"
local succession = require "skyloom.private.reload.succession"
local upvalues = require "skyloom.private.upvalues"

---Takes the game's modules in the old and the new rehearsal. It raises to refuse, and may give work for the commit.
---@alias skyloom.ReloadHook fun(old: table, new: table, to_live: skyloom.Pairing, to_new: skyloom.Pairing): function?

---@class skyloom.ReloadPlan
---@field edits skyloom.Edit[]
---@field successors table<function, function>
---@field succession skyloom.Succession
---@field chunks table<string, function> the versions that the service has from then on, by path
---@field notes string[] what will not be as the new code says
---@field finish function?

---@param path string
---@return function? # a new closure of the version that this service runs
local function running_chunk(path)
  return native.version(path) or native.unstaged(path)
end

---@param words string[]
---@param limit_ms integer
---@return skyloom.Script
local function read_script(words, limit_ms)
  local modules, loads, paths = {}, {}, {}
  for name in pairs(package.loaded) do
    local path = type(name) == "string" and rehearsal.find_module(name, package.path)
    if type(name) == "string" then paths[package.path .. "\0" .. name] = path or false end
    if path then modules[#modules + 1], loads[name] = name, select(2, native.version(path)) or 0 end
  end
  table.sort(modules, function(a, b) return loads[a] < loads[b] or loads[a] == loads[b] and a < b end)
  local main = package.searchpath(words[1] or "", skynet.getenv "luaservice" or "./service/?.lua", "")
  return {
    words = words, preload = skynet.getenv "preload", main = main and not native.is_builtin(main) and main or nil,
    modules = modules, paths = paths, limit_ms = limit_ms, new_random = new_draws(),
  }
end

---@param changed table<string, function> the new chunks, by path
---@param main string?
---@return skyloom.Outline all
---@return skyloom.Succession
local function read_outlines(changed, main)
  local all, old, new_sites = outline.new(), outline.new(), {}
  for path in pairs(changed) do
    local chunk, load = native.version(path)
    -- Older versions have left closures if they were running during their reload.
    for age = 0, math.huge do
      old:add(chunk or running_chunk(path) --[[@as function]], path, age --[[@as integer]])
      chunk, load = native.version(path, load or 0)
      if not chunk then break end
    end
  end
  for prototype, site in pairs(old.sites) do all.sites[prototype] = site end
  for path, chunk in pairs(changed) do
    for key, site in pairs(all:add(chunk, path, 0)) do new_sites[key] = site end
  end
  local main_chunk = main and not changed[main] and native.version(main)
  -- Without it, only the values that the main file has copied from modules stay as they are.
  if main_chunk then pcall(all.add, all, main_chunk, main, 0) end
  return all, { old = old, sites = new_sites, variables = {} }
end

---@param changed table<string, function>
---@param old skyloom.Rehearsal
---@param notes string[]
local function check_old(changed, old, notes)
  for path in pairs(changed) do
    local outcome = old.outcomes[path]
    if type(outcome) == "string" then
      error(("the running version of %s fails when it is run apart from the service: %s"):format(path, outcome), 0)
    elseif not old.files[path] then
      notes[#notes + 1] = ("only functions are replaced, since it is not a module or a main file: %s"):format(path)
    end
  end
end

---@param changed table<string, function>
---@param old skyloom.Rehearsal
---@param new skyloom.Rehearsal
local function check_new(changed, old, new)
  for path, outcome in pairs(new.outcomes) do
    if outcome ~= true and (changed[path] or old.outcomes[path] == true) then error(outcome, 0) end
  end
end

---@param found skyloom.Pairing
---@param old skyloom.Rehearsal
---@param other { globals: table, loaded: table }
---@param old_variables table<string, skyloom.Cell>
---@param variables table<string, skyloom.Cell>
local function pair_roots(found, old, other, old_variables, variables)
  found:fix(old.globals, other.globals)
  found:fix(old.loaded, other.loaded)
  for name, module in pairs(old.loaded) do found:offer(module, other.loaded[name], true) end
  for key, cell in pairs(old_variables) do
    if variables[key] then found:offer_cells(cell, variables[key], outline.variable_name(key)) end
  end
end

---The game may have added functions to libraries.
---@param old skyloom.Rehearsal
---@param new skyloom.Rehearsal
---@param to_live skyloom.Pairing
---@param to_new skyloom.Pairing
local function pair_libraries(old, new, to_live, to_new)
  for real, stand_in in pairs(new.libraries.tables) do
    local earlier = old.libraries.tables[real] or {}
    stand_ins.real[earlier] = real
    to_live:fix(earlier, real)
    to_new:fix(earlier, stand_in)
  end
end

---What a start function would put in a new local, or put in one that nothing kept alive, is not there.
---@param new_variables table<string, skyloom.Cell>
---@param adoption skyloom.Adoption
---@param notes string[]
local function note_empty_variables(new_variables, adoption, notes)
  for key, cell in pairs(new_variables) do
    local adopted = adoption.cells[upvalues.id(cell)]
    if adopted and upvalues.id(adopted) == upvalues.id(cell) and cell() == nil then
      notes[#notes + 1] = "starts as nil: " .. outline.variable_name(key)
    end
  end
end

---Blocks if a top level reads shared data. Raises why the service cannot take the new code.
---@param changed table<string, function> the new chunks, by path
---@param words string[] that the service was launched with
---@param limit_ms integer for each rehearsal
---@return skyloom.ReloadPlan
return function(changed, words, limit_ms)
  local script = read_script(words, limit_ms)
  local all, next_closures = read_outlines(changed, script.main)
  collectgarbage()
  local instances, claimed, notes = all:instances(), {}, {}
  local live_variables = all:variables(instances, claimed)

  local function find_old(path)
    local chunk = running_chunk(path)
    if chunk then return chunk end
    return native.stage(path)
  end
  local old = rehearsal.run(script, find_old)
  check_old(changed, old, notes)
  local old_variables = all:variables(all:instances(), claimed)
  local new = rehearsal.run(script, function(path) return (changed[path] and native.stage or find_old)(path) end)
  check_new(changed, old, new)
  local new_variables = all:variables(all:instances(), claimed)

  local to_live, to_new = pairing.new(all, false), pairing.new(all, true)
  pair_roots(to_live, old, { globals = _G, loaded = package.loaded }, old_variables, live_variables)
  pair_roots(to_new, old, new, old_variables, new_variables)
  pair_libraries(old, new, to_live, to_new)
  local finish = host.plan_reload and host.plan_reload(old.loaded, new.loaded, to_live, to_new)
  local repeated = handed_over.pair_calls(old.libraries.calls, new.libraries.calls, to_new, notes)
  to_live:complete()
  to_new:complete()
  handed_over.find_live(old.libraries.calls, instances, to_live)
  handed_over.note_changed(repeated, to_live, notes)

  local variables = { live = live_variables, new = new_variables }
  local edits, successors, adoption = merge.plan(to_live, to_new, variables, notes)
  next_closures.variables = live_variables
  for key in pairs(succession.needs(next_closures, instances)) do
    local cell = not live_variables[key] and new_variables[key]
    if cell then next_closures.variables[key] = adoption:take_cell(cell, outline.variable_name(key)) end
  end
  note_empty_variables(new_variables, adoption, notes)

  local chunks = {}
  for path in pairs(new.files) do
    if not old.files[path] then chunks[path] = find_old(path) end
  end
  for path, chunk in pairs(changed) do chunks[path] = chunk end
  return {
    edits = edits, successors = successors, succession = next_closures, chunks = chunks, notes = notes, finish = finish,
  }
end
