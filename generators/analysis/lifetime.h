/* The lifetimes of temporaries: runs of uses, such that no read needs a write of an earlier run. */
#ifndef KWG_LIFETIME_H
#define KWG_LIFETIME_H

#include "analysis/dependence.h"

typedef enum kwg_unwritten {
    KWG_ALL_WRITTEN,
    KWG_NEVER_WRITTEN,  /* it reads cells that nothing writes, such as a halo that stays zero */
    KWG_NOT_YET_WRITTEN /* it may read cells that hold what an earlier replay left */
} kwg_unwritten;

typedef struct kwg_lifetime {
    int object;
    const kwg_use *uses;
    int use_count;
    kwg_unwritten unwritten;
    bool pointwise; /* each point has cells of its own, at one subscript: a register would do */
} kwg_lifetime;

/* By object, and then in order. */
typedef KWG_LIST(kwg_lifetime) kwg_lifetimes;

/* Refuses a read of a temporary that nothing has written. */
kwg_lifetimes kwg_find_lifetimes(const kwg_dependences *graph, kwg_arena *arena);

static inline int kwg_first_kernel(const kwg_lifetime *life)
{
    return kwg_kernel_of(life->uses->vertex);
}

static inline int kwg_last_kernel(const kwg_lifetime *life)
{
    return kwg_kernel_of(life->uses[life->use_count - 1].vertex);
}

#endif
