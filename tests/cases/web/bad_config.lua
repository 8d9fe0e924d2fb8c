-- case: a bad value for a web config key is refused by name
-- variant: key = "tls_verify" tls_verify = "yes"
-- variant: key = "tls_ca_file" tls_ca_file = "ca.pem"
-- variant: key = "http_max_body" http_max_body = "1M"
-- variant: key = "websocket_max_message" websocket_max_message = -1
local skynet = require "skynet"
local check = require "check"

check.case(function()
  local problem = check.fails(require, "http.httpc")
  check.ok(problem:find("config key " .. skynet.getenv "key"), problem)
end)
