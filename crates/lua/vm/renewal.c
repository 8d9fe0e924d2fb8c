/* Points a state's references at newer objects: frozen tables for sharetable.update, and functions for a reload. */
#define LUA_CORE
#include "lprefix.h"

#include "lua.h"

#include "ldebug.h"
#include "lfunc.h"
#include "lgc.h"
#include "ltable.h"

typedef struct Renewal {
  Table *roots;    /* from the id of some data to its current version, and from a Lua function to its successor */
  Table *rekeyed;  /* the tables with an old key, and the threads that loop over those; NULL while they are counted */
  unsigned count;
  lua_State *L;
  GCObject *holder;  /* of the values in hand; NULL if it needs no barrier */
} Renewal;

/* Sets '*found' to what is now at the path of 'old', which is NULL if that is no table. Tells whether it could look. */
static int follow (const Renewal *renewal, const SkyFrozen *old, Table **found) {
  const TValue *value;
  if (sky_parent(old) == NULL) {
    if (!ttistable(value = luaH_get(renewal->roots, &old->key))) return 0;
  }
  else if (!follow(renewal, sky_parent(old), found)) return 0;
  else if (*found == NULL) return 1;
  else value = luaH_get(*found, &old->key);
  *found = ttistable(value) ? hvalue(value) : NULL;
  return 1;
}

static Table *successor (const Renewal *renewal, Table *table) {
  Table *found;
  return table != NULL && sky_isshared(table) && follow(renewal, (SkyFrozen *)table, &found) ? found : table;
}

static const TValue *newerfunction (const Renewal *renewal, const TValue *value) {
  const TValue *newer = ttisLclosure(value) ? luaH_get(renewal->roots, value) : NULL;
  return newer != NULL && ttisLclosure(newer) ? newer : NULL;
}

/* Tables need no barrier, since shared objects are black. C code trusts a table to stay one, so its values stay. */
static void renewvalue (const Renewal *renewal, TValue *value, int mayvanish) {
  Table *table;
  const TValue *newer = newerfunction(renewal, value);
  if (newer != NULL) {
    val_(value).gc = gcvalue(newer);
    if (renewal->holder != NULL) luaC_barrier(renewal->L, renewal->holder, value);
  }
  if (!ttistable(value)) return;
  if ((table = successor(renewal, hvalue(value))) != NULL) val_(value).gc = obj2gco(table);
  else if (mayvanish) setnilvalue(value);
}

static int isloopstate (CallInfo *frame, StkId slot) {
  StkId loop;
  for (int cursor = 0; (loop = sky_nextloop(frame, &cursor)) != NULL;)
    if (loop <= slot && slot < loop + SKY_LOOPSLOTS) return 1;
  return 0;
}

/*
** Where a frame's function was called. A vararg function copies itself above its arguments in its first instruction,
** unless that fails for want of stack, and Lua looks at the original again when it returns.
*/
static StkId framestart (const CallInfo *frame) {
  StkId function = frame->func.p;
  ptrdiff_t moved;
  if (!isLua(frame) || !ci_func(frame)->p->is_vararg || frame->u.l.savedpc == ci_func(frame)->p->code) return function;
  moved = frame->u.l.nextraargs + ci_func(frame)->p->numparams + 1;
  if (moved >= function - frame->previous->func.p || !ttisLclosure(s2v(function - moved))) return function;
  return clLvalue(s2v(function - moved)) == ci_func(frame) ? function - moved : function;
}

/* A function that is under way stays, one in C keeps its values, and a loop finishes with those that it began. */
static void renewstack (const Renewal *renewal, lua_State *thread) {
  StkId end = thread->top.p;
  for (CallInfo *frame = thread->ci; frame != NULL; frame = frame->previous) {
    StkId start = framestart(frame);
    for (StkId slot = start; slot < end; slot++) {
      int isfrozen = ttistable(s2v(slot)) && sky_isshared(hvalue(s2v(slot)));
      if (!isfrozen && (slot == start || slot == frame->func.p || newerfunction(renewal, s2v(slot)) == NULL)) continue;
      if (frame->previous == NULL || (isLua(frame) && (slot < frame->func.p || !isloopstate(frame, slot))))
        renewvalue(renewal, s2v(slot), 1);
    }
    end = start;
  }
}

static int hasoldkey (const Renewal *renewal, const Node *node) {
  if (keytt(node) == ctb(LUA_VLCL) && !isempty(gval(node))) {
    TValue key;
    getnodekey(renewal->L, &key, node);
    return newerfunction(renewal, &key) != NULL;
  }
  return keytt(node) == ctb(LUA_VTABLE) && successor(renewal, gco2t(gckey(node))) != gco2t(gckey(node));
}

static int hasoldkeys (const Renewal *renewal, const Table *table) {
  if (table == renewal->roots) return 0;
  for (int i = allocsizenode(table); i-- > 0;)
    if (hasoldkey(renewal, gnode(table, i))) return 1;
  return 0;
}

