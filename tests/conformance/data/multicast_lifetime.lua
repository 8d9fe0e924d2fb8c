-- case: a subscription outlives the game's references to its object, and only subscribing and publishing block
local skynet = require "skynet"
local multicast = require "skynet.multicast"
local check = require "check"

check.case(function()
  local news, heard = multicast.new(), {}
  local function blocks(f, ...)
    local others_ran = false
    skynet.fork(function() others_ran = true end)
    f(...)
    return others_ran
  end

  check.later("the subscription", function()
    multicast.new { channel = news.channel, dispatch = function(_, _, text) heard[#heard + 1] = text end }:subscribe()
  end)()
  collectgarbage()
  collectgarbage()
  check.eq(blocks(news.publish, news, "still here"), true)
  check.eq(check.eventually(function() return heard[1] end), "still here")

  check.eq(blocks(multicast.new, { channel = news.channel }), false)
  check.eq({ blocks(news.subscribe, news), blocks(news.subscribe, news) }, { true, false })
  check.eq({ blocks(news.unsubscribe, news), blocks(news.delete, news) }, { false, false })
  check.eq(news.channel, nil)
  check.fails(news.delete, news)
  news:unsubscribe()
end)
