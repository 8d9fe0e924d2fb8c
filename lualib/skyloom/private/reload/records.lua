-- Lists of records, such as `{ { id = "axe", price = 7 }, ... }`. Were they matched by position, an entry put in at the
-- front would turn each record that the service holds into its neighbour.

local NAMING_FIELDS <const> = { "id", "key", "name" }

---@param list table
---@param field string
---@return table<string|number, table>? # nil unless each item is a record with its own value of that field
local function index_by(list, field)
  local index = {}
  for position = 1, rawlen(list) do
    local record = rawget(list, position)
    local name = type(record) == "table" and rawget(record, field)
    if type(name) ~= "string" and math.type(name) ~= "integer" or index[name] then return nil end
    index[name] = record
  end
  return index
end

---Gives for each record of `old` its namesake in `other`. One that has none was renamed, if the record in its position
---has none either; and otherwise is gone, and gets false.
---@param old table
---@param other table
---@return (table|false)[]? # by position; nil unless both are lists of named records
return function(old, other)
  if type(rawget(old, 1)) ~= "table" then return nil end
  for _, field in ipairs(NAMING_FIELDS) do
    local olds = index_by(old, field)
    local others = olds and index_by(other, field)
    if olds and others then
      local matches = {}
      for position = 1, rawlen(old) do
        local in_place = rawget(other, position)
        matches[position] = others[rawget(rawget(old, position), field)]
          or position <= rawlen(other) and not olds[rawget(in_place, field)] and in_place
      end
      return matches
    end
  end
end
