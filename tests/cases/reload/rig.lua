-- What the reload cases share.
local skynet = require "skynet"
local check = require "check"

local rig = {}
local texts = {}

function rig.path(name)
  return ("%s/%s.lua"):format(skynet.getenv "scratch", name)
end

function rig.write(name, text)
  local file <close> = assert(io.open(rig.path(name), "w"))
  assert(file:write(text))
  texts[name] = text
end

-- Replaces texts in a file, given in pairs. Each must occur.
function rig.edit(name, ...)
  local text, changes = texts[name], { ... }
  for index = 1, #changes, 2 do
    local first, last = text:find(changes[index], 1, true)
    check.ok(first, changes[index])
    text = text:sub(1, first - 1) .. changes[index + 1] .. text:sub(last + 1)
  end
  rig.write(name, text)
end

function rig.try(ticks, ...)
  local arguments = {}
  for _, name in ipairs { ... } do table.move({ name, false }, 1, 2, #arguments + 1, arguments) end
  return skynet.call(skynet.uniqueservice "skyloom_reload", "lua", "reload", ticks, table.unpack(arguments))
end

function rig.reload(...)
  local ok, report = rig.try(3000 * check.slowdown, ...)
  if not ok then error(report, 2) end
  return report
end

function rig.has(text, part)
  if not text:find(part, 1, true) then error(("%q lacks %q"):format(text, part), 2) end
end

-- The reload must fail with `text`.
function rig.refuses(text, ...)
  local ok, report = rig.try(3000 * check.slowdown, ...)
  if ok then error("it was not refused: " .. report, 2) end
  rig.has(report, "nothing has changed")
  rig.has(report, text)
  return report
end

-- Starts a service, and gives a function that calls it, and its address.
function rig.start(name, ...)
  local address = skynet.newservice(name, ...)
  return function(...) return skynet.call(address, "lua", ...) end, address
end

-- The end of a plain service whose commands are in CMD.
rig.SERVE = [[

skynet.start(function()
  skynet.dispatch("lua", function(_, _, name, ...) skynet.retpack(CMD[name](...)) end)
end)
]]

return rig
