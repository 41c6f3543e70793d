/* Whether two accesses can touch the same memory: the one test behind hazards and dependences. */
#ifndef KWG_OVERLAP_H
#define KWG_OVERLAP_H

#include "analysis/footprint.h"

typedef enum kwg_meeting {
    KWG_APART,
    KWG_POINTWISE, /* they meet only at equal points of one domain */
    KWG_CROSSING
} kwg_meeting;

/* By the cells alone, whether or not either writes. If `carried`, they are of different replays,
 * and the swaps between have brought them to one storage. */
kwg_meeting kwg_meet(const kwg_unit *unit, const kwg_access *a, const kwg_kernel *of_a,
                     const kwg_access *b, const kwg_kernel *of_b, bool carried);

static inline kwg_meeting kwg_overlap(const kwg_unit *unit, const kwg_access *a,
                                      const kwg_kernel *of_a, const kwg_access *b,
                                      const kwg_kernel *of_b)
{
    return kwg_meet(unit, a, of_a, b, of_b, false);
}

#endif
