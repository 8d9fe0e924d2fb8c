-- case: a mistake in a schema is reported with its line and its cause
local check = require "check"
local loader = require "sprotoloader"
local parser = require "sprotoparser"

check.case(function()
  for text, message in pairs {
    [".A {\n  x 0 integer\n}"] = "2: expected ':', found 'integer'",
    [".A {\r\n  x 0 : integer,\r\n}"] = "2: expected a field, a type or '}', found ','",
    ["# one\r.A {\r  x : integer\r}"] = "3: expected a tag from 0 to 32766, found ':'",
    ["# one\r\n.A {\r\n  x : integer\r\n}"] = "3: expected a tag from 0 to 32766, found ':'",
    ["# one\n.A {\n  x : integer\n}"] = "3: expected a tag from 0 to 32766, found ':'",
    ["\n.A {\n  x 0 : integer\n"] = "2: the type A has no closing '}'",
    [".A {\n\n  x 0 : Bag\n}"] = "3: x: there is no type Bag",
    [".A {\n  x 0 : string\n  y 0 : string\n}"] = "3: the tag 0 of A is already declared on line 2",
    [".p { .request {} }\np 1 { request {} }"] = "2: the type p.request is already declared on line 1",
    [".A {\n  x 0 : *A(id)\n}"] = "2: x: A has no field id",
    [".A {\n  x 0 : *A()\n}"] = "2: x: the type of a map must have exactly two fields",
    [".A {\n  x 0 : string(2)\n}"] = "2: x: string cannot take (2)",
    [".A { x 0 : integer(19) }"] = "1: x: an integer has 0 to 18 decimals, not 19",
    [".A {}\np 1 {\n  response B\n}"] = "3: p: there is no type B",
    [(".A {\n"):rep(100000)] = "65: types are nested more than 64 deep",
    ["." .. ("A"):rep(1025) .. " {}"] = "1: a name is longer than 1024 bytes",
    [(" "):rep((4 << 20) + 1)] = "1: the schema is larger than 4 MiB",
  } do
    check.eq(check.fails(parser.parse, text, "game"), "game:" .. message)
  end

  local path = os.tmpname()
  assert(io.open(path, "w")):write("\n.A { x }"):close()
  local message = check.fails(loader.register, path)
  os.remove(path)
  check.eq(message, path .. ":2: expected a tag from 0 to 32766, found '}'")
end)
