-- A service from a table of commands. See docs/lua-services.md.
local skynet = require "skynet"
local actor_stop = require "skyloom.private.stop.actor"
local commands = require "skyloom.private.commands"
local host = require "skyloom.private.host"
local options = require "skyloom.private.options"

local admit, reply = actor_stop.admit, commands.reply

local actor = {}

---@class skyloom.ActorOptions
---@field commands? table<string, function> each may block, and its results are the reply; read at each message
---@field start? fun(...) may block, while commands are served; the creator's `newservice` returns or raises with it
---@field stop? fun() may block; runs once, on SIGTERM, on `actor.stop` or when its supervisor stops it

---Makes this service an actor. It is called once, from the main chunk.
---@param definition skyloom.ActorOptions
---@param ... any for `start`; pass the chunk's `...` for the arguments of `newservice`
function actor.start(definition, ...)
  options.read("actor", definition, { commands = "table", start = "function", stop = "function" }, {})
  options.expect("actor", not host.actor, "this service is an actor already")
  host.actor = definition
  skynet.dispatch("lua", function(_, _, name, ...)
    local command = definition.commands and definition.commands[name]
    if type(command) ~= "function" then return commands.refuse(name) end
    local _ <close> = admit()
    reply(command(...))
  end)
  local arguments = table.pack(...)
  skynet.start(function()
    if definition.start then definition.start(table.unpack(arguments, 1, arguments.n)) end
    actor_stop.open()
  end)
end

---Blocks until the reply. Raises if the command does, or if the actor ends first.
---@param address skynet.Address
---@param name string
---@return any ...
function actor.call(address, name, ...)
  return skynet.call(address, "lua", name, ...)
end

---Sends a command without waiting. Its results are dropped, and the actor logs an error.
---@param address skynet.Address
---@param name string
---@return boolean sent false if there is no such service
function actor.send(address, name, ...)
  return skynet.send(address, "lua", name, ...) ~= nil
end

---The coroutine that waits for the reply ends with the caller's wait, be that by a timeout or by a kill.
local TimedCall = { __close = function(call) if call.waiter then host.kill_task(call.waiter) end end }

---As `call`, but it raises "timeout" after `ms`. Blocks. The command may still run, and its reply is then dropped.
---@param ms integer
---@param address skynet.Address
---@param name string
---@return any ...
function actor.call_within(ms, address, name, ...)
  local call <close> = setmetatable({}, TimedCall)
  local _ <close> = require("skyloom.timer").after(ms, skynet.wakeup, call)
  local session, callee = host.begin_call(address, "lua", name, ...)
  if not session then error("call to invalid address " .. skynet.address(address), 2) end
  local outcome
  call.waiter = skynet.fork(function()
    outcome = table.pack(pcall(host.finish_call, address, "lua", session, callee))
    call.waiter = nil
    skynet.wakeup(call)
  end)
  skynet.wait(call)
  if not outcome then
    error(("timeout: no reply in %d ms from %s, to %s"):format(ms, skynet.address(address), commands.show(name)), 2)
  end
  if not outcome[1] then error(outcome[2], 0) end
  return table.unpack(outcome, 2, outcome.n)
end

---Runs an actor's stop hook and ends it. Blocks until it has ended, unless it is this service: that one stops once the
---running command is done.
---@param address? skynet.Address by default this service
---@return boolean ok false if the hook raised or ran out of time
---@return string? problem
function actor.stop(address)
  local is_named = type(address) == "string" and address:find "^%."
  if is_named then address = skynet.localname(address --[[@as string]]) or address end
  if address == nil or address == skynet.self() then
    options.expect("actor", host.actor, "this service is not an actor")
    skynet.fork(actor_stop.stop)
    return true
  end
  local was_actor, problem = skynet.call(address, "debug", "STOP_ACTOR")
  if not was_actor then error(skynet.address(address) .. " is not an actor, or is still starting", 2) end
  pcall(skynet.call, address, "debug", "LINK")
  return not problem, problem
end

return actor
