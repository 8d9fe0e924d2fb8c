-- What the client and the agents say to each other.
return require("sproto").parse [[
.package {
  type 0 : integer
  session 1 : integer
}

.Item {
  name 0 : string
  count 1 : integer
}

buy 1 {
  request { name 0 : string }
  response { gold 0 : integer  refusal 1 : string }
}

inventory 2 {
  response { gold 0 : integer  items 1 : *Item(name) }
}
]]
