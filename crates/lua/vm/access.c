/* Short cuts past Lua's API, for the paths that every message takes. Each saves several calls or a string's hashing. */
#define LUA_CORE
#include "lprefix.h"

#include "lua.h"

#include "lapi.h"
#include "ldebug.h"
#include "lgc.h"
#include "ltable.h"
#include "lvm.h"

#define SKY_TINTEGER LUA_NUMTYPES

/* A value, laid open. It is good until Lua next runs or allocates. */
typedef struct SkyValue {
  int type;
  union { lua_Integer integer; lua_Number number; const void *pointer; } as;
  size_t size;
} SkyValue;

static inline void layopen (const TValue *value, SkyValue *out) {
  out->type = ttisinteger(value) ? SKY_TINTEGER : ttype(value);
  out->as.integer = val_(value).i;  /* all the bits, whatever they are */
  if (ttisstring(value)) {
    out->as.pointer = getstr(tsvalue(value));
    out->size = tsslen(tsvalue(value));
  }
  else if (ttisboolean(value)) out->as.integer = ttistrue(value);
}

/* 'index' is a real position, counted from either end. */
static inline const TValue *slot (lua_State *L, int index) {
  StkId position = index > 0 ? L->ci->func.p + index : L->top.p + index;
  return position < L->top.p ? s2v(position) : &G(L)->nilvalue;
}

void sky_peek (lua_State *L, int index, SkyValue *out) {
  layopen(slot(L, index), out);
}

void sky_peekitem (Table *table, size_t position, SkyValue *out) {
  layopen(position - 1 < table->alimit ? &table->array[position - 1] : luaH_getint(table, position), out);
}

/*
** Gives the next pair in the order of 'next', leaving out the keys from 1 to 'items'. '*cursor' starts as 0.
** Unlike lua_next it cannot raise, however the table is changed meanwhile.
*/
int sky_peekpair (Table *table, size_t items, size_t *cursor, SkyValue *key, SkyValue *value) {
  size_t arraysize = luaH_realasize(table), i = *cursor;
  TValue found;
  if (i == 0) i = items < arraysize ? items : arraysize;
  for (; i < arraysize; i++)
    if (!isempty(&table->array[i])) {
      setivalue(&found, i + 1);
      layopen(&table->array[i], value);
      goto done;
    }
  for (; i - arraysize < cast_sizet(sizenode(table)); i++) {
    Node *node = gnode(table, i - arraysize);
    if (isempty(gval(node)) || (keyisinteger(node) && l_castS2U(keyival(node)) - 1 < items)) continue;
    val_(&found) = keyval(node);
    settt_(&found, keytt(node));
    layopen(gval(node), value);
    goto done;
  }
  return 0;
 done:
  layopen(&found, key);
  *cursor = i + 1;
  return 1;
}

/* The raw length, or -1 if the table has a metatable with the field 'name'. */
ptrdiff_t sky_plainlength (Table *table, TString *name) {
  if (table->metatable != NULL && !isempty(luaH_getshortstr(table->metatable, name))) return -1;
  return cast(ptrdiff_t, luaH_getn(table));
}

void sky_pushtable (lua_State *L, Table *table) {
  sethvalue2s(L, L->top.p, table);
  api_incr_top(L);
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
  if (isdummy(table)) luaH_resize(L, table, luaH_realasize(table), count);
  for (int i = 2 * count; i > 0; i -= 2) {
    luaH_set(L, table, s2v(L->top.p - i), s2v(L->top.p - i + 1));
    luaC_barrierback(L, obj2gco(table), s2v(L->top.p - i + 1));
    if (l_unlikely(sizenode(table) > MAXCOLLISIONS) && sky_collisions(table, s2v(L->top.p - i)) > MAXCOLLISIONS)
      luaG_runerror(L, "Invalid serialize stream: over %d keys of a table have one hash", MAXCOLLISIONS);
  }
  invalidateTMcache(table);
  L->top.p -= 2 * count;
}

/* lua_getfield with a shared short string as the key. */
int sky_getfield (lua_State *L, int index, TString *name) {
  const TValue *object = slot(L, index), *found;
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
