-- `math.random` for rehearsals. The new code gets the numbers that the old code got. Otherwise whatever a top level
-- draws, such as a map, would pass for an edit, and be changed wherever the service's happens to equal the old one.

---@return fun(): function new_random for each rehearsal
return function()
  ---Each file and range has a series of its own, so that one more draw in the new code seldom shifts the others.
  ---@type table<string, number[]>
  local drawn = {}
  return function()
    local counts = {}
    return function(...)
      local number, caller = math.random(...), debug.getinfo(2, "S")
      local series = table.concat({ caller and caller.source or "", ... }, " ")
      local numbers, count = drawn[series] or {}, (counts[series] or 0) + 1
      drawn[series], counts[series], numbers[count] = numbers, count, numbers[count] or number
      return numbers[count]
    end
  end
end
