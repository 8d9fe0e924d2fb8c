-- The page's files.
local json = require "skyloom.json"
local skynet = require "skynet"
local web = require "skyloom.web"

---The page can load nothing from another site.
local POLICY <const> = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src data:"
---What the page's Lua may require, by folder. These are the files that the server runs.
local MODULES <const> = {
  ["examples/arena/"] = "game/arena game/field game/pilot game/rules game/ships game/shots web/page",
  ["lualib/skyloom/"] = "fixed replay rng rollback simulation state private/options",
  ["lualib/skyloom/private/determinism/"] = "encoding keys library readonly sandbox source xxh64",
  ["lualib/skyloom/private/lockstep_client/"] = "blocks bytes clock frames match playback prediction queue recycle"
    .. " reports seat start wire",
}

---@param path string
---@return string
local function read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then error(problem .. "; `make arena` installs the files, and runs in the right folder", 0) end
  return file:read "a"
end

local sources = {}
for folder, names in pairs(MODULES) do
  for name in names:gmatch "%S+" do sources[folder .. name .. ".lua"] = read(folder .. name .. ".lua") end
end
local bundle, wasmoon = json.encode(sources), skynet.getenv "wasmoon_folder" .. "/dist"
-- So that a missing package fails the start, and not the page.
read(wasmoon .. "/index.js")

local site = web.router { header = { ["content-security-policy"] = POLICY } }
site:static("/", "examples/arena/web")
site:get("/wasmoon.js", function(request) return web.file(request, wasmoon, "index.js") end)
site:get("/wasmoon.wasm", function(request) return web.file(request, wasmoon, "glue.wasm") end)
site:get("/sources.json", function() return 200, bundle, { ["content-type"] = "application/json" } end)

return site
