/* What a reload needs beyond the debug library: a function's code, those that it defines, and their closures. */
#define LUA_CORE
#include "lprefix.h"

#include "lua.h"

#include "lapi.h"
#include "lfunc.h"
#include "lgc.h"
#include "ltable.h"

/* NULL unless the value is a Lua function. */
Proto *sky_prototype (lua_State *L, int index) {
  int islua = lua_isfunction(L, index) && !lua_iscfunction(L, index);
  return islua ? ((const LClosure *)lua_topointer(L, index))->p : NULL;
}

/* Pushes a closure of the function at 'position', from 1, among those that a function defines. May raise. */
int sky_pushnested (lua_State *L, int index, int position) {
  const Proto *outer = sky_prototype(L, index);
  LClosure *closure;
  if (outer == NULL || position < 1 || position > outer->sizep) return 0;
  closure = luaF_newLclosure(L, outer->p[position - 1]->sizeupvalues);
  closure->p = outer->p[position - 1];
  setclLvalue2s(L, L->top.p, closure);
  api_incr_top(L);
  luaF_initupvals(L, closure);
  return 1;
}

typedef struct Search {
  Table *prototypes;
  Table *found;  /* NULL while they are counted */
  unsigned count;
  lua_State *L;
} Search;

static int iswanted (const Search *search, const LClosure *closure) {
  TValue key;
  setpvalue(&key, closure->p);
  return !isempty(luaH_get(search->prototypes, &key));
}

static int holdswanted (const Search *search, const Table *table) {
  for (unsigned i = luaH_realasize(table); i-- > 0;)
    if (ttisLclosure(&table->array[i]) && iswanted(search, clLvalue(&table->array[i]))) return 1;
  for (int i = allocsizenode(table); i-- > 0;)
    if (ttisLclosure(gval(gnode(table, i))) && iswanted(search, clLvalue(gval(gnode(table, i))))) return 1;
  return 0;
}

static void note (void *state, GCObject *object) {
  Search *search = state;
  if (object->tt == LUA_VLCL ? !iswanted(search, gco2lcl(object))
                             : object->tt != LUA_VTABLE || !holdswanted(search, gco2t(object))) return;
  if (search->found != NULL && search->count < search->found->alimit) {
    setgcovalue(search->L, &search->found->array[search->count], object);
    luaC_barrierback(search->L, obj2gco(search->found), &search->found->array[search->count]);
  }
  search->count++;
}

/*
** The keys of the table on top are prototypes. Pushes a list of their closures and of the tables with such a value,
** garbage included. May raise.
*/
void sky_findinstances (lua_State *L) {
  Search search = { hvalue(s2v(L->top.p - 1)), NULL, 0, L };
  sky_foreachobject(L, note, &search);
  lua_createtable(L, search.count, 0);
  search.found = hvalue(s2v(L->top.p - 1));
  search.count = 0;
  sky_foreachobject(L, note, &search);
}