/* Gives each loop whose order new keys would upset to 'act', unless that is NULL. Tells whether there is one. */
static int findloops (const Renewal *renewal, lua_State *thread, void (*act)(const Renewal *, StkId)) {
  int found = 0;
  StkId loop;
  for (CallInfo *frame = thread->ci; frame != NULL; frame = frame->previous)
    for (int cursor = 0; (loop = sky_nextloop(frame, &cursor)) != NULL;) {
      const Table *subject = sky_loopsubject(loop);
      if (subject == NULL || sky_isshared(subject) || !hasoldkeys(renewal, subject)) continue;
      if (act != NULL) act(renewal, loop);
      found = 1;
    }
  return found;
}

static void notekeys (void *state, GCObject *object) {
  Renewal *renewal = state;
  if (object->tt == LUA_VTABLE ? !hasoldkeys(renewal, gco2t(object))
                               : object->tt != LUA_VTHREAD || !findloops(renewal, gco2th(object), NULL)) return;
  if (renewal->rekeyed != NULL && renewal->count < renewal->rekeyed->alimit) {
    setgcovalue(renewal->L, &renewal->rekeyed->array[renewal->count], object);
    luaC_barrierback(renewal->L, obj2gco(renewal->rekeyed), &renewal->rekeyed->array[renewal->count]);
  }
  renewal->count++;
}

static void renewcontents (void *renewal, GCObject *object) {
  ((Renewal *)renewal)->holder = object->tt == LUA_VTHREAD ? NULL : object;
  switch (object->tt) {
    case LUA_VCCL:
      for (int i = 0; i < gco2ccl(object)->nupvalues; i++) renewvalue(renewal, &gco2ccl(object)->upvalue[i], 0);
      break;
    case LUA_VUPVAL:
      if (!upisopen(gco2upv(object))) renewvalue(renewal, gco2upv(object)->v.p, 1);
      break;
    case LUA_VUSERDATA:
      for (int i = 0; i < gco2u(object)->nuvalue; i++) renewvalue(renewal, &gco2u(object)->uv[i].uv, 0);
      break;
    case LUA_VTHREAD:
      renewstack(renewal, gco2th(object));
      break;
    case LUA_VTABLE: {
      Table *table = gco2t(object);
      int mayvanish = table != hvalue(&G(((Renewal *)renewal)->L)->l_registry);
      table->metatable = successor(renewal, table->metatable);
      for (unsigned i = luaH_realasize(table); i-- > 0;) renewvalue(renewal, &table->array[i], mayvanish);
      for (int i = allocsizenode(table); i-- > 0;) renewvalue(renewal, gval(gnode(table, i)), mayvanish);
      break;
    }
  }
  notekeys(renewal, object);
}

static void renewloop (const Renewal *renewal, StkId loop) {
  Table *list = sky_listloop(renewal->L, loop);
  Renewal within = *renewal;
  within.holder = (GCObject *)list;
  for (unsigned i = list ? list->alimit : 0; i-- > 0;) renewvalue(&within, &list->array[i], 1);
}

/* Setting a key moves others about, so this goes round until it finds none. */
static void renewkeys (const Renewal *renewal, Table *table) {
  for (int again = 1; again--;)
    for (int i = 0; i < allocsizenode(table); i++) {
      Node *node = gnode(table, i);
      TValue old, key, value;
      if (!hasoldkey(renewal, node)) continue;
      getnodekey(renewal->L, &old, node);
      setobj(renewal->L, &value, gval(node));
      key = old;
      renewvalue(renewal, &key, 1);
      /* The old pair goes last, so that a memory error loses nothing. */
      if (!ttisnil(&key) && !isempty(&value)) {
        luaH_set(renewal->L, table, &key, &value);
        luaC_barrierback(renewal->L, obj2gco(table), &value);
      }
      if (!isabstkey(luaH_get(table, &old))) {
        node = nodefromval(luaH_get(table, &old));
        setempty(gval(node));
        setdeadkey(node);
      }
      again = 1;
    }
}

/* The table on top is 'roots'. Points every reference to an older table or function at the new one. May raise. */
void sky_renew (lua_State *L) {
  Renewal renewal = { hvalue(s2v(L->top.p - 1)), NULL, 0, L, NULL };
  sky_foreachobject(L, renewcontents, &renewal);
  renewal.holder = NULL;
  if (renewal.count == 0) return;
  lua_createtable(L, renewal.count, 0);
  renewal.rekeyed = hvalue(s2v(L->top.p - 1));
  renewal.count = 0;
  sky_foreachobject(L, notekeys, &renewal);
  for (unsigned i = 0; i < renewal.rekeyed->alimit; i++)
    if (ttisthread(&renewal.rekeyed->array[i])) findloops(&renewal, thvalue(&renewal.rekeyed->array[i]), renewloop);
  for (unsigned i = 0; i < renewal.rekeyed->alimit; i++)
    if (ttistable(&renewal.rekeyed->array[i])) renewkeys(&renewal, hvalue(&renewal.rekeyed->array[i]));
  L->top.p--;
}
