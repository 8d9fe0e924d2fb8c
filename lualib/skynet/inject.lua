-- Runs source code inside a live service, with access to its private tables. The debug request RUN uses it.

---The tables that are upvalues of `roots`, or of functions reached from them, by the upvalue's name.
---@param roots any[]
---@return table<string, table>
local function reachable_tables(roots)
  local tables, seen = {}, {}
  -- The list grows as it is walked, so a name found nearer to the roots wins.
  for _, root in ipairs(roots) do
    for index = 1, type(root) == "function" and debug.getinfo(root, "u").nups or 0 do
      local name, value = debug.getupvalue(root, index)
      if type(value) == "table" then
        tables[name] = tables[name] or value
      elseif type(value) == "function" and not seen[value] then
        seen[value], roots[#roots + 1] = true, value
      end
    end
  end
  return tables
end

---The code can read the service's globals, but its own stay private. `_P.<protocol>` holds the tables that a protocol's
---handler can reach, and `_U` those that `...` can. Blocks if the code does.
---@param skynet skynet
---@param source string
---@param filename? string for error messages
---@param arguments? table its `...`, with an optional count `n`
---@param ... function
---@return boolean ok
---@return string[] output what it printed, then its error
return function(skynet, source, filename, arguments, ...)
  local output, handlers = {}, {}
  for name, protocol in pairs(skynet._proto) do
    if type(name) == "string" and protocol.dispatch then handlers[name] = reachable_tables { protocol.dispatch } end
  end
  local globals = setmetatable({ _P = handlers, _U = reachable_tables { ... } }, { __index = _G })
  function globals.print(...)
    local words = table.pack(...)
    for index = 1, words.n do words[index] = tostring(words[index]) end
    output[#output + 1] = table.concat(words, "\t")
  end

  local chunk, problem = load(source, filename and "@" .. filename or "=(load)", "bt", globals)
  local ok = chunk ~= nil
  if chunk then
    arguments = arguments or {}
    ok, problem = pcall(chunk, table.unpack(arguments, 1, arguments.n or #arguments))
  end
  if not ok then output[#output + 1] = tostring(problem) end
  return ok, output
end
