-- Frames, and their encoding as changes from the frame before.

---Everything that one step of a simulation is given. Frames share tables, so nobody may change one.
---@class skyloom.Frame
---@field number integer the first is 1
---@field inputs integer[] by slot
---@field present integer a bit for each connected player, the lowest for slot 1
---@field joined integer[] slots
---@field left integer[] slots

local NOBODY <const> = {}

local frames = { MAX = 24 * 3600 * 60 }

---@param bits integer
---@return integer[] slots
function frames.slots(bits)
  local slots, slot = {}, 1
  while bits ~= 0 do
    if bits & 1 == 1 then slots[#slots + 1] = slot end
    bits, slot = bits >> 1, slot + 1
  end
  return slots
end

---@param players integer
---@return skyloom.Frame frame 0
function frames.initial(players)
  local inputs = {}
  for slot = 1, players do inputs[slot] = 0 end
  return { number = 0, inputs = inputs, present = 0, joined = NOBODY, left = NOBODY }
end

---@param before skyloom.Frame
---@param inputs integer[]
---@param present integer
---@return skyloom.Frame
function frames.after(before, inputs, present)
  local frame = { number = before.number + 1, inputs = inputs, present = present, joined = NOBODY, left = NOBODY }
  if present ~= before.present then
    frame.joined, frame.left = frames.slots(present & ~before.present), frames.slots(before.present & ~present)
  end
  return frame
end

---@param before skyloom.Frame
---@param from skyloom.ByteReader
---@return skyloom.Frame
function frames.read_next(before, from)
  local head, inputs = from:number(), before.inputs
  local changed, came_or_went = head >> 1, head & 1 == 1 and from:number() or 0
  if (changed | came_or_went) >> #inputs ~= 0 then error("a frame names a slot that the match does not have", 0) end
  if before.number >= frames.MAX then error("there are more frames than a match can have", 0) end
  if changed ~= 0 then
    inputs = {}
    for slot, input in ipairs(before.inputs) do
      inputs[slot] = changed >> slot - 1 & 1 == 1 and input ~ from:signed() or input
    end
  end
  return frames.after(before, inputs, before.present ~ came_or_went)
end

---@param simulation skyloom.Simulation
---@param state table which is changed
---@param frame skyloom.Frame
function frames.run(simulation, state, frame)
  simulation:advance(state, frame.number, frame.inputs, frame.joined, frame.left)
end

return frames
