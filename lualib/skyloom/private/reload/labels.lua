-- Names the functions that one function defines, by what it does with each. So an edit elsewhere changes no name:
--   function CMD.buy() end                        CMD.buy
--   skynet.dispatch("lua", function() end)        skynet.dispatch("lua",)
--   local sell = locked(function() end)           sell locked()
-- Numbers are left out of names, since they are what people tune.

local MOVE <const>, LOADK <const>, GETUPVAL <const>, SETUPVAL <const> = 0, 3, 9, 10
local GETTABUP <const>, GETTABLE <const>, GETI <const>, GETFIELD <const> = 11, 12, 13, 14
local SETTABUP <const>, SETTABLE <const>, SETI <const>, SETFIELD <const>, SELF <const> = 15, 16, 17, 18, 20
local CONCAT <const>, CALL <const>, TAILCALL <const>, SETLIST <const>, CLOSURE <const> = 53, 68, 69, 78, 79
local LOADI <const>, VARARG <const> = 1, 80
local METAMETHOD_CALLS <const> = { [46] = true, [47] = true, [48] = true }
local MAX_TEXT_BYTES <const> = 200

---@class skyloom.Nested
---@field label string
---@field scope table<integer, integer> the position in `locals` of what each of its upvalues captures, if a local

---@param prototype skyloom.Prototype
---@return skyloom.Nested[]
return function(prototype)
  local constants, locals, code = prototype.constants, prototype.locals, prototype.code
  ---By register: how its value was written, the integer that it holds, and the nested functions that went into it.
  local texts, integers, carried = {}, {}, {}
  local found, active, next_local = {}, {}, 1

  local function text(register)
    return active[register + 1] and locals[active[register + 1]].name or texts[register] or ""
  end
  local function put(register, new_text, functions)
    texts[register], integers[register], carried[register] = new_text, nil, functions
  end
  local function field(owner, key)
    return owner == "_ENV" and key or owner .. "." .. key
  end
  ---Adds a step to the labels of the functions in a register, and moves them on to `list`.
  local function pass(register, step, list)
    for _, nested in ipairs(carried[register] or {}) do
      nested.label = step .. " " .. nested.label
      list = list or {}
      list[#list + 1] = nested
    end
    carried[register] = nil
    return list
  end
  local function store(table_register, key, register)
    if not (register and carried[register]) then return end
    local list = pass(register, field(text(table_register), key), carried[table_register])
    if not active[table_register + 1] then carried[table_register] = list end
  end
  local function call(register, last)
    local arguments, list = {}, nil
    for argument = register + 1, last do arguments[#arguments + 1] = text(argument) end
    local written = ("%s(%s)"):format(text(register), table.concat(arguments, ",")):sub(-MAX_TEXT_BYTES)
    for argument = register, last do list = pass(argument, written .. argument - register, list) end
    put(register, text(register) .. "()", list)
  end
  local function define(register, position)
    local scope = {}
    for index, upvalue in ipairs(prototype.nested[position].upvalues) do
      -- A local function that calls itself captures a local whose scope is about to begin.
      scope[index] = upvalue.is_local and (active[upvalue.index + 1] or next_local) or nil
    end
    found[position] = { label = "", scope = scope }
    put(register, "", { found[position] })
  end

  local last_written = 0
  for pc = 0, #code // 4 - 1 do
    while active[1] and locals[active[#active]].after <= pc do active[#active] = nil end
    while locals[next_local] and locals[next_local].first <= pc do
      pass(#active, locals[next_local].name)
      if locals[next_local].after > pc then active[#active + 1] = next_local end
      next_local = next_local + 1
    end
    local word = string.unpack("=I4", code, 4 * pc + 1)
    local op, a, b, c, wide = word & 0x7f, word >> 7 & 0xff, word >> 16 & 0xff, word >> 24, word >> 15
    local c_register = wide & 1 == 0 and c or nil
    if op == CLOSURE then define(a, wide + 1)
    elseif op == MOVE then put(a, text(b), pass(b, active[a + 1] and text(a) or ""))
    elseif op == LOADK then put(a, constants[wide] and '"' .. constants[wide] .. '"')
    elseif op == LOADI then put(a); integers[a] = wide - 0xffff
    elseif op == GETUPVAL then put(a, prototype.upvalues[b + 1].name)
    elseif op == GETTABUP then put(a, field(prototype.upvalues[b + 1].name, constants[c]))
    elseif op == GETFIELD then put(a, field(text(b), constants[c]))
    -- Past 255 constants a name comes in a register, and must give the same label.
    elseif op == GETTABLE then put(a, field(text(b), (text(c):gsub('"', ""))))
    elseif op == GETI then put(a, field(text(b), c))
    elseif op == SELF then
      put(a, field(text(b), c_register and text(c):gsub('"', "") or constants[c]))
      put(a + 1)
    elseif op == SETUPVAL then pass(a, prototype.upvalues[b + 1].name)
    elseif op == SETTABUP then pass(c_register or -1, field(prototype.upvalues[a + 1].name, constants[b]))
    elseif op == SETFIELD then store(a, constants[b], c_register)
    elseif op == SETI then store(a, b, c_register)
    elseif op == SETTABLE then store(a, integers[b] or text(b):gsub('"', ""), c_register)
    elseif op == SETLIST then for item = a + 1, a + b do store(a, "", item) end
    elseif op == CALL or op == TAILCALL then call(a, b > 0 and a + b - 1 or last_written)
    elseif op == CONCAT then put(a, text(a) .. text(a + 1))
    elseif op <= CONCAT and not METAMETHOD_CALLS[op] or op == VARARG then put(a)
    end
    last_written = a
  end
  return found
end
