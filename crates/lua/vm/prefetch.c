/* Fetching tables and coroutines into the processor's cache ahead of their use.

   A service with thousands of players finds each one's tables in main memory, and Lua would wait for one field after
   another. These ask for all the fields of several tables at once. Nothing here changes a value, allocates or raises. */

#define CACHELINE 64
/* A larger table is an index, of which little will be read. */
#define MAXFETCHEDNODES 64
/* Tables that are fetched side by side. */
#define GROUP 16
#define MAXPLANDEPTH 4
/* The values at the top of a stack that a resumed function is likely to read. */
#define FETCHEDSLOTS 16

static void fetchspan (const void *start, const void *end) {
  for (const char *at = start; at < (const char *)end; at += CACHELINE) __builtin_prefetch(at);
  __builtin_prefetch((const char *)end - 1);
  __asm__ volatile ("");  /* or GCC finds that the function has no effect, and drops its calls */
}

static void fetchfields (const Table *table) {
  if (sizenode(table) <= MAXFETCHEDNODES) fetchspan(table->node, gnode(table, sizenode(table)));
}

static int gather (Table **group, int count, const TValue *value) {
  if (!ttistable(value)) return count;
  group[count] = hvalue(value);
  __builtin_prefetch(group[count]);
  return count + 1;
}

static void fetchgroup (Table *const *group, int count, Table *plan, int depth) {
  for (int i = 0; i < count; i++) fetchfields(group[i]);
  for (const Node *step = plan->node; step < gnode(plan, sizenode(plan)); step++) {
    if (!ttistable(gval(step)) || !keyisshrstr(step)) continue;
    Table *inner[GROUP];
    int found = 0;
    for (int i = 0; i < count; i++) found = gather(inner, found, luaH_getshortstr(group[i], keystrval(step)));
    if (found > 0 && depth < MAXPLANDEPTH) fetchgroup(inner, found, hvalue(gval(step)), depth + 1);
  }
}

void sky_prefetch (Table *table) {
  fetchfields(table);
}

/* Fetches every 'stride'th item of 'list', or what 'index' has under it. 'plan' is a tree of the fields to go on into. */
void sky_prefetchall (Table *list, unsigned stride, Table *plan, Table *index) {
  lua_Unsigned length = luaH_getn(list);
  for (lua_Unsigned at = 1; at <= length;) {
    Table *group[GROUP];
    int count = 0;
    for (; count < GROUP && at <= length; at += stride) {
      const TValue *item = luaH_getint(list, l_castU2S(at));
      count = gather(group, count, index != NULL ? luaH_get(index, item) : item);
    }
    fetchgroup(group, count, plan, 0);
  }
}

/* Each pass reads what the one before has asked for. An entry may be NULL. */
void sky_prefetchthreads (lua_State *const *threads, int count) {
  for (int i = 0; i < count; i++) {
    if (threads[i] != NULL) fetchspan(fromstate(threads[i]), threads[i] + 1);
  }
  for (int i = 0; i < count; i++) {
    const lua_State *L = threads[i];
    if (L == NULL) continue;
    fetchspan(L->ci, L->ci + 1);
    fetchspan(L->top.p - L->stack.p > FETCHEDSLOTS ? L->top.p - FETCHEDSLOTS : L->stack.p, L->top.p + 1);
  }
  for (int i = 0; i < count; i++) {
    const CallInfo *caller = threads[i] != NULL ? threads[i]->ci->previous : NULL;
    if (caller != NULL) fetchspan(caller, caller + 1);
  }
}
