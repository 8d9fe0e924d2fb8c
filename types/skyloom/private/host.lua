---@meta skyloom.private.host
-- The native half of `skynet`. Games use it only through the names that `skynet` gives it.

---@class skyloom.Host
---@field describe function? set by `skynet.info_func`
---@field actor skyloom.ActorOptions? set by `actor.start`
---@field stop_actor fun()? set once an actor has started; it blocks, and ends the service
---@field stop_children fun()? set by `skyloom.supervisor`; it blocks
---@field plan_reload skyloom.ReloadHook? for a library that has rules of its own for a reload
---@field after_reload fun()? may block
---@field start_time integer?
---@field is_time_virtual boolean? set under `skyloom test`
local host = {}

---- Offered by `skynet` ----

---Ends the service, and never returns. Its calls fail, and its coroutines are closed.
function host.exit() end

---@return integer address
function host.self() end

---Sends without waiting.
---@param address skynet.Address
---@param protocol skynet.ProtocolKey
---@return 0? sent nothing if there is no such service
function host.send(address, protocol, ...) end

---@param address skynet.Address
---@param protocol skynet.ProtocolKey
---@param message string|lightuserdata a pointer is consumed
---@param size? integer
---@return 0? sent
function host.rawsend(address, protocol, message, size) end

---Blocks until the reply. Raises "call to invalid address", or "call failed" with who was called and why.
---@param address skynet.Address
---@param protocol skynet.ProtocolKey
---@return any ...
function host.call(address, protocol, ...) end

---Blocks. As `call`, without packing or unpacking.
---@param address skynet.Address
---@param protocol skynet.ProtocolKey
---@param message string|lightuserdata a pointer is consumed
---@param size? integer
---@return lightuserdata reply valid until the caller next blocks
---@return integer size
function host.rawcall(address, protocol, message, size) end

---Replies to this coroutine's request. Raises "No session" if there is none.
---@param message? string|lightuserdata
---@param size? integer
---@return boolean delivered
function host.ret(message, size) end

---`ret(pack(...))`.
---@return boolean delivered
function host.retpack(...) end

---Takes over the reply. `respond(true, ...)` replies, `respond(false, reason)` fails the call, and `respond "TEST"`
---tells whether a reply is still owed.
---The caller waits until the reply or the service's end, even if `respond` is collected.
---@param pack? function
---@return fun(ok: boolean|"TEST", ...): boolean respond
function host.response(pack) end

---Declares that this coroutine's request needs no reply.
function host.ignoreret() end

---@return integer session nil once the request is answered
---@return integer source
function host.context() end

---Treats a service as dead: the calls that wait on it fail, and the replies owed to it are dropped.
---For a global name that nobody has yet, the calls that wait for it fail.
---@param address integer|string
function host.term(address) end

---Gives a message to the scheduler, from a `core.callback` function.
---@param kind integer
---@param message lightuserdata|string
---@param size integer
---@param session integer
---@param source integer
function host.dispatch_message(kind, message, size, session, source) end

---Runs `f(...)` in a new coroutine, once this one blocks or ends.
---@param f function may block
---@return thread
function host.fork(f, ...) end

---Runs `f` once in a new coroutine.
---@param ticks integer hundredths of a second
---@param f fun() may block
---@return thread
function host.timeout(ticks, f) end

---@return integer # milliseconds, on the clock of `skynet.now`
function host.now_ms() end

---Runs `f(...)` once in a new coroutine, and in a message of its own.
---@param millisecond integer of `now_ms`
---@param f function may block
---@return thread
function host.timeout_at(millisecond, f, ...) end

---Has the running coroutine stopped, as an endless loop is, unless the limit is lifted in time. The monitor takes up to
---200 ms more. The coroutine must not block meanwhile.
---@param milliseconds integer? nil lifts it
function host.set_time_limit(milliseconds) end

---Blocks.
---@param ticks integer hundredths of a second
---@param token? any for `wakeup`; by default the running coroutine
---@return "BREAK"? woken
function host.sleep(ticks, token) end

---Blocks until a `wakeup`.
---@param token? any by default the running coroutine
function host.wait(token) end

