-- Named data that every service reads through views, which follow its updates.
local client = require "skyloom.private.shared.client"
local view = require "skyloom.private.shared.view"

local sharedata = {}

---A read-only view. Blocks the first time for each name, and raises for an unknown one.
---It has indexing, `#`, `pairs` and `ipairs`, and can be sent in a message. A view whose path has gone raises until an
---update brings that back.
---@type fun(name: string): table
sharedata.query = client.views("sharedata", view.new, view.rebind)

---Raises if the name is in use. Blocks.
---The data of a source is the table that it returns, or else the globals that it sets.
---@param name string
---@param value table|string|nil a table, Lua source, or "@" and a file's path
---@param ... any the source's arguments
function sharedata.new(name, value, ...)
  client.load("sharedata", name, "new", "sharedata", value, ...)
end

---As `new`, but it replaces what has that name. Blocks.
---@param name string
---@param value table|string|nil
---@param ... any
function sharedata.update(name, value, ...)
  client.load("sharedata", name, nil, "sharedata", value, ...)
end

---Frees the name. Views keep showing the last version. Blocks.
---@param name string
function sharedata.delete(name)
  if not client.ask("delete", "sharedata", name) then error(("there is no sharedata called %s"):format(name), 2) end
end

---Lets go now of the old versions, which would otherwise go shortly.
function sharedata.flush()
  client.release()
end

---@param source table
---@param open table<table, table> the copies under way, so that a cycle stays one
---@return table
local function copy(source, open)
  local result = {}
  open[source] = result
  for key, value in next, source do
    if type(value) == "table" then value = open[value] or copy(value, open) end
    result[key] = value
  end
  open[source] = nil
  return result
end

---Plain, writable tables. Blocks as `query` does.
---@param name string
---@param ... string|integer keys, from the root down
---@return any
function sharedata.deepcopy(name, ...)
  local value = view.source(sharedata.query(name))
  for _, key in ipairs { ... } do
    if type(value) ~= "table" then return nil end
    value = value[key]
  end
  return type(value) == "table" and copy(value, {}) or value
end

return sharedata
