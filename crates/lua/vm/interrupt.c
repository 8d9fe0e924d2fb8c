/* Stopping Lua code from outside, and timing it. See sky.h. */
#define LUA_CORE
#include "lprefix.h"

#include <time.h>

#include "lua.h"

#include "ldebug.h"
#include "ldo.h"
#include "lopcodes.h"
#include "lstring.h"

const int sky_neverinterrupted = 0, sky_hooked = 1;

/* Makes each of a thread's Lua functions poll as soon as it gets control back. */
void sky_settraps (lua_State *L) {
  for (CallInfo *ci = L->ci; ci != NULL; ci = ci->previous)
    if (isLua(ci)) ci->u.l.trap = 1;
}

/*
** Leaves the running code for good. A yield escapes any number of pcalls at once. Where none is possible it raises,
** past the message handler; whoever catches that is trapped, and ends up here again while the word stays set.
*/
l_noret sky_abandon (lua_State *L) {
  CallInfo *ci = L->ci;
  sky_settraps(L);
  if (!yieldable(L)) {
    setsvalue2s(L, L->top.p, luaS_newliteral(L, "the service was interrupted"));
    L->top.p++;  /* into EXTRA_STACK at worst */
    luaD_throw(L, LUA_ERRRUN);
  }
  if (isLua(ci)) ci->callstatus |= CIST_HOOKYIELD;
  else ci->u.c.k = NULL;
  ci->u2.nyield = 0;
  L->status = LUA_YIELD;
  luaD_throw(L, LUA_YIELD);
}

/* Called before the instruction at 'pc', where Lua would call a hook. The host may look at the thread, not change it. */
void sky_interrupt (lua_State *L, const Instruction *pc) {
  int action;
  L->ci->u.l.savedpc = pc + 1;
  if ((action = skyloom_interrupted(L)) == SKY_CONTINUE) return;
  if (!isIT(*pc)) L->top.p = L->ci->top.p;
  if (action == SKY_ABANDON) sky_abandon(L);
  luaG_runerror(L, "signal 0");
}

long long sky_clock (void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}
