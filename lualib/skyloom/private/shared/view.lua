-- Read-only proxies of frozen tables, which stay the same objects from one version to the next.
-- A view's own fields begin with a zero byte, to keep them apart from the data's keys.
local key_path = require "skyloom.private.key_path"

local next, type = next, type

local view = {}

local View = {}
local WEAK <const> = { __mode = "v" }

---@param self table
---@return string
local function path_of(self)
  local parent, key = rawget(self, "\0parent"), rawget(self, "\0key")
  return parent and key_path.join(path_of(parent), key) or tostring(key)
end

---Stands in for the table of a view whose path has gone.
local Gone = {}

function Gone:__index()
  error(("sharedata %s is gone from the current version"):format(path_of(rawget(self, "\0view"))), 3)
end
Gone.__len = Gone.__index

---@param source table
---@param key any in the parent, or the name of the data
---@param parent? table
---@return table
function view.new(source, key, parent)
  return setmetatable({ ["\0source"] = source, ["\0children"] = false, ["\0parent"] = parent, ["\0key"] = key }, View)
end

---@param self table
---@param key any
---@param source table
---@return table
local function new_child(self, key, source)
  local children, child = self["\0children"] or {}, view.new(source, key, self)
  self["\0children"], children[key] = children, child
  return child
end

function View:__index(key)
  local children = self["\0children"]
  local value = children and children[key]
  if value then return value end
  value = self["\0source"][key]
  if type(value) ~= "table" then return value end
  return new_child(self, key, value)
end

function View:__newindex(key)
  error(("attempt to modify sharedata, at %s"):format(key_path.join(path_of(self), key)), 2)
end

function View:__len()
  return #self["\0source"]
end

---A loop goes through the keys of the version in which it began, and passes over those that have gone since.
function View:__pairs()
  local source = self["\0source"]
  if getmetatable(source) == Gone then Gone.__index(source) end
  return function(_, key)
    local value
    repeat
      key, value = next(source, key)
      if key == nil then return nil end
      if type(value) == "table" or source ~= self["\0source"] then value = self[key] end
    until value ~= nil
    return key, value
  end, self, nil
end

---Shows another version through a view and those below it. One whose path has gone comes back with that path.
---@param self table
---@param source table? nil if the path has gone
function view.rebind(self, source)
  self["\0source"] = source or setmetatable({ ["\0view"] = self }, Gone)
  local before, gone_before = self["\0children"], rawget(self, "\0gone")
  if not before then return end
  local children, gone = {}, nil
  for _, known in ipairs { before, gone_before } do
    for key, child in next, known do
      local value = source and source[key]
      if type(value) == "table" then
        children[key] = child
        view.rebind(child, value)
      else
        gone = gone or setmetatable({}, WEAK)
        gone[key] = child
        view.rebind(child, nil)
      end
    end
  end
  self["\0children"] = children
  rawset(self, "\0gone", gone)
end

---@param self table a root
---@return table # the frozen table that it shows
function view.source(self)
  return self["\0source"]
end

return view
