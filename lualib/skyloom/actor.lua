-- A service from a table of commands. See docs/lua-services.md.
local skynet = require "skynet"
local host = require "skyloom.private.host"
local options = require "skyloom.private.options"
local orderly = require "skyloom.private.orderly"
local timer = require "skyloom.timer"

local context, retpack = skynet.context, skynet.retpack

local actor = {}

---@class skyloom.ActorOptions
---@field commands? table<string, function> each may block, and its results are the reply
---@field start? fun(...) may block; the creator's `newservice` returns when it does
---@field stop? fun() may block; runs once, on SIGTERM or `actor.stop`

local is_actor = false

local function reply(...)
  local session = context()
  if session and session ~= 0 then retpack(...) end
end

---Makes this service an actor. It is called once, from the main chunk.
---@param definition skyloom.ActorOptions
---@param ... any for `start`
function actor.start(definition, ...)
  options.read("actor", definition, { commands = "table", start = "function", stop = "function" }, {})
  options.expect("actor", not is_actor, "this service is an actor already")
  is_actor = true
  skynet.dispatch("lua", function(_, _, name, ...)
    local command = definition.commands and definition.commands[name]
    if type(command) ~= "function" then
      -- The name may be a player's, and the error is logged.
      error(('unknown command "%s"'):format(tostring(name):sub(1, 100):gsub("[^ -~]", "?")), 0)
    end
    local _ <close> = orderly.admit()
    reply(command(...))
  end)
  local arguments = table.pack(...)
  skynet.start(function()
    if definition.start then definition.start(table.unpack(arguments, 1, arguments.n)) end
    orderly.open(definition)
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

---As `call`, but it raises after `ms`. Blocks. The command may still run, and its reply is then dropped.
---@param ms integer
---@param address skynet.Address
---@param name string
---@return any ...
function actor.call_within(ms, address, name, ...)
  local token, outcome = {}, nil
  local _ <close> = timer.after(ms, skynet.wakeup, token)
  local session, callee = host.begin_call(address, "lua", name, ...)
  if not session then error("call to invalid address " .. skynet.address(address), 2) end
  local waiter = skynet.fork(function()
    outcome = table.pack(pcall(host.finish_call, address, "lua", session, callee))
    skynet.wakeup(token)
  end)
  skynet.wait(token)
  if not outcome then
    host.kill_task(waiter)
    error(("call timed out: %s gave no reply to %s in %d ms"):format(skynet.address(address), name, ms), 2)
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
    options.expect("actor", is_actor, "this service is not an actor")
    skynet.fork(orderly.stop)
    return true
  end
  local ok, problem = pcall(skynet.call, address, "debug", "STOP_ACTOR")
  if not ok then
    local is_stranger = problem:find "unknown debug request STOP_ACTOR"
    error(is_stranger and skynet.address(address) .. " is not an actor, or is still starting" or problem, 2)
  end
  pcall(skynet.call, address, "debug", "LINK")
  return not problem, problem
end

return actor
