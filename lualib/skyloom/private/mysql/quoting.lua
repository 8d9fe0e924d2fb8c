-- Strings in SQL text. They are quoted without a connection, often by another service, and always with backslashes.
-- So it is the connection that must refuse SQL whose backslashes its server would not take for escapes.

local ESCAPES <const> = {
  ["\0"] = "\\0", ["\b"] = "\\b", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\26"] = "\\Z",
  ["\\"] = "\\\\", ["'"] = "\\'", ['"'] = '\\"',
}

local GBK <const>, SJIS <const> = "[\x81-\xfe]([\x40-\x7e\x80-\xfe])", "[\x81-\x9f\xe0-\xfc]([\x40-\x7e\x80-\xfc])"
---The characters of two bytes, in the sets where the second may be a backslash's.
local PAIRS <const> = {
  gbk = GBK, gb18030 = GBK, sjis = SJIS, cp932 = SJIS, big5 = "[\xa1-\xf9]([\x40-\x7e\xa1-\xfe])",
}

local ADVICE <const> = "; pass the text to a prepared statement, or set trust_backslashes if quote_sql_str is not used"

local quoting = {}

---@param text string|number
---@return string
function quoting.quote(text)
  if type(text) ~= "string" and type(text) ~= "number" then
    error(("quote_sql_str takes a string or a number, not a %s"):format(type(text)), 2)
  end
  return "'" .. tostring(text):gsub("[\0\b\n\r\t\26\\'\"]", ESCAPES) .. "'"
end

---Raises if a quoted string in `sql` might end early, or be stored with its escapes.
---@param sql string
---@param is_literal boolean whether the server may be in the mode NO_BACKSLASH_ESCAPES
---@param charset string
function quoting.check(sql, is_literal, charset)
  local pair = PAIRS[charset]
  if not (is_literal or pair) or not sql:find("\\", 1, true) then return end
  if is_literal then error("mysql: SQL with a backslash is refused under NO_BACKSLASH_ESCAPES" .. ADVICE, 0) end
  for second in sql:gmatch(pair) do
    if second == "\\" then
      error(("mysql: SQL is refused, since a backslash in it is half of a %s character%s"):format(charset, ADVICE), 0)
    end
  end
end

---It never gives a safer set, since a player's text may be in the statement.
---@param sql string
---@return string? charset in which quoting is unsafe, if `sql` may turn to one
function quoting.risky_charset_set_by(sql)
  if not sql:find "^%s*[Ss][Ee][Tt]%s" then return nil end
  sql = sql:lower()
  for _, setting in ipairs { "names", "charset", "character%s+set", "character_set_client" } do
    local charset = sql:match(setting .. "[%s:='\"`]+(%w+)")
    if PAIRS[charset] then return charset end
  end
end

return quoting
