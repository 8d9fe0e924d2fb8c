/*
** Compiled code that every state in the process can use. See sky.h.
**
** A file's prototypes and long strings lie in one block, the main prototype first. The functions here recurse only as
** deep as the compiler or the bytecode loader has just done.
*/
#define LUA_CORE
#define _DEFAULT_SOURCE
#include "lprefix.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "lua.h"

#include "lapi.h"
#include "lfunc.h"
#include "lgc.h"
#include "lopcodes.h"
#include "lstring.h"
#include "ltable.h"

#define aligned(size) (((size) + 7) & ~(size_t)7)

#define FOR_EACH_COLD_VECTOR(act) \
  act(code, sizecode) act(k, sizek) act(p, sizep) \
  act(lineinfo, sizelineinfo) act(abslineinfo, sizeabslineinfo) act(locvars, sizelocvars)

static size_t measurestring (const TString *string) {
  return string != NULL && string->tt == LUA_VLNGSTR ? aligned(sizelstring(string->u.lnglen)) : 0;
}

/* What making a closure reads. These parts lie together, ahead of the rest, so that loading a module misses no cache. */
static size_t measurehot (const Proto *proto) {
  size_t size = aligned(sizeof *proto) + aligned(proto->sizeupvalues * sizeof *proto->upvalues);
  for (int i = 0; i < proto->sizep; i++) size += measurehot(proto->p[i]);
  return size;
}

static size_t measurecold (const Proto *proto, const Proto *parent) {
  size_t size = 0;
#define ADD(field, count) size += aligned(proto->count * sizeof *proto->field);
  FOR_EACH_COLD_VECTOR(ADD)
  if (parent == NULL || proto->source != parent->source) size += measurestring(proto->source);
  for (int i = 0; i < proto->sizek; i++)
    if (ttisstring(&proto->k[i])) size += measurestring(tsvalue(&proto->k[i]));
  for (int i = 0; i < proto->sizeupvalues; i++) size += measurestring(proto->upvalues[i].name);
  for (int i = 0; i < proto->sizelocvars; i++) size += measurestring(proto->locvars[i].varname);
  for (int i = 0; i < proto->sizep; i++) size += measurecold(proto->p[i], proto);
  return size;
}

typedef struct Freezer { char *hot, *cold; int failed; } Freezer;

static void *copy (char **cursor, const void *from, size_t size) {
  char *to = *cursor;
  *cursor += aligned(size);
  return size ? memcpy(to, from, size) : NULL;
}

static void *copyobject (char **cursor, const void *from, size_t size) {
  GCObject *object = copy(cursor, from, size);
  object->next = NULL;
  object->marked = SKY_MARKED;
  return object;
}

static void freezestring (Freezer *freezer, TString **place) {
  TString *string = *place;
  if (string == NULL || sky_isshared(string)) return;
  if (string->tt == LUA_VLNGSTR) {
    luaS_hashlongstr(string);  /* now, since Lua would otherwise write the hash on first use */
    *place = copyobject(&freezer->cold, string, sizelstring(string->u.lnglen));
  }
  else if ((*place = sky_share(getshrstr(string), string->shrlen)) == NULL) freezer->failed = 1;
}

/* 'source' is the frozen name of the file, if the enclosing function has the same one. */
static Proto *freezeproto (Freezer *freezer, const Proto *original, TString *source) {
  Proto *proto = copyobject(&freezer->hot, original, sizeof *proto);
  proto->gclist = NULL;
  proto->upvalues = copy(&freezer->hot, proto->upvalues, proto->sizeupvalues * sizeof *proto->upvalues);
#define COPY(field, count) proto->field = copy(&freezer->cold, proto->field, proto->count * sizeof *proto->field);
  FOR_EACH_COLD_VECTOR(COPY)
  if (source != NULL) proto->source = source;
  freezestring(freezer, &proto->source);
  for (int i = 0; i < proto->sizek; i++)
    if (ttisstring(&proto->k[i])) {
      TString *constant = tsvalue(&proto->k[i]);
      freezestring(freezer, &constant);
      val_(&proto->k[i]).gc = (GCObject *)constant;
    }
  for (int i = 0; i < proto->sizeupvalues; i++) freezestring(freezer, &proto->upvalues[i].name);
  for (int i = 0; i < proto->sizelocvars; i++) freezestring(freezer, &proto->locvars[i].varname);
  for (int i = 0; i < proto->sizep; i++)
    proto->p[i] = freezeproto(freezer, proto->p[i], proto->p[i]->source == original->source ? proto->source : NULL);
  return proto;
}

