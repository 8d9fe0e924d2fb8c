-- Answering with files.
local files = require "skyloom.private.web.files"
local options = require "skyloom.private.options"

local UTF8 <const> = "; charset=utf-8"
local TYPES <const> = {
  html = "text/html" .. UTF8, htm = "text/html" .. UTF8, css = "text/css" .. UTF8, csv = "text/csv" .. UTF8,
  js = "text/javascript" .. UTF8, mjs = "text/javascript" .. UTF8, txt = "text/plain" .. UTF8,
  md = "text/plain" .. UTF8, lua = "text/plain" .. UTF8, json = "application/json", map = "application/json",
  webmanifest = "application/manifest+json", xml = "application/xml", wasm = "application/wasm",
  pdf = "application/pdf", zip = "application/zip", png = "image/png", jpg = "image/jpeg", jpeg = "image/jpeg",
  gif = "image/gif", webp = "image/webp", avif = "image/avif", svg = "image/svg+xml", ico = "image/x-icon",
  woff = "font/woff", woff2 = "font/woff2", ttf = "font/ttf", otf = "font/otf", mp3 = "audio/mpeg", ogg = "audio/ogg",
  wav = "audio/wav", mp4 = "video/mp4", webm = "video/webm", glb = "model/gltf-binary", gltf = "model/gltf+json",
}
local NUMBERS <const> = { max_bytes = { 8 << 20, 0, 128 << 20 }, max_age_s = { 0, 0, 365 * 86400 } }
local MAX_NAME_BYTES <const> = 1024

---@class skyloom.FileOptions
---@field max_bytes? integer 8 MiB by default
---@field max_age_s? integer for which a browser need not ask again; 0 by default

---@class skyloom.Folder: skyloom.FileOptions
---@field path string

local static = {}

---Raises for a bad option.
---@param path string
---@param given? skyloom.FileOptions
---@return skyloom.Folder
function static.folder(path, given)
  options.expect("web", type(path) == "string" and path ~= "", "a folder is a path, not %q", tostring(path))
  local folder = options.read("web", given or {}, {}, NUMBERS)
  folder.path = path
  return folder
end

---Blocks. Raises if the file is too large or cannot be read.
---@param request skyloom.WebRequest
---@param folder skyloom.Folder
---@param name string any text
---@return integer? status nil if there is no such file
---@return string? body without a status, "folder" if it is one
---@return http.Header?
function static.answer(request, folder, name)
  if #name > MAX_NAME_BYTES or ("/" .. name):find "/[./]" or name:find "[%c\\]" then return nil end
  local known = (request.method == "GET" or request.method == "HEAD") and request.header["if-none-match"] or ""
  known = type(known) == "table" and table.concat(known, ",") or known
  local outcome, tag, bytes = files.read(folder.path, name, folder.max_bytes, known)
  if outcome == "failed" then error(("cannot serve %s/%s: %s"):format(folder.path, name, tag), 0) end
  if outcome == "missing" or outcome == "folder" then return nil, outcome end
  local caching = folder.max_age_s > 0 and "max-age=" .. folder.max_age_s or "no-cache"
  local header = { etag = tag, ["cache-control"] = caching }
  if outcome == "same" then return 304, nil, header end
  header["content-type"] = TYPES[name:lower():match "%.(%w+)$"] or "application/octet-stream"
  return 200, bytes, header
end

---As `answer`, but a folder gives its index.html. Blocks.
---@param request skyloom.WebRequest
---@param folder skyloom.Folder
---@param name string
---@return integer? status
---@return string? body
---@return http.Header?
function static.browse(request, folder, name)
  local path, query = request.url:match "^([^?]*)(.*)$"
  if request.path:sub(-1) == "/" then return static.answer(request, folder, name .. "index.html") end
  local status, body, header = static.answer(request, folder, name)
  if status or body ~= "folder" then return status, body, header end
  -- The page's relative links need the slash. A relative location cannot lead to another site.
  return 301, "", { location = ("./%s/%s"):format(path:match "^.*/(.*)$", query) }
end

return static
