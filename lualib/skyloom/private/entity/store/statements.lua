-- Every query and transaction of the entity store, in the SQL that both engines take.

---One statement for any number of rows. The part of `sql` in braces takes `width` of the `values` for each row: an
---engine repeats that part, or the whole statement. `false` is NULL.
---@class skyloom.Step
---@field sql string
---@field width integer?
---@field values any[]?
---@field expected any[]? what the first step must give, flat, for the transaction to go on

---`differs` comes with the rows that were not as expected. After `failed` and `unreachable`, nothing is written.
---@alias skyloom.StoreOutcome "done"|"differs"|"failed"|"unreachable"|"unknown"

---A read sees the writes that this service has asked for before it, even those that are not yet answered.
---@class skyloom.StoreEngine
---@field label string
---@field run fun(steps: skyloom.Step[], writes: boolean): skyloom.StoreOutcome, any blocks; with each step's rows
---@field upsert fun(table: string, columns: string[]): string the first column is the key
---@field create fun(layout: string, index: { name: string, columns: string }?): string[]
---@field SHARED_LOCK string
---@field EXCLUSIVE_LOCK string
---@field INSERT_NEW string
---@field FIND_META string
---@field SETUP string[]

---@param engine skyloom.StoreEngine
---@return table<string, function> # they block; a query gives its rows, or nil and the cause
return function(engine)
  local store = {}

  local WRITES <const> = {
    entities = {
      width = 8,
      sql = engine.upsert("skyloom_entities",
        { "entity", "shard", "epoch", "version", "shape", "state", "books", "wake_at" }),
    },
    soft = { width = 4, sql = engine.upsert("skyloom_soft", { "entity", "stamp", "shape", "soft" }) },
    operations = { width = 8, sql = "INSERT INTO skyloom_operations VALUES {(?, ?, ?, ?, ?, ?, ?, ?)}" },
    letters = { width = 5, sql = "INSERT INTO skyloom_outbox VALUES {(?, ?, ?, ?, ?)}" },
    delivered = { width = 2, sql = "DELETE FROM skyloom_outbox WHERE {(shard = ? AND serial = ?)}" },
  }
  local WRITE_ORDER <const> = { "entities", "soft", "operations", "letters", "delivered" }

  ---@param sql string
  ---@param width integer
  ---@param values any[]
  ---@return any[][]? rows
  ---@return string? problem
  local function select_rows(sql, width, values)
    local outcome, results = engine.run({ { sql = sql, width = width, values = values } }, false)
    if outcome == "done" then return results[1] end
    return nil, results
  end

  ---The step that lets a transaction go on only under these epochs, and keeps them from changing until it ends.
  ---@param epochs table<integer, integer>
  ---@param lock string
  ---@return skyloom.Step
  local function fence(epochs, lock)
    local numbers, expected = {}, {}
    for number in pairs(epochs) do numbers[#numbers + 1] = number end
    table.sort(numbers)
    for index, number in ipairs(numbers) do expected[2 * index - 1], expected[2 * index] = number, epochs[number] end
    local sql = "SELECT shard, epoch FROM skyloom_shards WHERE shard IN ({?}) ORDER BY shard " .. lock
    return { sql = sql, width = 1, values = numbers, expected = expected }
  end

  ---- Transactions ----

  ---@param batch skyloom.Batch
  ---@return skyloom.StoreOutcome|"stale"
  ---@return any # the set of stale shards, or the cause
  function store.commit(batch)
    local steps = { fence(batch.epochs, engine.SHARED_LOCK) }
    for _, name in ipairs(WRITE_ORDER) do
      local write = WRITES[name]
      if batch[name][1] then steps[#steps + 1] = { sql = write.sql, width = write.width, values = batch[name] } end
    end
    local outcome, detail = engine.run(steps, true)
    if outcome ~= "differs" then return outcome, outcome ~= "done" and detail or nil end
    for _, row in ipairs(detail) do
      if batch.epochs[row[1]] == row[2] then batch.epochs[row[1]] = nil end
    end
    return "stale", batch.epochs
  end

  ---Raises each of these epochs by one, if none has changed.
  ---@param epochs table<integer, integer>
  ---@return boolean done
  ---@return string? problem none if another node has claimed one meanwhile
  function store.claim(epochs)
    local check = fence(epochs, engine.EXCLUSIVE_LOCK)
    local sql = "UPDATE skyloom_shards SET epoch = epoch + 1 WHERE shard IN ({?})"
    local outcome, detail = engine.run({ check, { sql = sql, width = 1, values = check.values } }, true)
    if outcome == "done" or outcome == "differs" then return outcome == "done" end
    return false, detail
  end

  ---- Queries ----

  ---@param numbers integer[]
  function store.epochs(numbers)
    return select_rows("SELECT shard, epoch FROM skyloom_shards WHERE shard IN ({?})", 1, numbers)
  end

  ---@param keys string[]
  ---@return { entities: table<string, any[]>, soft: table<string, any[]> }?
  ---@return string? problem
  function store.entities(keys)
    local function rows(source)
      return { sql = "SELECT entity, " .. source .. " WHERE entity IN ({?})", width = 1, values = keys }
    end
    local outcome, results = engine.run({
      rows "version, shape, state, books FROM skyloom_entities", rows "stamp, shape, soft FROM skyloom_soft",
    }, false)
    if outcome ~= "done" then return nil, results end
    local found = { entities = {}, soft = {} }
    for _, row in ipairs(results[1]) do found.entities[row[1]] = row end
    for _, row in ipairs(results[2]) do found.soft[row[1]] = row end
    return found
  end

  ---@param digest string
  function store.shape(digest)
    return select_rows("SELECT fields FROM skyloom_shapes WHERE {digest = ?}", 1, { digest })
  end

  ---@param pairs_wanted string[] a key and an op for each
  function store.outcomes(pairs_wanted)
    return select_rows("SELECT entity, op, command, results FROM skyloom_operations WHERE {(entity = ? AND op = ?)}",
      2, pairs_wanted)
  end

  ---@param key string
  ---@param after integer
  function store.recent_outcomes(key, after)
    return select_rows("SELECT number, op, command, results FROM skyloom_operations WHERE {entity = ? AND number > ?}",
      2, { key, after })
  end

  ---@param key string
  ---@param after integer
  ---@param limit integer
  function store.operations(key, after, limit)
    return select_rows([[SELECT number, op, time_ms, command, arguments, results FROM skyloom_operations
      WHERE {entity = ? AND number > ? ORDER BY number LIMIT ?}]], 3, { key, after, limit })
  end

  ---@param numbers integer[]
  function store.shards_with_letters(numbers)
    return select_rows("SELECT DISTINCT shard FROM skyloom_outbox WHERE shard IN ({?})", 1, numbers)
  end

  ---@param number integer
  ---@param after integer
  ---@param limit integer
  function store.letters(number, after, limit)
    return select_rows([[SELECT serial, entity, command, arguments FROM skyloom_outbox
      WHERE {shard = ? AND serial > ? ORDER BY serial LIMIT ?}]], 3, { number, after, limit })
  end

  ---The entities to wake by `horizon`, in the order of their times and then their keys.
  ---@param numbers integer[]
  ---@param horizon integer
  ---@param after { [1]: string, [3]: integer } the last row of the page before
  ---@param limit integer
  function store.due(numbers, horizon, after, limit)
    local sql = [[SELECT entity, shard, wake_at FROM skyloom_entities WHERE shard IN (%s) AND
      {wake_at BETWEEN ? AND ? AND (wake_at > ? OR entity > ?) ORDER BY wake_at, entity LIMIT ?}]]
    return select_rows(sql:format(table.concat(numbers, ", ")), 5, { after[3], horizon, after[3], after[1], limit })
  end

  return store
end
