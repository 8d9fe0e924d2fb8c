/*
** Every service opens the same libraries. A table of shared names and plain C functions is the same bytes in every
** state, so each is built once, before any service starts, and afterwards copied.
*/
#define LUA_CORE
#include "lprefix.h"

#include <stdlib.h>

#include "lua.h"

#include "lstate.h"
#include "ltable.h"

typedef struct Template {
  const struct Template *next;
  const void *library;  /* the address of its static list of functions */
  int size, lastfree;
  Node nodes[];
} Template;

static const Template *templates;

/* Remembers the table on top as what 'library' gives, if it holds nothing that belongs to this state. */
void sky_rememberlibrary (lua_State *L, const void *library) {
  Table *table = hvalue(s2v(L->top.p - 1));
  int size = allocsizenode(table);
  Template *template;
  for (int i = 0; i < size; i++) {
    Node *node = gnode(table, i);
    if (iscollectable(gval(node)) || (keyiscollectable(node) && !sky_isshared(gckey(node)))) return;
  }
  if (size == 0 || (template = malloc(sizeof *template + size * sizeof(Node))) == NULL) return;
  *template = (Template){ templates, library, size, cast_int(table->lastfree - table->node) };
  memcpy(template->nodes, table->node, size * sizeof(Node));
  __atomic_store_n(&templates, template, __ATOMIC_RELEASE);
}

/* Fills the table on top from the template of 'library', if there is one and the table is empty. */
int sky_recalllibrary (lua_State *L, const void *library) {
  const Template *template = __atomic_load_n(&templates, __ATOMIC_ACQUIRE);
  Table *table;
  while (template != NULL && template->library != library) template = template->next;
  if (template == NULL) return 0;
  table = hvalue(s2v(L->top.p - 1));
  for (int i = 0; i < allocsizenode(table); i++)
    if (!isempty(gval(gnode(table, i)))) return 0;
  if (allocsizenode(table) != template->size) luaH_resize(L, table, luaH_realasize(table), template->size);
  memcpy(table->node, template->nodes, template->size * sizeof(Node));
  table->lastfree = table->node + template->lastfree;
  invalidateTMcache(table);
  return 1;
}
