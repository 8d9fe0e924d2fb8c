local skynet = require "skynet"
local actor = require "skyloom.actor"
local test = require "skyloom.test"

test("the first to 20 wins", function()
  local room = assert(skynet.newservice "room")
  local score = 0
  repeat
    local said = actor.call(room, "hear", "ann", "roll")
    local roll = tonumber(said:match "rolls ([1-6])")
    score = score + roll
    local outcome = score < 20 and ("has %d."):format(score) or "wins! A new race begins."
    test.equal(said, ("ann rolls %d, and %s"):format(roll, outcome))
  until score >= 20
end)
