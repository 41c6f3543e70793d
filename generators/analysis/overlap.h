/* Whether two accesses, or two kernels, can touch the same memory. */
#ifndef KWG_OVERLAP_H
#define KWG_OVERLAP_H

#include "analysis/footprint.h"

/* From the weakest to the strongest. */
typedef enum kwg_dependence {
    KWG_APART,
    KWG_ORDERED, /* what runs once in the later kernel needs the earlier one; a launch can hold both
                  */
    KWG_POINTWISE, /* they meet only at equal points of one domain */
    KWG_CROSSING
} kwg_dependence;

/* By the cells alone, whether or not either writes. Never KWG_ORDERED. */
kwg_dependence kwg_overlap(const kwg_unit *unit, const kwg_access *a, const kwg_kernel *of_a,
                           const kwg_access *b, const kwg_kernel *of_b);

typedef struct kwg_relation {
    kwg_dependence dependence;
    int object; /* the array or scalar that causes it; -1 for printing */
} kwg_relation;

kwg_relation kwg_relate(const kwg_unit *unit, const kwg_footprint *earlier,
                        const kwg_footprint *later);

bool kwg_touches_memory(const kwg_footprint *footprint, int memory);

#endif
