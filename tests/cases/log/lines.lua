-- case: a game's own log service gets each entry as one line that no text can forge, as text or as JSON
-- config: logservice, logger, log_level = "snlua", "lines logger", "INFO"
-- variant: log_json_lines = false
-- variant: log_json_lines = true
local skynet = require "skynet"
local json = require "skyloom.json"
local check = require "check"

if ... == "logger" then
  local lines = {}
  skynet.register_protocol {
    name = "text", id = skynet.PTYPE_TEXT, unpack = skynet.tostring,
    dispatch = function(_, source, line) lines[source] = line end,
  }
  return check.serve { take = function(source)
    local line = lines[source]
    lines[source] = nil
    return line
  end }
end

local log = require "skyloom.log"
local is_json = skynet.getenv "log_json_lines" == "true"

local function take() return skynet.call(".logger", "lua", "take", skynet.self()) end

local function wrote(text, record)
  local line = take()
  if not is_json then return check.eq(line, text) end
  check.ok(utf8.len(line) and not line:find "%c" and not line:find "\xC2[\x80-\x9F]" and not line:find "\xE2\x80", line)
  local got = assert(json.decode(line))
  check.ok(got.time:find "^%d%d%d%d%-%d%d%-%d%dT%d%d:%d%d:%d%d%.%d%d%dZ$", got.time)
  record.time, record.service = got.time, skynet.address(skynet.self())
  check.eq(got, record)
end

check.case(function()
  check.eventually(function() return pcall(take) end, "the log service's start")
  local fields = { name = "安", id = 9007199254740993, hp = 0.5, vip = false, bag = { "a b" } }
  log.info("has joined", fields)
  wrote('INFO has joined bag=["a b"] hp=0.5 id=9007199254740993 name="安" vip=false',
    { level = "info", message = "has joined", fields = fields })

  local evil = 'a\n\r\0\27[2J\127\u{85}\u{2028}\u{2029}\u{202e}\\" x=1'
  local shown = [["a\n\r\u0000\u001b[2J\u007f\u0085\u2028\u2029\u202e\\\" x=1"]]
  fields = { [evil] = evil, list = { "\u{2028}\u{9b}\n" }, level = "debug" }
  log.warn(evil, fields)
  wrote(("WARN %s %s=%s"):format(shown, shown, shown) .. [=[ level="debug" list=["\u2028\u009b\n"]]=],
    { level = "warn", message = evil, fields = fields })
  log.error("hi admin=true", { ["a b"] = "\xff\xe2\x80", [""] = 1 })
  wrote('ERROR "hi admin=true" ""=1 "a b"="\u{fffd}\u{fffd}"',
    { level = "error", message = "hi admin=true", fields = { ["a b"] = "\u{fffd}\u{fffd}", [""] = 1 } })
  skynet.error(evil)
  wrote(evil, { message = evil })

  local mute = setmetatable({}, { __tostring = error })
  log.info(nil, { inf = math.huge, mute = mute, odd = { print } })
  fields = {
    inf = "inf", mute = "(a table that cannot be printed)", odd = "cannot encode value[1] as JSON: it is a function",
  }
  wrote(('INFO nil inf="inf" mute="%s" odd="%s"'):format(fields.mute, fields.odd),
    { level = "info", message = "nil", fields = fields })
  log.info("bare", 7)
  wrote("INFO bare value=7", { level = "info", message = "bare", fields = { value = 7 } })

  local cut = ("x"):rep(16384) .. "... (16385 bytes)"
  log.info(("x"):rep(16385))
  wrote("INFO " .. cut, { level = "info", message = cut })
  fields = {}
  for index = 101, 200 do fields[index] = index end
  log.info("many", fields)
  check.ok(take():find '164"?[=:]164[ ,]"?fields_left_out"?[=:]36}*$')

  local touchy = setmetatable({}, { __pairs = function() error "a disabled level read its fields" end })
  log.debug("hidden", touchy)
  check.eq({ take(), log.enabled "debug", log.enabled "info" }, { nil, false, true })
  log.set_level "debug"
  log.debug "shown"
  wrote("DEBUG shown", { level = "debug", message = "shown" })
  log.set_level "error"
  log.warn("hidden", touchy)
  log.info("hidden", touchy)
  check.eq(take(), nil)
  check.ok(check.fails(log.set_level, "loud"):find "debug, info, warn or error, not loud")
end)
