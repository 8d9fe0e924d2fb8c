/* Strings and compiled code that every state in the process can use. See sky.h. */
#define LUA_CORE
#define _DEFAULT_SOURCE
#include "lprefix.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "lua.h"

#include "lapi.h"
#include "lfunc.h"
#include "lgc.h"
#include "lopcodes.h"
#include "lstring.h"

static void markshared (GCObject *object) {
  object->next = NULL;
  object->marked = SKY_SHARED | bitmask(BLACKBIT) | G_OLD;
}

/*
** ---- Strings ----
** Any state may pick up any of them, so they are never freed; each distinct text is kept once. The short ones are
** chained, newest first, through 'next', and numbered in 'u.lnglen'. They have no other use for either field.
*/

static pthread_mutex_t writer = PTHREAD_MUTEX_INITIALIZER;
static struct SkySlot noslots[1];
static SkyStrings nostrings = { 0, noslots };
static size_t stringcount;
static TString *newest;

SkyStrings *sky_strings = &nostrings;
unsigned sky_seed;

const TString *sky_newestshared (void) {
  return __atomic_load_n(&newest, __ATOMIC_ACQUIRE);
}

static size_t serial (const TString *shared) {
  return shared ? shared->u.lnglen : 0;
}

static void place (SkyStrings *set, TString *string) {
  unsigned i = string->hash;
  while (set->slots[i & set->mask].string != NULL) i++;
  set->slots[i & set->mask].hash = string->hash;
  __atomic_store_n(&set->slots[i & set->mask].string, string, __ATOMIC_RELEASE);
}

/* Keeps the set at most half full. A reader may still be in the old one, so that stays. */
static int makeroom (void) {
  SkyStrings *old = sky_strings, *set;
  size_t size = old->mask ? 2 * ((size_t)old->mask + 1) : 2048;
  if (2 * stringcount < old->mask) return 1;
  if ((set = calloc(1, sizeof *set + size * sizeof *set->slots)) == NULL) return 0;
  set->mask = cast_uint(size - 1);
  set->slots = (struct SkySlot *)(set + 1);
  for (size_t i = 0; i <= old->mask; i++)
    if (old->slots[i].string != NULL) place(set, old->slots[i].string);
  __atomic_store_n(&sky_strings, set, __ATOMIC_RELEASE);
  return 1;
}

static TString *create (const char *text, size_t size, unsigned hash, lu_byte reserved) {
  int isshort = size <= LUAI_MAXSHORTLEN;
  TString *string = makeroom() ? calloc(1, sizelstring(size)) : NULL;
  if (string == NULL) return NULL;
  markshared((GCObject *)string);
  string->tt = isshort ? LUA_VSHRSTR : LUA_VLNGSTR;
  string->hash = hash;
  string->extra = isshort ? reserved : 1;  /* a long one has its hash, and so is never written to */
  string->shrlen = isshort ? cast_byte(size) : 0xFF;
  string->u.lnglen = isshort ? serial(newest) + 1 : size;
  if (isshort) string->next = (GCObject *)newest;
  memcpy(getstr(string), text, size);
  place(sky_strings, string);
  stringcount++;
  if (isshort) __atomic_store_n(&newest, string, __ATOMIC_RELEASE);
  return string;
}

static TString *share (const char *text, size_t size, lu_byte reserved) {
  unsigned hash = luaS_hash(text, size, sky_seed);
  TString *string;
  /* Always under the lock: a string that is found must also be on the chain. */
  pthread_mutex_lock(&writer);
  string = sky_findshared(text, size, hash);
  if (string == NULL) string = create(text, size, hash, reserved);
  pthread_mutex_unlock(&writer);
  return string;
}

/* The shared string with this text, or NULL if memory has run out. */
TString *sky_share (const char *text, size_t size) {
  return share(text, size, 0);
}

/* Sets the hash seed. It must come before any state that will run shared code. */
void sky_setseed (unsigned seed) {
  sky_seed = seed;
}

/* Shares every short string that a state holds. */
void sky_shareall (lua_State *L) {
  stringtable *table = &G(L)->strt;
  for (int i = 0; i < table->size; i++)
    for (TString *string = table->hash[i]; string != NULL; string = string->u.hnext)
      share(getshrstr(string), string->shrlen, string->extra & ~SKY_TWIN);
}

int sky_aretwins (const TString *a, const TString *b) {
  return a->hash == b->hash && a->shrlen == b->shrlen && memcmp(getshrstr(a), getshrstr(b), a->shrlen) == 0;
}

