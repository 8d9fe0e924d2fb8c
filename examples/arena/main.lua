-- One port serves the page, the lobby's requests and the rooms.
local lobby = require "lobby"
local lockstep = require "skyloom.lockstep"
local matches = require "matches"
local site = require "site"
local skynet = require "skynet"
local web = require "skyloom.web"

for name, action in pairs(lobby) do
  site:post("/lobby/" .. name, function(request)
    local answer, refusal = action(request:json())
    return answer and 200 or 400, answer or { problem = refusal }
  end)
end

site:get("/replays/:file", function(request)
  local file = request.params.file
  if not matches.has_replay(file:match "^(.*)%.replay$") then web.refuse(404, "there is no such replay") end
  return web.file(request, skynet.getenv "replay_folder" --[[@as string]], file)
end)

skynet.start(function()
  local ports = lockstep.listen {
    websocket = skynet.getenv "web_address", http = site:handler(),
    tcp = skynet.getenv "tcp_address", udp = skynet.getenv "udp_address",
  }
  skynet.error(("Play at http://127.0.0.1:%d/"):format(ports.websocket_port))
end)
