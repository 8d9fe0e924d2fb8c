/* Short cuts past Lua's API, for the paths that every message takes. Each saves several calls or a string's hashing. */

/* What src/vm/layout.rs takes for granted. */
#define AT(type, field, offset) _Static_assert(offsetof(type, field) == offset, "layout.rs misplaces " #field);
AT(TValue, tt_, 8) AT(CallInfo, top, 8) AT(global_State, l_registry, 64)
AT(lua_State, status, 10) AT(lua_State, top, 16) AT(lua_State, l_G, 24) AT(lua_State, ci, 32)
AT(lua_State, stack_last, 40) AT(lua_State, nCcalls, 176)
AT(Table, marked, 9) AT(Table, flags, 10) AT(Table, lsizenode, 11) AT(Table, alimit, 12) AT(Table, array, 16)
AT(Table, node, 24)
AT(Node, u.key_tt, 9) AT(Node, u.next, 12) AT(Node, u.key_val, 16)
AT(TString, shrlen, 11) AT(TString, hash, 12) AT(TString, u.lnglen, 16) AT(TString, contents, 24)
_Static_assert(sizeof(StackValue) == 16 && sizeof(Node) == 24 && BITRAS == 0x80 && SKY_SHARED == 0x80, "layout.rs");
_Static_assert(LUA_VFALSE == 1 && LUA_VTRUE == 17 && LUA_VNUMINT == 3 && LUA_VNUMFLT == 19 && LUA_VSHRSTR == 4
  && LUA_VLNGSTR == 20 && LUA_VLCF == 22 && BIT_ISCOLLECTABLE == 64, "layout.rs has other tags");

const TValue *sky_value (lua_State *L, int index) {
  return index2value(L, index);
}

_Static_assert(offsetof(Udata, len) == offsetof(Udata0, len), "'isobject' must lie in padding");

/* Pushes a userdata that sky_toobject knows. May raise. */
void *sky_newobject (lua_State *L, size_t size) {
  void *memory = lua_newuserdatauv(L, size, 0);
  uvalue(s2v(L->top.p - 1))->isobject = 1;
  return memory;
}

/* The memory of a userdata from sky_newobject, or NULL for any other value. */
void *sky_toobject (lua_State *L, int index) {
  const TValue *value = index2value(L, index);
  return ttisfulluserdata(value) && uvalue(value)->isobject ? getudatamem(uvalue(value)) : NULL;
}

/* The raw length, or -1 if the table has a metatable with the field 'name'. */
ptrdiff_t sky_plainlength (Table *table, TString *name) {
  if (table->metatable != NULL && !isempty(luaH_getshortstr(table->metatable, name))) return -1;
  return cast(ptrdiff_t, luaH_getn(table));
}

/* How many keys follow this one in its chain. Lua hashes numbers predictably, so a peer could make that long. */
size_t sky_collisions (Table *table, const TValue *key) {
  const Node *node = nodefromval(luaH_get(table, key));
  size_t count = 0;
  if ((uintptr_t)node - (uintptr_t)table->node >= sizenode(table) * sizeof *node) return 0;  /* absent, or an item */
  for (; gnext(node) != 0; node += gnext(node)) count++;
  return count;
}

/* Past this, filling a table would take quadratic time. */
#define MAXCOLLISIONS 4096

/* Pops 'count' keys and values into the table below them. An empty table grows once, not at every doubling. */
void sky_setpairs (lua_State *L, int count) {
  Table *table = hvalue(s2v(L->top.p - 2 * count - 1));
  if (isdummy(table)) setnodevector(L, table, count);
  for (int i = 2 * count; i > 0; i -= 2) {
    TValue *key = s2v(L->top.p - i), *value = s2v(L->top.p - i + 1);
    Node *place = ttisshrstring(key) && !sky_hastwin(tsvalue(key)) ? hashstr(table, tsvalue(key)) : NULL;
    if (place != NULL && keyisnil(place) && !ttisnil(value)) {  /* it has never been used, so the key is new */
      setnodekey(L, place, key);
      setobj2t(L, gval(place), value);
      luaC_barrierback(L, obj2gco(table), key);
    }
    else luaH_set(L, table, key, value);
    luaC_barrierback(L, obj2gco(table), value);
    if (l_unlikely(sizenode(table) > MAXCOLLISIONS) && sky_collisions(table, key) > MAXCOLLISIONS)
      luaG_runerror(L, "Invalid serialize stream: over %d keys of a table have one hash", MAXCOLLISIONS);
  }
  invalidateTMcache(table);
  L->top.p -= 2 * count;
}

/* lua_getfield with a shared short string as the key. */
int sky_getfield (lua_State *L, int index, TString *name) {
  const TValue *object = index2value(L, index), *found;
  if (luaV_fastget(L, object, name, found, luaH_getshortstr)) {
    setobj2s(L, L->top.p, found);
    api_incr_top(L);
  }
  else {
    setsvalue2s(L, L->top.p, name);
    api_incr_top(L);
    luaV_finishget(L, object, s2v(L->top.p - 1), L->top.p - 1, found);
  }
  return ttype(s2v(L->top.p - 1));
}
