/* What the profiler needs to know, and Lua's API either does not tell or tells only by pushing a value. */
#define LUA_CORE
#include "lprefix.h"

#include "lua.h"

#include "lstate.h"

/* The function of a frame from 'lua_getstack', if it is native and has no upvalues. */
lua_CFunction sky_nativeof (const lua_Debug *frame) {
  const TValue *function = s2v(frame->i_ci->func.p);
  return ttislcf(function) ? fvalue(function) : NULL;
}

lua_State *sky_mainthread (lua_State *L) {
  return G(L)->mainthread;
}

/*
** The coroutine that a thread may be resuming, or NULL: the upvalue of a function from 'coroutine.wrap', or the first
** argument of any other native function. Lua keeps no record of it, and one would cost time at every resume.
*/
lua_State *sky_resumee (lua_State *L) {
  CallInfo *ci = L->ci;
  const TValue *function = s2v(ci->func.p);
  if (ci == &L->base_ci || isLua(ci)) return NULL;
  if (ttisCclosure(function) && ttisthread(&clCvalue(function)->upvalue[0]))
    return thvalue(&clCvalue(function)->upvalue[0]);
  return L->top.p > ci->func.p + 1 && ttisthread(s2v(ci->func.p + 1)) ? thvalue(s2v(ci->func.p + 1)) : NULL;
}
