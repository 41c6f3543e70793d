/* The compiler's front door: from a unit to a plan, which kernels, mergers and sequences share. */
#ifndef KWG_COMPILE_H
#define KWG_COMPILE_H

#include "loops/commands.h"

/* Compiles `unit`, which it may rewrite, into `plan`, which lives in the unit's arena. Both arenas
 * have the escape through which it refuses. Bodies and loop nests last as long as `scratch`. If
 * `dump` is not NULL, each pass prints its result there. */
void kwg_compile(kwg_plan *plan, kwg_unit *unit, kwg_arena *scratch, kwg_text *dump);

/* Gives the only kernel of a plan a new range, without new source or any allocation. False if that
 * cannot be, and the plan must be made again; that also tells what is wrong, if anything is. */
bool kwg_plan_move(kwg_plan *plan, const kwg_domain *domain);

/* The plan in words. */
const char *kwg_explain(const kwg_plan *plan, kwg_arena *arena);

/* Of the plain schedule. */
int kwg_plan_launches(const kwg_plan *plan);

#endif
