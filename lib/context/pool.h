/* A context's expressions and what they can name. */
#ifndef KWI_POOL_H
#define KWI_POOL_H

#include "context/symbol.h"

/* The low bits of a kw_expr's owner, which a pool's own number leaves free. */
enum { KWI_TAG_BITS = 8 };

/* Symbols in the graph are the ids of kwi_symbols. */
typedef struct kwi_pool {
    kw_context *context;
    uint64_t owner; /* no other pool of the process has had it; 0 while closed */
    kwg_arena arena;
    kwg_graph graph;
    KWG_LIST(int) scopes; /* the number of nodes when each began */
    kwi_symbol_table symbols;

    /* Choices among bare literals that have been given `typed_as`, in `scratch`. */
    kwg_arena scratch;
    kwg_walk typed;
    unsigned typed_as;

    kw_kernel *kernels;
    int64_t kernels_made;
} kwi_pool;

/* Opens the zeroed pool of a context. */
kw_status kwi_pool_open(kwi_pool *pool, kw_context *context);

/* Destroys the symbols that are left, after kernels are gone. Accepts a zeroed pool. */
void kwi_pool_close(kwi_pool *pool);

/* The open pool with that number, or NULL. Any thread may ask. */
kwi_pool *kwi_pool_with_owner(uint64_t owner);

#endif
