-- case: an LPeg pattern follows its file as a number does, and its captures share the service's state
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
local check = require "check"
local rig = require "rig"

local function notes(...)
  rig.edit("chat", ...)
  return (rig.reload("chat"):gsub("^[^\n]*%s*", ""))
end

check.case(function()
  rig.write("chat", [[
    local lpeg = require "lpeg"
    local P, V = lpeg.P, lpeg.V
    local chat, seen = {}, 0
    local SHORT, LONG = { gg = "good" }, { gg = "good game" }
    local word = lpeg.R "az" ^ 1
    local counted = word / function(text) seen = seen + 1 return text .. seen end * (P "!" / function() end) ^ -1
    local banned = P "spam"
    chat.rules = {
      order = "/" * lpeg.C(word) * lpeg.Cc(1),
      slang = word / SHORT,
      loud = word / string.upper,
      nest = P { "list", list = "(" * V "item" ^ 0 * ")", item = word + V "list" },
    }
    function chat.count(text) return counted:match(text) end
    function chat.ban(text) banned = banned + text end
    function chat.is_banned(text) return banned:match(text) ~= nil end
    function chat.teach(key, text) SHORT[key], LONG[key] = text, text .. "!" end
    return chat
  ]])
  local chat = require "chat"
  local rules = chat.rules
  local order = rules.order
  check.eq(chat.count "a", "a1")
  chat.teach("hi", "hello")

  check.eq(notes("text .. seen", "seen .. text"), "")
  check.eq({ chat.count "a", rawequal(order, rules.order) }, { "2a", true })
  check.eq(notes('R "az"', 'R("az", "AZ")'), "")
  check.eq({ chat.count "aB", rules.slang:match "hi", rules.order:match "/Go" }, { "3aB", "hello", "Go", 1 })
  check.eq(notes("Cc(1)", "Cc(2)", "/ SHORT", "/ LONG", "string.upper", "string.lower", '"("', '"["'), "")
  check.eq({ rules.order:match "/go" }, { "go", 2 })
  check.eq({ rules.slang:match "hi", rules.loud:match "aB", rules.nest:match "[a[b))" }, { "hello!", "ab", 7 })
  check.eq(notes("lpeg.C(word)", "lpeg.Ct(word)"), "")
  check.eq(rules.order:match "/go", {})
  collectgarbage()
  check.eq(chat.count "a", "4a")

  check.eq(notes('"spam"', '"scam"'), "")
  check.eq({ chat.is_banned "spam", chat.is_banned "scam" }, { false, true })
  chat.ban "gold"
  check.eq(notes("Cc(2)", "Cc(3)"), "")
  check.eq(notes('"scam"', '"sham"'), "kept as state: banned")
  check.eq({ chat.is_banned "gold", chat.is_banned "scam", chat.is_banned "sham" }, { true, true, false })
end)
