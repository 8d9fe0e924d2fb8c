-- From what a user names to the files that services have loaded.
local skynet = require "skynet"
local native = require "skyloom.private.reload.native"

---The loaded files by their real paths. Services may have spelled one in several ways.
---@return table<string, string[]>
local function loaded_files()
  local files = {}
  for path in native.paths():gmatch "[^\0]+" do
    local real = native.real_path(path) or path
    files[real] = files[real] or {}
    table.insert(files[real], path)
  end
  return files
end

---@param name string
---@return string? module
---@return string? service
local function search(name)
  return package.searchpath(name, package.path),
    (package.searchpath(name, skynet.getenv "luaservice" or "./service/?.lua", ""))
end

---@param name string
---@param files table<string, string[]>
---@return string[] real paths
local function match_name(name, files)
  local found = {}
  local function add(real)
    if files[real] and not found[real] then found[real], found[#found + 1] = true, real end
  end
  for _, path in pairs { search(name) } do
    if native.is_builtin(path) then return found end
    add(native.real_path(path) or path)
  end
  if found[1] then return found end
  -- A service may have added to its own `package.path`.
  local stem = "/" .. name:gsub("%.", "/")
  for real, spellings in pairs(files) do
    for _, ending in ipairs { stem .. ".lua", stem .. "/init.lua" } do
      if ("/" .. spellings[1]):sub(-#ending) == ending then add(real) end
    end
  end
  return found
end

---@param name string
---@param file string|false
---@return string
local function explain_miss(name, file)
  local module, service = search(name)
  local is_builtin = package.preload[name] or native.is_builtin(file or module or service or "")
    or native.is_builtin(("skyloom:lualib/%s.lua"):format((name:gsub("%.", "/"))))
    or native.is_builtin(("skyloom:service/%s.lua"):format(name))
  if is_builtin then return name .. " is built in, and changes only with Skyloom itself" end
  local native_path = ("%s;%s"):format(package.cpath, skynet.getenv "cpath" or "./cservice/?.so")
  if name:find "%.so$" or not (file or module or service) and package.searchpath(name, native_path) then
    return name .. " is a native library, which only a restart replaces"
  end
  if file or module or service then
    return ("no service has loaded %s as a module or as its main file; a lockstep simulation is neither")
      :format(file and name or module or service)
  end
  return ("there is no loaded module, service or file called %s"):format(name)
end

---Raises if one is not a loaded Lua file.
---@param ... string|false for each, what the user wrote, and the real path of the file of that name if there is one
---@return string[] paths as services wrote them
return function(...)
  local given, files, paths = { ... }, loaded_files(), {}
  for index = 1, #given, 2 do
    local name, file = given[index] --[[@as string]], given[index + 1]
    local found = files[file] and { file } or match_name(name, files)
    if not found[1] then error(explain_miss(name, file), 0) end
    table.sort(found)
    if found[2] then error(("%s may mean %s; give the file's path"):format(name, table.concat(found, " or ")), 0) end
    for _, path in ipairs(files[found[1]]) do
      if not paths[path] then paths[path], paths[#paths + 1] = true, path end
    end
  end
  return table.move(paths, 1, #paths, 1, {})
end
