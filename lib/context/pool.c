#include "context/pool.h"

#include "base/error.h"
#include "context/context.h"

#include <stdatomic.h>

enum { SLOT_BITS = 12, SLOTS = 1 << SLOT_BITS };

/* An expression names its pool through this table, so one that outlives it is harmless. */
static struct registration {
    _Atomic uint64_t owner;
    kwi_pool *_Atomic pool;
} registry[SLOTS];

static struct registration *registration_of(uint64_t owner)
{
    return &registry[(owner >> KWI_TAG_BITS) % SLOTS];
}

kw_status kwi_pool_open(kwi_pool *pool, kw_context *context)
{
    static _Atomic uint64_t serials;
    const uint64_t serial = atomic_fetch_add(&serials, 1) + 1;
    pool->context = context;
    pool->graph.arena = &pool->arena;
    for (uint64_t slot = 0; slot < SLOTS; slot++) {
        kwi_pool *none = NULL;
        if (atomic_compare_exchange_strong(&registry[slot].pool, &none, pool)) {
            pool->owner = (serial << SLOT_BITS | slot) << KWI_TAG_BITS;
            atomic_store(&registry[slot].owner, pool->owner);
            return KW_OK;
        }
    }
    return kwi_fail(KW_ERROR_LIMIT, "%d contexts are open, which is the limit; close some", SLOTS);
}

void kwi_pool_close(kwi_pool *pool)
{
    if (!pool->owner)
        return;
    kwi_symbols_close(&pool->symbols);
    kwg_arena_free(&pool->arena);
    kwg_arena_free(&pool->scratch);
    atomic_store(&registration_of(pool->owner)->owner, 0);
    atomic_store(&registration_of(pool->owner)->pool, NULL);
    *pool = (kwi_pool){0};
}

kwi_pool *kwi_pool_with_owner(uint64_t owner)
{
    struct registration *entry = registration_of(owner);
    return owner && atomic_load(&entry->owner) == owner ? atomic_load(&entry->pool) : NULL;
}

kw_status kw_scope_begin(kw_context *context)
{
    const kw_status status = kwi_context_enter(context);
    if (status)
        return status;
    kwi_pool *pool = &context->pool;
    if (!KWG_RESERVE(&pool->arena, pool->scopes))
        return kwi_out_of_memory();
    pool->scopes.at[pool->scopes.count++] = pool->graph.nodes.count;
    return KW_OK;
}

kw_status kw_scope_end(kw_context *context)
{
    const kw_status status = kwi_context_enter(context);
    if (status)
        return status;
    kwi_pool *pool = &context->pool;
    if (!pool->scopes.count)
        return kwi_fail(KW_ERROR_STATE,
                        "no scope is open; each kw_scope_end needs a kw_scope_begin");
    kwg_graph_truncate(&pool->graph, pool->scopes.at[--pool->scopes.count]);
    kwg_map_clear(&pool->typed.results);
    return KW_OK;
}
