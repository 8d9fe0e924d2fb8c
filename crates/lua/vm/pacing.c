/* The collector while a service loads its modules, which builds much and drops little. */
#define LUA_CORE
#include "lprefix.h"

#include "lua.h"

#include "lgc.h"

/*
** Puts a new state in generational mode as Lua has it after a major collection that freed little: no minor ones until
** the heap stops growing. The first collection of any sort comes after 'bytes'.
*/
void sky_beginloading (lua_State *L, size_t bytes) {
  G(L)->lastatomic = 1;
  luaE_setdebt(G(L), -cast(l_mem, bytes));
}

/* A full collection, after which what was loaded is old. A service that has chosen another mode keeps it. */
void sky_finishloading (lua_State *L) {
  global_State *g = G(L);
  if (!gcrunning(g)) return;
  if (g->gckind == KGC_INC && isdecGCmodegen(g)) luaC_changemode(L, KGC_GEN);
  else luaC_fullgc(L, 0);
}
