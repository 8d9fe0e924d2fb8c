---@meta skynet.stm
-- Bytes that one service replaces and others read, without messages. Nothing here blocks.
-- A value is freed once it is replaced and nobody is reading it. Values do not count towards `skynet.memlimit`.

---Calling it publishes a new value. A pointer is consumed.
---@class skynet.StmWriter
---@overload fun(value: string|lightuserdata, size?: integer)

---Calling it gives false if it has had the latest value or the writer is gone, and otherwise true and the results of
---`decode`. That cannot block, and its pointer is valid until it returns.
---@class skynet.StmReader
---@overload fun(decode: (fun(value: lightuserdata, size: integer, extra: any): ...), extra?: any): boolean, ...

local stm = {}

---@param value string|lightuserdata a pointer is consumed
---@param size? integer
---@return skynet.StmWriter
function stm.new(value, size) end

---@param writer skynet.StmWriter
---@return lightuserdata copy which can be sent in a message, and makes one reader
function stm.copy(writer) end

---Raises if `copy` has been used, or is not from `stm.copy`.
---@param copy lightuserdata
---@return skynet.StmReader
function stm.newcopy(copy) end

return stm
