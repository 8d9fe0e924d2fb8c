/* Filling tables for codecs, under names that were shared while states were already running. See fields.rs. */
#define LUA_CORE
#include "lprefix.h"

#include "lua.h"

#include "lapi.h"
#include "lgc.h"
#include "ltable.h"
#include "lvm.h"

/* Lets every string that has been shared so far enter this state. */
void sky_admitshared (lua_State *L) {
  if (l_unlikely(G(L)->lastshared != sky_newestshared())) sky_findtwins(G(L));
}

/* lua_setfield on the table below the top value, with a shared short string as the key. */
void sky_setfield (lua_State *L, TString *name) {
  TValue *object = s2v(L->top.p - 2), *value = s2v(L->top.p - 1);
  const TValue *found;
  if (luaV_fastget(L, object, name, found, luaH_getshortstr)) {
    luaV_finishfastset(L, object, found, value);
  }
  else {
    TValue key;  /* it need not be on the stack, since no collector frees a shared string */
    setsvalue(L, &key, name);
    luaV_finishset(L, object, &key, value, found);
  }
  L->top.p--;
}

/* lua_rawset on the table below the top two values. Gives the number of keys that follow this one in its chain. */
size_t sky_setcounted (lua_State *L) {
  Table *table = hvalue(s2v(L->top.p - 3));
  TValue key = *s2v(L->top.p - 2);
  lua_rawset(L, -3);
  return sky_collisions(table, &key);
}