/*
** A module is an empty table and a long row of assignments, and every service that loads it would grow that table one
** doubling at a time. So each table of a main chunk is made with room for the fields that the chunk goes on to set.
*/
static void presize (Proto *main) {
  struct { Instruction *creation; unsigned fields; } tables[MAXARG_A + 1] = {{ NULL, 0 }};
  for (Instruction *pc = main->code; pc != main->code + main->sizecode; pc++) {
    OpCode op = GET_OPCODE(*pc);
    int a = GETARG_A(*pc);
    if (op == OP_SETFIELD && tables[a].creation != NULL) {
      int size = luaO_ceillog2(++tables[a].fields) + 1;
      if (size > GETARG_B(*tables[a].creation)) SETARG_B(*tables[a].creation, size);
    }
    else if (op < NUM_OPCODES && testAMode(op)) {
      tables[a].creation = op == OP_NEWTABLE ? pc : NULL;
      tables[a].fields = 0;
    }
  }
}

#if defined(SKY_SEAL)  /* for tests: a write to frozen code, or a use after it is freed, faults */

static void *allocate (size_t size) {
  void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return block == MAP_FAILED ? NULL : block;
}
#define seal(block, size) mprotect(block, size, PROT_READ)
#define release(block, size) munmap(block, size)

#else

#define allocate(size) malloc(size)
#define seal(block, size) ((void)0)
#define release(block, size) free(block)

#endif

/* Copies out the code of the Lua function on top of the stack. Gives NULL if memory has run out. */
Proto *sky_freeze (lua_State *L, size_t *size) {
  const Proto *original = clLvalue(s2v(L->top.p - 1))->p;
  size_t hot = measurehot(original);
  Freezer freezer = { allocate(*size = hot + measurecold(original, NULL)), NULL, 0 };
  Proto *frozen;
  if (freezer.hot == NULL) return NULL;
  freezer.cold = freezer.hot + hot;
  frozen = freezeproto(&freezer, original, NULL);
  presize(frozen);
  seal(frozen, *size);
  if (!freezer.failed) return frozen;
  release(frozen, *size);
  return NULL;
}

void sky_freecode (Proto *frozen, size_t size) {
  release(frozen, size);
}

/* Pushes what lua_load would have, without loading anything. May raise a memory error. */
void sky_pushcode (lua_State *L, Proto *frozen) {
  LClosure *closure = luaF_newLclosure(L, frozen->sizeupvalues);
  sky_findtwins(G(L));
  closure->p = frozen;
  setclLvalue2s(L, L->top.p, closure);
  api_incr_top(L);
  luaF_initupvals(L, closure);
  if (frozen->sizeupvalues > 0) {
    lua_pushglobaltable(L);
    lua_setupvalue(L, -2, 1);
  }
}

typedef struct Visitor { void (*visit)(void *, const void *); void *state; } Visitor;

static void visitvalue (Visitor visitor, const TValue *value) {
  if (ttislngstring(value)) visitor.visit(visitor.state, val_(value).gc);
}

static void visitobject (Visitor visitor, GCObject *object) {
  switch (object->tt) {
    case LUA_VLCL:
      visitor.visit(visitor.state, gco2lcl(object)->p);
      break;
    case LUA_VCCL:
      for (int i = 0; i < gco2ccl(object)->nupvalues; i++) visitvalue(visitor, &gco2ccl(object)->upvalue[i]);
      break;
    case LUA_VUPVAL:
      if (!upisopen(gco2upv(object))) visitvalue(visitor, gco2upv(object)->v.p);
      break;
    case LUA_VUSERDATA:
      for (int i = 0; i < gco2u(object)->nuvalue; i++) visitvalue(visitor, &gco2u(object)->uv[i].uv);
      break;
    case LUA_VTHREAD: {
      /* The whole stack: a slot above the top can come to lie below it without being written. */
      lua_State *thread = gco2th(object);
      for (StkId slot = thread->stack.p; slot != NULL && slot < thread->stack_last.p + EXTRA_STACK; slot++)
        visitvalue(visitor, s2v(slot));
      break;
    }
    case LUA_VTABLE: {
      Table *table = gco2t(object);
      for (unsigned i = luaH_realasize(table); i-- > 0;) visitvalue(visitor, &table->array[i]);
      for (int i = allocsizenode(table); i-- > 0;) {
        Node *node = gnode(table, i);
        visitvalue(visitor, gval(node));
        if (keytt(node) == ctb(LUA_VLNGSTR)) visitor.visit(visitor.state, gckey(node));
      }
      break;
    }
  }
}

/*
** Reports every prototype and long string that an unfreed object of the state refers to. The pointers are not
** followed, since what a dead object refers to may be gone already.
*/
void sky_visitcode (lua_State *L, void (*visit)(void *, const void *), void *state) {
  GCObject *lists[] = { G(L)->allgc, G(L)->finobj, G(L)->tobefnz };
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    for (GCObject *object = lists[i]; object != NULL; object = object->next) visitobject((Visitor){ visit, state }, object);
}
