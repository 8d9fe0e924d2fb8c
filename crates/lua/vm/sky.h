/*
** What Skyloom adds to Lua, as far as Lua's own files need to know. src/vm/sys.rs declares the rest for the host.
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
** word, and is also answered where no loop can turn: before a C function, at every return, and at a yield.
*/
#ifndef sky_h
#define sky_h

#include <stdint.h>
#include <string.h>

struct global_State;
struct CallInfo;

#define SKY_PRIVATE __attribute__((visibility("hidden")))
#define SKY_INLINE inline __attribute__((always_inline))

/* The least that a state may allocate between two minor collections. */
#define SKY_MINORFLOOR (16 * 1024)

/* ---- Threads ---- */

typedef struct SkyThread {
  void *host;            /* NULL in a state that a C module made for itself */
  const int *interrupt;  /* non-zero while the host wants a word */
  const int *attention;  /* the same word, or a 1 while the thread has a hook; so one test serves for both */
  long long elapsed;     /* nanoseconds run while 'timed'; less the clock, while it is running */
  unsigned task;         /* the host's */
  unsigned short timed;
  unsigned short teaches;  /* the libraries that it opens become templates */
} SkyThread;

#define sky_thread(L) ((SkyThread *)lua_getextraspace(L) - 1)
#define sky_isinterrupted(L) __atomic_load_n(sky_thread(L)->interrupt, __ATOMIC_RELAXED)
#define sky_needsattention(L) __atomic_load_n(sky_thread(L)->attention, __ATOMIC_RELAXED)
#define sky_notehook(L) (sky_thread(L)->attention = (L)->hookmask ? &sky_hooked : sky_thread(L)->interrupt)
#define sky_offersample(L, level) { if (l_unlikely(sky_isinterrupted(L))) skyloom_sample(L, level); }

SKY_PRIVATE extern const int sky_neverinterrupted, sky_hooked;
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

/* Two words that between them hold every one of 1 to 16 bytes. */
static SKY_INLINE void sky_readwords (const char *text, size_t size, uint64_t words[2]) {
  uint32_t halves[2];
  if (size >= 8) {
    memcpy(&words[0], text, 8);
    memcpy(&words[1], text + size - 8, 8);
  }
  else if (size >= 4) {
    memcpy(&halves[0], text, 4);
    memcpy(&halves[1], text + size - 4, 4);
    words[0] = halves[0], words[1] = halves[1];
  }
  else words[0] = cast_byte(text[0]) << 8 | cast_byte(text[size / 2]), words[1] = cast_byte(text[size - 1]);
}

static inline uint64_t sky_fold (uint64_t a, uint64_t b) {
  unsigned __int128 product = (unsigned __int128)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Both factors are masked by the seed, so that a peer cannot choose a text that makes one of them zero. */
static SKY_INLINE unsigned sky_hash (const char *text, size_t size, unsigned seed) {
  const uint64_t golden = 0x9e3779b97f4a7c15, mask = (seed | 1ULL << 32) * golden;
  uint64_t words[2] = { 0, 0 }, state = (mask << 32 | mask >> 32) + size * golden;
  for (; size > 16; text += 16, size -= 16) {
    sky_readwords(text, 16, words);
    state = sky_fold(words[0] ^ mask, words[1] ^ state);
  }
  if (size > 0) sky_readwords(text, size, words);
  return (unsigned)sky_fold(sky_fold(words[0] ^ mask, words[1] ^ state), golden);
}

/* Whether a short string has these bytes. */
static SKY_INLINE int sky_spells (const TString *string, const char *text, size_t size) {
  uint64_t own[2], other[2];
  if (string->shrlen != size) return 0;
  if (size - 1 >= 16) return memcmp(text, getshrstr(string), size) == 0;
  sky_readwords(getshrstr(string), size, own);
  sky_readwords(text, size, other);
  return own[0] == other[0] && own[1] == other[1];
}

static SKY_INLINE TString *sky_findshared (const char *text, size_t size, unsigned hash) {
  const SkyStrings *set = __atomic_load_n(&sky_strings, __ATOMIC_ACQUIRE);
  for (unsigned i = hash;; i++) {
    struct SkySlot *slot = &set->slots[i & set->mask];
    TString *string = __atomic_load_n(&slot->string, __ATOMIC_ACQUIRE);
    if (string == NULL || (slot->hash == hash && sky_spells(string, text, size))) return string;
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
