-- Reading files without holding a worker.
local skynet = require "skynet"
local helper_service = require "skyloom.private.helper_service"

local files = {}

---Blocks. Once links have been followed, what is outside `folder`, has a part that starts with a dot, or is not a plain
---file is "missing". A missing `folder` is "failed".
---@param folder string
---@param name string
---@param limit integer in bytes; a larger file is "failed"
---@param known_tags string if it holds the file's tag or is "*", the file is "same" and is not read
---@return "read"|"same"|"folder"|"missing"|"failed" outcome
---@return string tag in quotes, which changes when the file does; or why it failed
---@return string bytes
function files.read(folder, name, limit, known_tags)
  return skynet.call(helper_service "skyloom_files", "lua", folder, name, limit, known_tags)
end

return files
