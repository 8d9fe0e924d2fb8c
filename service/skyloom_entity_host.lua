-- Runs the entities of every Nth shard, and passes on the requests for those of them that other nodes own.
local skynet = require "skynet.manager"
local batch = require "skyloom.private.entity.batch"
local cache = require "skyloom.private.entity.host.cache"
local collector = require "skyloom.private.collector"
local definitions = require "skyloom.private.entity.definitions"
local fork = require "skyloom.private.entity.host.fork"
local handover = require "skyloom.private.entity.host.handover"
local host = require "skyloom.private.host"
local names = require "skyloom.private.entity.names"
local requests = require "skyloom.private.entity.host.requests"
local residents = require "skyloom.private.entity.host.residents"
local router = require "skyloom.private.entity.host.router"
local settings = require "skyloom.private.entity.settings"
local shards = require "skyloom.private.entity.host.shards"

local number = math.tointeger(...) --[[@as integer]]

---- Requests for entities ----

local post, WIDTH = router.post, batch.WIDTH

local USED_BY_AN_EVENT <const> = { self = { soft = {} }, books = {}, pushes = {} }

local messages = { post = post }

---@param key string
---@param method string
---@param arguments string
---@param options? skyloom.RequestOptions
function messages.call(key, method, arguments, options)
  router.call(requests.take_call(key, method, arguments, options))
end

---@param key string
---@param method string
---@param arguments string
---@param options skyloom.RequestOptions
function messages.forwarded(key, method, arguments, options)
  local request = requests.take_call(key, method, arguments, options)
  request.is_forwarded = true
  router.route(request)
end

---@param values any[] a batch of what `post` takes
function messages.posts(values)
  host.prefetch_all(values, WIDTH, USED_BY_AN_EVENT, shards.residents)
  local at = 1
  local function take_the_rest()
    if not values[at] then return end
    -- If a handler blocks, this goes on before the next message is taken.
    fork(take_the_rest)
    while values[at] do
      local first = at
      at = first + WIDTH
      post(values[first], values[first + 1], values[first + 2], values[first + 3] or nil)
    end
  end
  take_the_rest()
end

---- Orders from the coordinator ----

local orders = { describe = definitions.describe, open = handover.open, close = handover.close }

---@param store integer
---@param store_id string
function orders.begin(store, store_id)
  shards.store, cache.prefix = store, ("skyloom:%s:"):format(store_id)
  skynet.register(names.host(number))
  skynet.fork(handover.keep_waking)
end

---@param lease_until number
---@param trouble string?
function orders.lease(lease_until, trouble)
  shards.lease_until, router.trouble = lease_until, trouble
end

---@param routes table<integer, skyloom.ShardRoute>
function orders.routes(routes)
  router.routes = routes
  for routed in pairs(routes) do shards.losses[routed] = nil end
  router.retry_held()
end

---@return integer resident
---@return integer unanswered
function orders.count()
  return residents.count, requests.unanswered
end

function host.plan_reload(...) return require "skyloom.private.entity.host.reloading"(...) end

skynet.info_func(function() return { resident = residents.count, unanswered = requests.unanswered } end)

skynet.start(function()
  collector.keep_pauses_short()
  definitions.load(settings.modules)
  skynet.dispatch("lua", function(_, _, name, ...)
    local take = messages[name]
    if take then return take(...) end
    skynet.retpack(orders[name](...))
  end)
end)
