/* The strategies, in the order that kwg_compile runs them. Each asks whether it applies and pays,
 * and then rewrites the unit or makes a tree; if not, it records why. */
#ifndef KWG_STRATEGIES_H
#define KWG_STRATEGIES_H

#include "schedule/schedule.h"

/* storage.c: finds the dependences and the temporaries' lifetimes, from nothing. */
void kwg_survey(kwg_scheduling *plan, kwg_arena *scratch);

/* fuse.c: kernels into stages and stages into launches, from nothing: the plain schedule. */
kwg_tree *kwg_fuse(kwg_scheduling *plan, kwg_arena *scratch);

/* storage.c: gives each lifetime its home, now that the stages are known. */
void kwg_find_homes(kwg_scheduling *plan);

/* inline.c: rewrites the readers of cheap temporaries to compute them. False if it found none. */
bool kwg_inline(kwg_scheduling *plan, kwg_arena *scratch);

/* pipeline.c. The first says whether a temporary could gain from a ring. The second gathers kernels
 * into pipelines, and is false if it found none. The third gives the fused ones their margins and
 * tiles; it is false if one had to be given up, and the unit must be fused again. */
bool kwg_wants_rings(const kwg_scheduling *plan);
bool kwg_find_pipelines(kwg_scheduling *plan, kwg_arena *scratch);
bool kwg_shape_pipelines(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch);

/* pipeline.c: bytes of all its rings, for each point of a row or plane. */
double kwg_ring_bytes(const kwg_unit *unit, const kwg_pipeline *pipeline, int64_t front);

/* chains.c: joins launches of sweeps; and whether a dependence between two stays on one line. */
void kwg_chain_sweeps(kwg_scheduling *plan, kwg_tree *plain);
bool kwg_stays_on_line(const kwg_scheduling *plan, const kwg_dependence *edge);

/* storage.c: clears the scratch that needs it; and gives out buffers, shared where `share` allows.
 */
void kwg_clear_scratch(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch);
void kwg_assign_scratch(kwg_scheduling *plan, kwg_tree *plain, bool share, kwg_arena *scratch);

/* tiles.c and share.c: each adds its schedules, or says why not. */
void kwg_tile_in_time(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch);
void kwg_share_launches(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch);

/* fused_tiles.c: likewise for a GPU's stages that pass temporaries; and whether it will be asked.
 */
void kwg_fuse_in_tiles(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch);
bool kwg_may_fuse_stages(const kwg_unit *unit);

/* Whether a kernel could join its producers in such tiles, which hold no reduction. */
bool kwg_may_join_tiles(const kwg_scheduling *plan, int kernel);

/* one_group.c: the same, for a GPU's shared launches. */
void kwg_share_one_group(kwg_scheduling *plan, kwg_tree *plain);

/* lags.c: the span of the stages under a tile node, and their lags. Returns why they have none. */
const char *kwg_find_lags(const kwg_scheduling *plan, kwg_tree *tile, bool carried,
                          kwg_arena *scratch);

/* verify.c: whether a dependence is on a temporary that each replay and tile has for itself; and
 * its distance between the positions of its stages, with their margins and blocks. */
bool kwg_is_private(const kwg_scheduling *plan, const kwg_dependence *edge);
kwg_interval kwg_stage_distance(const kwg_scheduling *plan, const kwg_dependence *edge, int axis);
kwg_interval kwg_stage_offset(const kwg_scheduling *plan, const kwg_use *use, int axis);

/* tiles.c: cuts an axis into tiles of at least `width`; false if none fits around a periodic one.
 */
bool kwg_cut_axis(kwg_tiles *tiles, int index, int64_t width);

/* bodies.c */
void kwg_lower_stages(kwg_scheduling *plan, kwg_arena *scratch);

/* vectors.c: chooses how each leaf of a schedule goes along its rows. */
void kwg_choose_vectors(kwg_scheduling *plan, const kwg_schedule *schedule, kwg_arena *scratch);

#endif
