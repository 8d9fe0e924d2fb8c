-- Schemas, and the messages that they describe. Nothing here blocks.
local core = require "sproto.core"
local private = require "skyloom.private.sproto"

local encode, decode, unpack = core.encode, core.decode, core.unpack
local encode_packed, decode_after = private.encode_packed, private.decode_after

---@class sproto.Protocol
---@field name string
---@field tag integer
---@field request sproto.TypeHandle?
---@field response sproto.TypeHandle?

---@class sproto A schema. The module is also its class. The fields have Skynet's names, since games reach for them.
---@field __cobj sproto.SchemaHandle
---@field __tcache table<string, sproto.TypeHandle>
---@field __pcache table<string|integer, sproto.Protocol>
local sproto = { pack = core.pack, unpack = unpack }
local Schema = { __index = sproto }

---Wraps a schema that `sproto.core` gave, in this service or in another.
---@param handle sproto.SchemaHandle
---@return sproto
function sproto.sharenew(handle)
  return setmetatable({ __cobj = handle, __tcache = {}, __pcache = {} }, Schema)
end

---@param compiled string from `sprotoparser.parse`, or a `.spb` file
---@return sproto
function sproto.new(compiled)
  return sproto.sharenew(assert(core.newproto(compiled)))
end

---@param text string
---@return sproto
function sproto.parse(text)
  -- Through the module, which a game may have replaced with a parser of its own dialect.
  return sproto.new(require("sprotoparser").parse(text))
end

---@param schema sproto
---@param name string
---@return sproto.TypeHandle
local function find_type(schema, name)
  local found = core.querytype(schema.__cobj, name) or error(("the schema has no type %s"):format(name), 3)
  schema.__tcache[name] = found
  return found
end

---Raises if there is none.
---@param protocol string|integer a name or a tag
---@return sproto.Protocol
function sproto:queryproto(protocol)
  local found = self.__pcache[protocol]
  if found then return found end
  local other, request, response = core.protocol(self.__cobj, protocol)
  if not other then error(("the schema has no protocol %s"):format(protocol), 2) end
  local name, tag = protocol, other
  if type(other) == "string" then name, tag = other, protocol end
  ---@cast name string
  ---@cast tag integer
  found = { name = name, tag = tag, request = request, response = response }
  self.__pcache[name], self.__pcache[tag] = found, found
  return found
end

local queryproto = sproto.queryproto

---@param name string
---@return boolean
function sproto:exist_type(name)
  return core.querytype(self.__cobj, name) ~= nil
end

---@param protocol string|integer
---@return boolean
function sproto:exist_proto(protocol)
  return core.protocol(self.__cobj, protocol) ~= nil
end

---Fields are read through `__index`, and an array ends at its first nil.
---@param name string a type
---@param value table
---@return string
function sproto:encode(name, value)
  return encode(self.__tcache[name] or find_type(self, name), value)
end

---@param name string a type
---@param ... any a string, or a pointer and a size; then perhaps a table to fill
---@return table value
---@return integer size the bytes that were used
function sproto:decode(name, ...)
  return decode(self.__tcache[name] or find_type(self, name), ...)
end

---`encode`, then `pack`.
---@param name string
---@param value table
---@return string
function sproto:pencode(name, value)
  return encode_packed(self.__tcache[name] or find_type(self, name), value)
end

---`unpack`, then `decode`.
---@param name string
---@param data sproto.Data
---@param size? integer
---@return table value
---@return integer size
function sproto:pdecode(name, data, size)
  return decode(self.__tcache[name] or find_type(self, name), unpack(data, size))
end

---@param protocol string|integer
---@param value table?
---@return string bytes empty if the protocol has no request
---@return integer tag
function sproto:request_encode(protocol, value)
  local found = queryproto(self, protocol)
  return found.request and encode(found.request, value) or "", found.tag
end

---@param protocol string|integer
---@param ... any as for `decode`
---@return table? value
---@return string name
function sproto:request_decode(protocol, ...)
  local found = queryproto(self, protocol)
  return decode(found.request, ...), found.name
end

---@param protocol string|integer
---@param value table?
---@return string bytes empty if the protocol has no response
function sproto:response_encode(protocol, value)
  local response = queryproto(self, protocol).response
  return response and encode(response, value) or ""
end

---@param protocol string|integer
---@param ... any as for `decode`
---@return table? value
---@return integer? size
function sproto:response_decode(protocol, ...)
  return decode(queryproto(self, protocol).response, ...)
end

---A table of zero values for a type, or for one part of a protocol.
---@param name string
---@param part? "REQUEST"|"RESPONSE"
---@return table? value nil if the protocol has no such part
function sproto:default(name, part)
  if part == nil then return core.default(self.__tcache[name] or find_type(self, name)) end
  if part ~= "REQUEST" and part ~= "RESPONSE" then error('the part must be "REQUEST" or "RESPONSE"', 2) end
  return (core.default(queryproto(self, name)[part:lower()]))
end

---@class sproto.Host one end of a connection
---@field __proto sproto the protocols that it serves
---@field __package sproto.TypeHandle the header's type
---@field __session table<any, sproto.TypeHandle|true> the requests that await a response, and its type
local host = {}
local Host = { __index = host }

---@param header? string the type that has the fields `type`, `session` and perhaps `ud`; by default `package`
---@return sproto.Host
function sproto:host(header)
  return setmetatable({ __proto = self, __package = find_type(self, header or "package"), __session = {} }, Host)
end

-- Headers are not made anew for each message. There are two, so that no field of a peer's is ever sent on.
local outgoing, incoming = {}, {}

---Gives the function that makes requests for the other end's protocols.
---@param remote sproto
---@return fun(protocol: string|integer, arguments?: table, session?: any, ud?: any): string
function host:attach(remote)
  return function(protocol, arguments, session, ud)
    local found = remote.__pcache[protocol] or queryproto(remote, protocol)
    outgoing.type, outgoing.session, outgoing.ud = found.tag, session, ud
    local message = encode_packed(self.__package, outgoing, found.request, arguments)
    if session then self.__session[session] = found.response or true end
    return message
  end
end

---@param header sproto.TypeHandle
---@param response sproto.TypeHandle?
---@param session any
---@return fun(result?: table, ud?: any): string
local function responder(header, response, session)
  return function(result, ud)
    outgoing.type, outgoing.session, outgoing.ud = nil, session, ud
    return encode_packed(header, outgoing, response, result)
  end
end

---Gives `"REQUEST", name, arguments, responder, ud`, with a responder only if the request has a session; or
---`"RESPONSE", session, result, ud`. Raises for an unknown protocol or session.
---@param data sproto.Data
---@param size? integer
---@return "REQUEST"|"RESPONSE" kind
---@return any ...
function host:dispatch(data, size)
  local bytes = unpack(data, size)
  incoming.type, incoming.session, incoming.ud = nil, nil, nil
  local _, used = decode(self.__package, bytes, incoming)
  local tag, session, ud = incoming.type, incoming.session, incoming.ud
  if tag then
    local found = self.__proto.__pcache[tag] or queryproto(self.__proto, tag)
    local respond = session and responder(self.__package, found.response, session)
    return "REQUEST", found.name, decode_after(found.request, bytes, used), respond, ud
  end
  if session == nil then error("the message's header has neither a type nor a session", 2) end
  local response = self.__session[session] or error(("no request awaits session %s"):format(session), 2)
  self.__session[session] = nil
  if response == true then return "RESPONSE", session, nil, ud end
  ---@cast response sproto.TypeHandle
  return "RESPONSE", session, decode_after(response, bytes, used), ud
end

return sproto
