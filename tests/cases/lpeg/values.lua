-- case: the built-in lpeg gives the known values for each kind of pattern and capture
local lpeg = require "lpeg"
local check = require "check"

local P, S, R, B, V = lpeg.P, lpeg.S, lpeg.R, lpeg.B, lpeg.V
local C, Cb, Cc, Cg, Cp, Cs, Ct = lpeg.C, lpeg.Cb, lpeg.Cc, lpeg.Cg, lpeg.Cp, lpeg.Cs, lpeg.Ct

local function gives(pattern, subject, ...)
  check.eq(table.pack(lpeg.match(pattern, subject)), table.pack(...), debug.getinfo(2, "l").currentline)
end

local function add(a, b) return a + b end

check.case(function()
  check.eq({ type(P "a"), lpeg.type(P "a"), lpeg.version }, { "userdata", "pattern", "LPeg 1.1.0" })
  check.eq(lpeg.type "a", nil)
  check.eq(getmetatable(P "a").__add("x", "y"):match "y", 2)

  gives("orc", "orcs", 4)
  gives("orc", "ork", nil)
  gives(2, "abc", 3)
  gives(-3, "ab", 1)
  gives(false, "", nil)
  gives(S "+-" ^ -1 * R("09", "af") ^ 2 * -1, "-1f0", 5)
  gives(P "a" ^ -2, "aaa", 3)
  gives((P "a" + "ab") * "c", "abc", nil)
  gives((1 - P "--") ^ 0, "a-b--", 4)
  gives(#C "ab" * 1, "ab", 2)
  gives(2 * B "ab", "ab", 3)
  gives(2 * B { V "x" * V "x", x = S "ab" }, "ac", nil)
  gives(lpeg.utfR(0x4e00, 0x9fff) ^ 1, "天空!", 7)
  gives(lpeg.utfR(0, 0x10ffff), "\xc0\x80", nil)
  gives(lpeg.utfR(0, 0x10ffff), "\u{10ffff}", 5)
  gives(C(lpeg.locale().alpha ^ 1) * C(lpeg.locale().space ^ 1), "Go\t 1", "Go", "\t ")
  check.eq({ Cp():match("abc", 2), Cp():match("abc", -1), Cp():match("abc", 9) }, { 2, 3, 4 })

  local number = R "09" ^ 1 / tonumber
  gives(C(C "a" * Cp() * Cc(nil, false)), "a", "a", "a", 2, nil, false)
  gives(Ct(Cg(number, "hp") * ("," * number) ^ 0), "9,1,2", { 1, 2, hp = 9 })
  gives(Cs((P "<" / "&lt;" + C "x" / {} + 1) ^ 0), "a<x", "a&lt;x")
  gives(C(1) * C(1) / "%2%1 %0 100%%", "ab", "ba ab 100%")
  gives(C(1) * C(1) / 2 * (C(1) / 0), "abc", "b")
  gives(C(1) / { a = 7 }, "a", 7)
  gives(lpeg.Cf(number * ("+" * number) ^ 0, add), "1+2+39", 42)
  gives(Cc "sum" * number * ("+" * number % add) ^ 0, "1+2+39", "sum", 42)
  gives(Ct "" * (C(1) * "=" * number % rawset) ^ 0, "a=1b=2", { a = 1, b = 2 })
  check.eq(lpeg.Carg(2):match("", 1, "first", "second"), "second")

  local same = lpeg.Cmt(C(S "'\"") * Cb "quote", function(_, _, closing, opening) return closing == opening end)
  gives(Cg(S "'\"", "quote") * C((1 - same) ^ 0) * same, [['a"b']], 'a"b')
  gives(lpeg.Cmt(number * ":", function(s, at, size) return at + size, s:sub(at, at + size - 1) end) ^ 0, "2:ab1:c",
    "ab", "c")
  gives(#lpeg.Cmt(1, function() return true, "dropped" end) * C(1), "a", "a")
  gives({ "list", list = Ct("(" * (V "list" + C(R "az")) ^ 0 * ")") }, "(a(b)())", { "a", { "b" }, {} })
  gives({ P "a" ^ 0 + V "unreachable", unused = V(1) ^ 0 }, "aa", 3)

  local function refuses(problem, ...) check.ok(check.fails(...):find(problem, 1, true), problem) end
  refuses("loop body may accept empty string", function() return (P "a" ^ -1) ^ 0 end)
  refuses("empty loop in rule '1'", P, { V "x" ^ 0, x = P "" })
  refuses("rule 'x' may be left recursive", P, { "x", x = P "a" ^ 0 * -V "x" })
  refuses("rule 'y' undefined in given grammar", P, { "a" * V "y" })
  refuses("rule 'y' used outside a grammar", lpeg.match, V "y", "")
  refuses("must have a fixed length", B, P "a" + "bc")
  refuses("back reference 'x' not found", lpeg.match, Cg(Cg(1, "x")) * Cb "x", "a")
  refuses("no previous value for accumulator capture", lpeg.match, C(P "a" % add), "a")
  refuses("invalid position returned by match-time capture", lpeg.match, function() return 3 end, "a")
  refuses("values.lua:", function() return P "a" * nil end)
end)