---Ends a `wait` or a `sleep`, once this coroutine blocks or ends. It is not remembered if nobody waits.
---@param token any
---@return true? somebody_waits
function host.wakeup(token) end

---Has a protocol's requests always traced, never, or (nil) as their senders choose.
---@param protocol skynet.ProtocolKey
---@param on boolean?
function host.force_tracing(protocol, on) end

---- For `lualib/` and `service/` ----

---@return table<skynet.ProtocolKey, skynet.Protocol> protocols
---@return { request: function, response: function } fallbacks for messages that nobody expects
function host.tables() end

---Gives the service's messages to the scheduler.
function host.activate() end

---Sets or gives the coroutine that the service's creator waits for. If it is destroyed, the start has failed.
---@param thread? thread
---@return thread?
function host.starter(thread) end

---Reports the start to the launcher, and collects the garbage of loading.
function host.started() end

---Reports a failed start, and ends the service.
---@param reason string
function host.fail_start(reason) end

---Stops the node, with a failure as its exit status.
---@param reason string
function host.fail_node(reason) end

---`skynet.packstring` for what outlives the process: it raises for a light userdata too.
---@param limit integer
---@return string? bytes nil if there would be more than `limit`
function host.pack_stored(limit, ...) end

---@param bytes integer
function host.set_memory_limit(bytes) end

---@param address integer
---@return boolean
function host.is_alive(address) end

---@param address skynet.Address
---@return integer # how many messages wait for that service
function host.backlog(address) end

---@param name string
---@param claimant? integer gets the name, unless a living service has it
---@return integer? owner
function host.global_name(name, claimant) end

---Logs one line, whatever the texts hold.
---@param level string
---@param message string
---@param ... string|boolean for each field its name, its value, and whether that is JSON
function host.log_record(level, message, ...) end

---Sends a call. Its reply is dropped unless a coroutine is in `finish_call` before the next message.
---@param address skynet.Address
---@param protocol skynet.ProtocolKey
---@return integer? session nothing if there is no such service
---@return integer callee
function host.begin_call(address, protocol, ...) end

---Blocks until the reply to `begin_call`.
---@param address skynet.Address
---@param protocol skynet.ProtocolKey
---@param session integer
---@param callee integer
---@return any ...
function host.finish_call(address, protocol, session, callee) end

---@param thread thread
---@return thread? killed
function host.kill_task(thread) end

---@return table<thread, integer|false> # each waiting coroutine's session, or false for a fork that has not started
function host.tasks() end

---@param thread thread
---@return "call"|"sleep"|"wait"|"timer"|"fork"|nil reason
---@return integer? callee 0 for a global name that nobody had
---@return any body what a timer or a fork will run
function host.waiting_for(thread) end

---@return thread? task the scheduler's coroutine that is running
---@return boolean? may_block
function host.running_task() end

---`coroutine.resume`, which blocks for as long as the coroutine does.
---@param thread thread
---@return boolean ok
---@return any ...
function host.relay(thread, ...) end

---Gives the running task's trace tag, after setting it to a string, to a new one (true) or to none (false).
---@param tag? string|boolean
---@return string?
function host.trace_tag(tag) end

---Lets go of the shared code and tables that this service no longer refers to.
function host.release_shared() end

---@param name string
---@param is_gauge boolean whether what is added is taken back when the result is collected
---@return fun(amount: integer)? add nil unless the node's metrics have such a figure
function host.figure(name, is_gauge) end

---@return skyloom.Reloading
function host.reloading() end

---Has the processor fetch a table's fields side by side. It pays for a record that has not been used for a while.
---@param record table?
function host.prefetch(record) end

---The same for every `stride`th item of a list.
---@param list any[]
---@param stride integer
---@param plan table the fields that hold further tables to fetch, as a tree: `{ self = { soft = {} } }`
---@param index? table in which the records are, if the items are their keys
function host.prefetch_all(list, stride, plan, index) end

---@return integer bytes of this service's Lua heap
function host.heap_bytes() end

---@return table<integer, integer> bytes of each Lua heap, by address
---@return integer blocks in all of them
function host.heaps() end

---@return integer bytes of the process that are in RAM
function host.resident_bytes() end

return host
