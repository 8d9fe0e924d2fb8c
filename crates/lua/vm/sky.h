/*
** What Skyloom adds to Lua, as far as Lua's own files need to know. src/sys.rs declares the rest for the host.
**
** Shared code (code.c, strings.c). A file is compiled once, and its prototypes and strings are copied out as black, old
** objects on no state's lists, which every collector passes over. All states use one hash seed, and look among the
** shared strings before they create a short one. A state may already hold a private copy of a string that is shared
** later; before shared code enters that state, both are marked as twins, and only twins are compared by their bytes.
**
** Frozen tables (frozen.c, references.c, renewal.c) are copied out in the same way, and every path that writes to a
** table refuses them. Their short strings must be freed with them, so most are not interned at all: they are "strays",
** twins from birth, and a table that takes one as a key is marked, so that a miss in it looks again by bytes.
**
** Interrupts (interrupt.c). Another thread sets a word, which the interpreter polls wherever a loop can turn. That
** needs no signal, leaves debug hooks alone, and reaches every coroutine and finalizer. The profiler asks by the same
** word, and is also answered where no loop can turn but much time may have passed: around a C function, and at a yield.
*/
#ifndef sky_h
#define sky_h

#include <string.h>

struct global_State;
struct CallInfo;

#define SKY_PRIVATE __attribute__((visibility("hidden")))

/* The least that a state may allocate between two minor collections. */
#define SKY_MINORFLOOR (16 * 1024)

/* ---- Threads ---- */

typedef struct SkyThread {
  void *host;            /* NULL in a state that a C module made for itself */
  const int *interrupt;  /* non-zero while the host wants a word */
  long long elapsed;     /* nanoseconds run while 'timed'; less the clock, while it is running */
  unsigned task;         /* the host's */
  unsigned short timed;
  unsigned short teaches;  /* the libraries that it opens become templates */
} SkyThread;

#define sky_thread(L) ((SkyThread *)lua_getextraspace(L) - 1)
#define sky_isinterrupted(L) __atomic_load_n(sky_thread(L)->interrupt, __ATOMIC_RELAXED)
#define sky_offersample(L, level) { if (l_unlikely(sky_isinterrupted(L))) skyloom_sample(L, level); }

SKY_PRIVATE extern const int sky_neverinterrupted;
SKY_PRIVATE void sky_interrupt (lua_State *L, const Instruction *pc);
SKY_PRIVATE void sky_settraps (lua_State *L);
SKY_PRIVATE long long sky_clock (void);

/* ---- Shared strings ---- */

#define SKY_SHARED 0x80  /* in 'marked'; Lua uses this bit only in its own tests */
#define SKY_TWIN 0x80    /* in 'extra', because collectors write to 'marked' without atomics */

#define SKY_MARKED (SKY_SHARED | bitmask(BLACKBIT) | G_OLD)

#define sky_isshared(o) ((o)->marked & SKY_SHARED)
#define sky_extra(s) __atomic_load_n(&(s)->extra, __ATOMIC_RELAXED)
#define sky_hastwin(s) (sky_extra(s) & SKY_TWIN)
#define sky_isstray(s) (sky_hastwin(s) && sky_isshared(s) && (s)->u.lnglen == 0)
#define sky_aretwins(a, b) ((a)->hash == (b)->hash && sky_havesamebytes(a, b))

/* Open addressing, read without a lock. A slot's hash is written before its string. */
typedef struct SkyStrings {
  unsigned mask;
  struct SkySlot { unsigned hash; TString *string; } *slots;
} SkyStrings;

SKY_PRIVATE extern SkyStrings *sky_strings;
SKY_PRIVATE extern unsigned sky_seed;
SKY_PRIVATE TString *sky_share (const char *text, size_t size);
SKY_PRIVATE TString *sky_alreadyshared (const TString *string);
SKY_PRIVATE const TString *sky_newestshared (void);
SKY_PRIVATE void sky_findtwins (struct global_State *g);
SKY_PRIVATE int sky_havesamebytes (const TString *a, const TString *b) __attribute__((pure));

static inline TString *sky_findshared (const char *text, size_t size, unsigned hash) {
  const SkyStrings *set = __atomic_load_n(&sky_strings, __ATOMIC_ACQUIRE);
  for (unsigned i = hash;; i++) {
    struct SkySlot *slot = &set->slots[i & set->mask];
    TString *string = __atomic_load_n(&slot->string, __ATOMIC_ACQUIRE);
    if (string == NULL || (slot->hash == hash && string->shrlen == size && memcmp(text, getshrstr(string), size) == 0))
      return string;
  }
}

/* ---- Blocks of shared objects ---- */

#define sky_aligned(size) (((size) + 7) & ~(size_t)7)

SKY_PRIVATE void *sky_newblock (size_t size);
SKY_PRIVATE void sky_sealblock (void *block, size_t size);
SKY_PRIVATE void sky_freeblock (void *block, size_t size);

SKY_PRIVATE size_t sky_measureproto (const Proto *proto);
SKY_PRIVATE Proto *sky_copyproto (const Proto *proto, void *place);

/* ---- Tables ---- */

#define SKY_STRAYKEYS 0x40  /* in 'flags', between the absent metamethods and BITRAS */

/* A frozen table knows its shortest path from the root, by which it is found again in a later version. */
typedef struct SkyFrozen {
  Table table;  /* its 'gclist' is the parent, or NULL */
  TValue key;   /* in the parent. Without a parent it is the id of the data for the root, and otherwise nil. */
} SkyFrozen;

#define sky_parent(frozen) ((const SkyFrozen *)(frozen)->table.gclist)
#define sky_checkwritable(L, table) { if (l_unlikely(sky_isshared(table))) sky_refusewrite(L); }

SKY_PRIVATE l_noret sky_refusewrite (lua_State *L) __attribute__((cold));
SKY_PRIVATE size_t sky_collisions (Table *table, const TValue *key);
SKY_PRIVATE const TValue *sky_nextpair (lua_State *L, const Table *table, size_t *cursor, TValue *key);
SKY_PRIVATE void sky_foreachobject (lua_State *L, void (*act)(void *, GCObject *), void *state);

/* ---- Loops ---- */

#define SKY_LOOPSLOTS 4

SKY_PRIVATE extern const lua_CFunction sky_next;
SKY_PRIVATE StkId sky_nextloop (struct CallInfo *frame, int *cursor);
SKY_PRIVATE Table *sky_loopsubject (StkId loop);
SKY_PRIVATE Table *sky_listloop (lua_State *L, StkId loop);

/* ---- Libraries ---- */

SKY_PRIVATE void sky_rememberlibrary (lua_State *L, const void *library);
SKY_PRIVATE int sky_recalllibrary (lua_State *L, const void *library);

/* ---- Provided by the host ---- */

enum { SKY_CONTINUE, SKY_RAISE, SKY_ABANDON };
int skyloom_interrupted (lua_State *L);
void skyloom_sample (lua_State *L, int level);
void skyloom_task_closed (lua_State *L, lua_State *task);
int skyloom_file_exists (lua_State *L, const char *path);
int skyloom_refuse_library (lua_State *L, const char *path);
int skyloom_load_file (lua_State *L, const char *path, const char *mode);

#endif
