/* Two points that race, found by rehearsing a few: for loops, conditions and subscripts that affine
 * forms do not describe. */
#ifndef KWG_WITNESSES_H
#define KWG_WITNESSES_H

#include "lower/lower.h"

typedef enum kwg_evidence {
    KWG_NO_EVIDENCE,
    KWG_LIKELY, /* unless scalars keep all points out of a loop or a branch */
    KWG_CERTAIN
} kwg_evidence;

/* The first side writes. */
typedef struct kwg_race {
    kwg_evidence evidence;
    int64_t point[2][3];
    int object[2];
    const kwg_statement *statement[2];
    bool both_write;
} kwg_race;

kwg_race kwg_rehearse_points(const kwg_unit *unit, const kwg_kernel *kernel, kwg_escape *escape);

#endif
