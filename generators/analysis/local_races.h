/* Races on local arrays. */
#ifndef KWG_LOCAL_RACES_H
#define KWG_LOCAL_RACES_H

#include "lower/lower.h"

/* Refuses a work-group kernel in which two points of a group meet at a cell of a local array with
 * no barrier between them. */
void kwg_judge_local_arrays(const kwg_unit *unit, int index, kwg_arena *scratch);

#endif
