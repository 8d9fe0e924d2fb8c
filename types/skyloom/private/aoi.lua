---@meta skyloom.private.aoi
-- The native half of `skyloom.aoi`. It knows members by labels: one from 0 is an id, and -n stands for `ids[n]`.

local native = {}

---@param radius number
---@return userdata grid
function native.grid(radius) end

---Adds a member (no `from`), removes it (no `to`) or moves it.
---@param grid userdata
---@param ids table<integer, skyloom.AoiId>
---@param label integer
---@param from_x number?
---@param from_y number?
---@param to_x number?
---@param to_y number?
---@return skyloom.AoiId[] entered
---@return skyloom.AoiId[] moved
---@return skyloom.AoiId[] left
function native.step(grid, ids, label, from_x, from_y, to_x, to_y) end

---@param grid userdata
---@param ids table<integer, skyloom.AoiId>
---@param x number
---@param y number
---@param radius number
---@param except? integer a label
---@return skyloom.AoiId[]
function native.near(grid, ids, x, y, radius, except) end

return native
