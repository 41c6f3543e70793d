/* Where the rings of a launch in tiles lie. Each work-item has a set for each piece of a tile, and
 * in it each replay has every ring of every pipeline. */
#ifndef KWG_RINGS_H
#define KWG_RINGS_H

#include "schedule/schedule.h"

/* A cell's row is its j and k, each under a mask. */
typedef struct kwg_ring_layout {
    int64_t origin; /* bytes, within a replay's rings */
    int64_t stride[4], mask[3];
} kwg_ring_layout;

/* `leaves` is the node whose children are the stages. Returns the bytes of a replay's rings, and
 * sets the layout of `ring`, which may be NULL. */
int64_t kwg_lay_out_rings(const kwg_unit *unit, const kwg_tiles *tiles, const kwg_tree *leaves,
                          const kwg_ring *ring, kwg_ring_layout *layout);

#endif
