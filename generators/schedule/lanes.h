/* How the lanes of a vector read memory, and what follows for their number. */
#ifndef KWG_LANES_H
#define KWG_LANES_H

#include "schedule/schedule.h"

/* Loads that are not contiguous, but take only two loads and a shuffle. */
typedef enum kwg_shuffle {
    KWG_NO_SHUFFLE,
    KWG_EVERY_OTHER, /* as u[2*i + 1] */
    KWG_EACH_TWICE   /* as u[i >> 1] */
} kwg_shuffle;

kwg_shuffle kwg_shuffle_of(const kwg_unit *unit, const kwg_body *body, const kwg_instruction *load);

/* Whether it is a loop that runs until its last lane leaves. */
bool kwg_is_masked_loop(const kwg_body *body, const kwg_instruction *loop);

/* Whether such loops go through memory, and each point its own way, as along the rows of a sparse
 * matrix. Vectors would gather every cell, and wait for the longest row. */
bool kwg_walks_apart(const kwg_unit *unit, const kwg_body *body);

#endif
