---@meta skyloom.private.frozen
-- The node's frozen tables. An id names some data, of which one version is current. Nothing here blocks.

local frozen = {}

---Makes a frozen copy of `root` the current version.
---@param id integer
---@param root table
---@param plain boolean allow only string and integer keys, and no functions or pointers; ignore metatables
---@return integer|false size in bytes; false if something cannot be shared, and nothing has changed
---@return table holder the table that it is in
---@return any key nil if it is the root itself
---@return string what
function frozen.publish(id, root, plain) end

---@param id integer
function frozen.withdraw(id) end

---The current version. The service holds it until `release_shared` finds it unused.
---@param id integer
---@return table? root
---@return integer serial
function frozen.find(id) end

---Points the service's references to tables of older versions at the same paths in these, or at nil; and
---those to Lua functions at their successors, except where one is running.
---@param roots table<integer, table>|table<function, function> by id, or by the old function
function frozen.renew(roots) end

---Gives the system the memory that this thread has freed.
function frozen.return_free_memory() end

return frozen
