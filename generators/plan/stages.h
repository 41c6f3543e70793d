/* The stages of planning, in the order that kwg_compile runs them. */
#ifndef KWG_STAGES_H
#define KWG_STAGES_H

#include "plan/plan.h"

/* grouping.c: kernels into parts and groups, from nothing. */
void kwg_plan_groups(kwg_plan *plan, kwg_arena *scratch);

/* How many memories a call can take as arguments. */
int kwg_memory_limit(const kwg_target *target);

/* temporaries.c: refuses reads of what nothing wrote; finds which need no memory; and gives the
 * others scratch, shared where `share` allows. */
void kwg_check_temporaries(kwg_plan *plan, kwg_arena *scratch);
void kwg_plan_registers(kwg_plan *plan, kwg_arena *scratch);
void kwg_plan_zeroing(kwg_plan *plan, kwg_arena *scratch);
void kwg_plan_scratch(kwg_plan *plan, bool share, kwg_arena *scratch);

/* recompute.c: rewrites readers of cheap temporaries to compute them. False if it found none. */
bool kwg_plan_recompute(kwg_plan *plan, kwg_arena *scratch);

/* traffic.c: the bytes that kernels move; and the bytes that they touch, however often. */
int64_t kwg_traffic(const kwg_plan *plan, const int *kernels, int count, kwg_arena *scratch);
int64_t kwg_working_set(const kwg_plan *plan, kwg_arena *scratch);

/* vectors.c: a lowered part's width, alignment, prefetches and streaming stores. */
void kwg_plan_vectors(const kwg_plan *plan, kwg_part *part, bool exceeds_cache, kwg_arena *scratch);

/* Whether a vector access covers neighbouring cells, and whether it is aligned in an anchored part.
 */
bool kwg_is_contiguous(const kwg_unit *unit, const kwg_body *body, const kwg_instruction *access);
bool kwg_is_aligned(const kwg_unit *unit, const kwg_part *part, const kwg_instruction *access);

/* Whether, on a grid, it is a few cells from a vector that one instruction can load. */
bool kwg_is_near_aligned(const kwg_unit *unit, const kwg_part *part, const kwg_instruction *access);

/* tiling.c */
void kwg_plan_tiling(kwg_plan *plan, kwg_arena *scratch);

/* geometry.c: blocks and launch sizes, from the kernels' boxes. It allocates nothing. */
void kwg_plan_geometry(kwg_plan *plan);

/* Work-items in a work-group of a group's first call, unless it is a work-group kernel. */
int64_t kwg_group_items(const kwg_plan *plan, const kwg_group *group);
int64_t kwg_finish_items(const kwg_target *target);

#endif
