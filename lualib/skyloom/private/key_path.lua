-- Where a value is in a tree of tables, as an error message would say it.
local key_path = {}

---@param prefix string the path of a table, or ""
---@param key any
---@return string # such as `bag[3].name`
function key_path.join(prefix, key)
  if type(key) == "string" and key:match "^[%a_][%w_]*$" then return prefix == "" and key or prefix .. "." .. key end
  return (type(key) == "string" and "%s[%q]" or "%s[%s]"):format(prefix, key)
end

---The shortest path from `root` to `key` in `holder`, or to `holder` itself.
---@param root table
---@param holder table
---@param key any
---@return string
function key_path.find(root, holder, key)
  local queue, paths = { root }, { [root] = "" }
  for _, parent in ipairs(queue) do
    if rawequal(parent, holder) then break end
    for name, child in next, parent do
      if type(child) == "table" and not paths[child] then
        queue[#queue + 1], paths[child] = child, key_path.join(paths[parent], name)
      end
    end
  end
  local found = paths[holder] or "?"
  return key == nil and found or key_path.join(found, key)
end

return key_path
