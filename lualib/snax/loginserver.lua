-- A login server. The first copy of the service listens and admits; further copies shake hands and check tokens.
local skynet = require "skynet.manager"
local socket = require "skynet.socket"
local crypt = require "skynet.crypt"

local MAX_UNREAD_BYTES <const> = 8192
---How long a client may take over each of its three lines.
local LINE_TICKS <const> = 3000
local RELAUNCH_TICKS <const> = 50

---@class snax.LoginOptions the handlers may block, and refuse by raising
---@field host? string by default "0.0.0.0"
---@field port integer
---@field name? string by default "login"; the first copy is ".name"
---@field instance? integer how many further copies, by default 8
---@field multilogin? boolean whether one user may be in `login_handler` twice at once; if not, the second gets 406
---@field auth_handler fun(token: string): any, any gives the server and the user's id, or a 401
---@field login_handler fun(server: any, uid: any, secret: string): string|integer|nil gives the sub-id, or a 403
---@field command_handler? fun(...): ... answers the first copy's "lua" requests

---Agrees a secret with the client, and checks its token. Blocks, and raises if anything is wrong.
---@param id integer
---@param authenticate fun(token: string): any, any
---@return any server
---@return any uid
---@return string secret
local function shake_hands(id, authenticate)
  local function say(bytes) socket.write(id, crypt.base64encode(bytes) .. "\n") end
  local function hear() return crypt.base64decode(socket.readline(id) or error("the client left or stalled", 0)) end
  assert(socket.start(id))
  socket.limit(id, MAX_UNREAD_BYTES)
  socket.timeout(id, LINE_TICKS)

  local challenge, own_key = crypt.randomkey(), crypt.randomkey()
  say(challenge)
  local secret = crypt.dhsecret(hear(), own_key)
  say(crypt.dhexchange(own_key))
  if hear() ~= crypt.hmac64(challenge, secret) then error("the client's proof is wrong", 0) end
  local server, uid = authenticate(crypt.desdecode(secret, hear()))
  if uid == nil then error("auth_handler gave no user id", 0) end
  return server, uid, secret
end

---@param options snax.LoginOptions
---@param first integer the first copy, without which this one has no use
local function serve_handshakes(options, first)
  skynet.fork(function()
    pcall(skynet.call, first, "debug", "LINK")
    skynet.exit()
  end)
  skynet.dispatch("lua", function(_, _, id)
    local ok, server, uid, secret = pcall(shake_hands, id, options.auth_handler)
    socket.abandon(id)
    if ok then skynet.retpack(true, server, uid, secret) else skynet.retpack(false, tostring(server)) end
  end)
end

---@param guard { id: integer? }
local function hang_up(guard)
  if guard.id then socket.close_fd(guard.id) end
  guard.id = nil
end

---No service holds a connection that is being admitted, so without `__gc` it would outlive a killed server.
local HangUp <const> = { __close = hang_up, __gc = hang_up }

---Replaces a copy whenever it ends, or its share of the logins would be refused from then on. Blocks for ever.
---@param checkers integer[]
---@param index integer
local function keep_checker(checkers, index)
  while true do
    pcall(skynet.call, checkers[index], "debug", "LINK")
    skynet.sleep(RELAUNCH_TICKS)
    local ok, checker = pcall(skynet.newservice, SERVICE_NAME)
    if ok and checker then checkers[index] = checker end
  end
end

---Blocks until it is listening.
---@param options snax.LoginOptions
local function serve_logins(options)
  local checkers, turn, logging_in = {}, 0, {}
  for index = 1, options.instance or 8 do
    checkers[index] = skynet.newservice(SERVICE_NAME)
    skynet.fork(keep_checker, checkers, index)
  end

  ---Blocks.
  ---@param id integer
  ---@return string answer
  ---@return any problem
  local function admit(id)
    turn = turn % #checkers + 1
    local checked, ok, server, uid, secret = pcall(skynet.call, checkers[turn], "lua", id)
    if not checked or not ok then return "401 Unauthorized", ok or server end
    if logging_in[uid] then return "406 Not Acceptable", "that user is logging in already" end
    logging_in[uid] = not options.multilogin or nil
    local admitted, subid = pcall(options.login_handler, server, uid, secret)
    logging_in[uid] = nil
    if not admitted then return "403 Forbidden", subid end
    return "200 " .. crypt.base64encode(tostring(subid or ""))
  end

  skynet.dispatch("lua", function(_, _, ...)
    skynet.retpack(assert(options.command_handler, "the login server has no command_handler")(...))
  end)
  local listener, ip, port = socket.listen(options.host or "0.0.0.0", tonumber(options.port) --[[@as integer]])
  socket.start(listener, function(id, address)
    local _ <close> = setmetatable({ id = id }, HangUp)
    local answer, problem = admit(id)
    socket.write(id, answer .. "\n")
    -- The problem may quote the client's token, so it is escaped onto one line.
    if problem then skynet.error("login from", address, answer .. ":", (tostring(problem):gsub("%c", "?"))) end
  end)
  skynet.error(("the login server listens on %s:%d"):format(ip, port))
end

---Starts the service.
---@param options snax.LoginOptions
return function(options)
  if not (options.auth_handler and options.login_handler and tonumber(options.port)) or options.instance == 0 then
    error("a login server needs a port, an auth_handler, a login_handler and at least one instance", 2)
  end
  local name = "." .. (options.name or "login")
  skynet.start(function()
    local first = skynet.localname(name)
    if first then return serve_handshakes(options, first) end
    skynet.register(name)
    serve_logins(options)
  end)
end
