/* The short strings that every state in the process can use. See sky.h. */
#define LUA_CORE
#include "lprefix.h"

#include <pthread.h>
#include <stdlib.h>

#include "lua.h"

#include "lgc.h"
#include "lstring.h"

/*
** Any state may pick up any of them, so they are never freed; each distinct text is kept once. They are chained,
** newest first, through 'next', and numbered in 'u.lnglen'. They have no other use for either field.
*/

static pthread_mutex_t writer = PTHREAD_MUTEX_INITIALIZER;
static struct SkySlot noslots[1];
static SkyStrings nostrings = { 0, noslots };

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
  if (2 * serial(newest) < old->mask) return 1;
  if ((set = calloc(1, sizeof *set + size * sizeof *set->slots)) == NULL) return 0;
  set->mask = cast_uint(size - 1);
  set->slots = (struct SkySlot *)(set + 1);
  for (size_t i = 0; i <= old->mask; i++)
    if (old->slots[i].string != NULL) place(set, old->slots[i].string);
  __atomic_store_n(&sky_strings, set, __ATOMIC_RELEASE);
  return 1;
}

static TString *create (const char *text, size_t size, unsigned hash, lu_byte reserved) {
  TString *string = makeroom() ? calloc(1, sizelstring(size)) : NULL;
  if (string == NULL) return NULL;
  string->marked = SKY_MARKED;
  string->tt = LUA_VSHRSTR;
  string->hash = hash;
  string->extra = reserved;
  string->shrlen = cast_byte(size);
  string->u.lnglen = serial(newest) + 1;
  string->next = (GCObject *)newest;
  memcpy(getshrstr(string), text, size);
  place(sky_strings, string);
  __atomic_store_n(&newest, string, __ATOMIC_RELEASE);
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

/* The shared string with this short text, or NULL if memory has run out. */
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

/* The shared string with the text of this short one, if there is any. */
TString *sky_alreadyshared (const TString *string) {
  TString *shared;
  pthread_mutex_lock(&writer);
  shared = sky_findshared(getshrstr(string), string->shrlen, string->hash);
  pthread_mutex_unlock(&writer);
  return shared;
}

int sky_havesamebytes (const TString *a, const TString *b) {
  return sky_spells(a, getshrstr(b), b->shrlen);
}

static void marktwins (TString *private, TString *shared) {
  private->extra |= SKY_TWIN;
  if (!sky_hastwin(shared)) __atomic_fetch_or(&shared->extra, SKY_TWIN, __ATOMIC_RELAXED);
}

/* Marks the twins among the strings shared since the last call, by walking whichever list is shorter. */
void sky_findtwins (global_State *g) {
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