static void marktwins (TString *private, TString *shared) {
  private->extra |= SKY_TWIN;
  if (!sky_hastwin(shared)) __atomic_fetch_or(&shared->extra, SKY_TWIN, __ATOMIC_RELAXED);
}

/* Marks the twins among the strings shared since the last call, by walking whichever list is shorter. */
static void findtwins (global_State *g) {
  stringtable *table = &g->strt;
  TString *latest = (TString *)sky_newestshared();
  if (serial(latest) - serial(g->lastshared) <= (size_t)table->size) {
    for (TString *shared = latest; shared != g->lastshared; shared = (TString *)shared->next)
      for (TString *own = table->hash[lmod(shared->hash, table->size)]; own != NULL; own = own->u.hnext)
        if (sky_aretwins(own, shared)) marktwins(own, shared);
  }
  else {
    for (int i = 0; i < table->size; i++)
      for (TString *own = table->hash[i]; own != NULL; own = own->u.hnext) {
        TString *shared = sky_findshared(getshrstr(own), own->shrlen, own->hash);
        if (shared != NULL) marktwins(own, shared);
      }
  }
  g->lastshared = latest;
}

/*
** ---- Code ----
** A file's prototypes lie in one block, the main one first. The functions below recurse only as deep as the compiler
** or the bytecode loader has just done.
*/

#define aligned(size) (((size) + 7) & ~(size_t)7)

#define FOR_EACH_VECTOR(act) \
  act(code, sizecode) act(k, sizek) act(p, sizep) act(upvalues, sizeupvalues) \
  act(lineinfo, sizelineinfo) act(abslineinfo, sizeabslineinfo) act(locvars, sizelocvars)

static size_t measure (const Proto *proto) {
  size_t size = aligned(sizeof *proto);
#define ADD(field, count) size += aligned(proto->count * sizeof *proto->field);
  FOR_EACH_VECTOR(ADD)
  for (int i = 0; i < proto->sizep; i++) size += measure(proto->p[i]);
  return size;
}

typedef struct Freezer { char *next; int failed; } Freezer;

static void *copy (Freezer *freezer, const void *from, size_t size) {
  char *to = freezer->next;
  freezer->next += aligned(size);
  return size ? memcpy(to, from, size) : NULL;
}

static TString *freezestring (Freezer *freezer, TString *string) {
  TString *shared = string == NULL || sky_isshared(string) ? string : sky_share(getstr(string), tsslen(string));
  freezer->failed |= string != NULL && shared == NULL;
  return shared;
}

static Proto *freezeproto (Freezer *freezer, const Proto *original) {
  Proto *proto = copy(freezer, original, sizeof *proto);
  markshared((GCObject *)proto);
  proto->gclist = NULL;
#define COPY(field, count) proto->field = copy(freezer, proto->field, proto->count * sizeof *proto->field);
  FOR_EACH_VECTOR(COPY)
  proto->source = freezestring(freezer, proto->source);
  for (TValue *constant = proto->k; constant != proto->k + proto->sizek; constant++)
    if (ttisstring(constant)) val_(constant).gc = (GCObject *)freezestring(freezer, tsvalue(constant));
  for (int i = 0; i < proto->sizeupvalues; i++) proto->upvalues[i].name = freezestring(freezer, proto->upvalues[i].name);
  for (int i = 0; i < proto->sizelocvars; i++) proto->locvars[i].varname = freezestring(freezer, proto->locvars[i].varname);
  for (int i = 0; i < proto->sizep; i++) proto->p[i] = freezeproto(freezer, proto->p[i]);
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
  Freezer freezer = { allocate(*size = measure(original)), 0 };
  Proto *frozen = freezer.next ? freezeproto(&freezer, original) : NULL;
  if (frozen == NULL) return NULL;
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
  findtwins(G(L));
  closure->p = frozen;
  setclLvalue2s(L, L->top.p, closure);
  api_incr_top(L);
  luaF_initupvals(L, closure);
  if (frozen->sizeupvalues > 0) {
    lua_pushglobaltable(L);
    lua_setupvalue(L, -2, 1);
  }
}

/* Reports the prototype of every closure that a state has not yet freed. */
void sky_visitcode (lua_State *L, void (*visit)(void *, const Proto *), void *visitor) {
  for (GCObject *object = G(L)->allgc; object != NULL; object = object->next) {
    /* A dead closure's private prototype may be gone already, so the pointer is not followed. */
    if (object->tt == LUA_VLCL) visit(visitor, gco2lcl(object)->p);
  }
}
