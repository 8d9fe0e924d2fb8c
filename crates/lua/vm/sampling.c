/* Finding the coroutines that have resumed the running one. Lua does not record them, and a record would cost time. */
#define LUA_CORE
#include "lprefix.h"

#include "lua.h"

#include "lstate.h"

lua_State *sky_mainthread (lua_State *L) {
  return G(L)->mainthread;
}

/*
** The coroutine that a thread may be resuming, or NULL: the upvalue of a function from 'coroutine.wrap', or the first
** argument of any other native function.
*/
lua_State *sky_resumee (lua_State *L) {
  CallInfo *ci = L->ci;
  const TValue *function = s2v(ci->func.p);
  if (ci == &L->base_ci || isLua(ci)) return NULL;
  if (ttisCclosure(function) && ttisthread(&clCvalue(function)->upvalue[0]))
    return thvalue(&clCvalue(function)->upvalue[0]);
  return L->top.p > ci->func.p + 1 && ttisthread(s2v(ci->func.p + 1)) ? thvalue(s2v(ci->func.p + 1)) : NULL;
}
