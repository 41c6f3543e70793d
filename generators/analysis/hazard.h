/* Races between the points of one kernel, on the cells of arrays. */
#ifndef KWG_HAZARD_H
#define KWG_HAZARD_H

#include "analysis/footprint.h"

/* Refuses a kernel whose points could race or, if it is declared independent, certainly do. It
 * allocates nothing. */
void kwg_judge_hazards(const kwg_unit *unit, const kwg_footprint *footprint, bool rehearses,
                       kwg_escape *escape);

#endif
