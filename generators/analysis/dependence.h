/* The dependence graph: all that orders the kernels of a unit, within a replay and between replays.
 *
 * Its vertices are the kernels' phases. Each point of a vertex has a position on the grid, and a
 * dependence's distance is the position of its later point less that of its earlier one. A scalar
 * is storage of rank 0. Swaps order nothing, since a unit's objects name storage, not arrays. */
#ifndef KWG_DEPENDENCE_H
#define KWG_DEPENDENCE_H

#include "analysis/footprint.h"

/* Beyond every distance that has a bound. */
#define KWG_FAR (INT64_C(1) << 50)

enum { KWG_OUTPUT_STREAM = -1 }; /* in place of an object: what prints write to */

typedef int32_t kwg_vertex;

static inline kwg_vertex kwg_vertex_of(int kernel, kwg_phase phase)
{
    return 2 * kernel + (int)phase;
}

static inline int kwg_kernel_of(kwg_vertex vertex)
{
    return vertex / 2;
}

static inline kwg_phase kwg_phase_of(kwg_vertex vertex)
{
    return (kwg_phase)(vertex % 2);
}

typedef enum kwg_dependence_kind { KWG_FLOW, KWG_ANTI, KWG_OUTPUT, KWG_REDUCE } kwg_dependence_kind;

typedef struct kwg_dependence {
    kwg_vertex from, to;
    kwg_dependence_kind kind;
    int object;     /* as `to` names the storage */
    int replays;    /* by which `to` is later */
    bool pointwise; /* only equal points of one domain meet */
    kwg_interval distance[3];
    unsigned periodic; /* a bit for each axis along which the distance is the short way round */
} kwg_dependence;

/* Where a vertex's points are. Usually that is their coordinates. A constant subscript anchors them
 * at its cell; and a source or probe is located, point by point, by the subscripts of one access.
 */
typedef struct kwg_position {
    kwg_box box;
    int locator; /* which of the live accesses in the vertex's body, from 1; or 0 */
    bool moves;  /* from one replay to the next */
} kwg_position;

/* One access to an array, or the reads or the assignment of a scalar. */
typedef struct kwg_use {
    kwg_vertex vertex;
    int object;
    bool writes;
    const kwg_access *access; /* NULL unless it is of an array */
    kwg_interval offset[3];   /* of its cells from the position */
} kwg_use;

typedef struct kwg_storage {
    KWG_LIST(kwg_use) uses; /* in the order of the unit */
    KWG_LIST(int) writes;   /* which of them write */
    bool changes;           /* also through a swap */
    bool shared;            /* by several vertices, or through a swap */
} kwg_storage;

typedef struct kwg_dependences {
    const kwg_unit *unit;
    const kwg_footprint *footprints;
    kwg_position *positions; /* by vertex */
    kwg_storage *storages;   /* see kwg_storage_index */
    int *step_of;            /* by kernel */

    /* By kernel. A split, a host step and the horizon each start a new section, and sections run in
     * order. Unless the graph is `carried`, only the dependences within one are listed. */
    int *section_of;

    /* Those within a replay, sorted by `to`; then the carried ones. */
    KWG_LIST(kwg_dependence) edges;
    int *first_edge; /* by vertex, and one more */

    /* The swaps. In the next replay, memory m has the storage that successor[m] has in this one. */
    int *successor;
    int period; /* replays after which all is back; 0 if that takes too many */

    bool carried;      /* the dependences between replays are known */
    int64_t around[3]; /* the length of a periodic axis, or 0 */
} kwg_dependences;

void kwg_find_dependences(kwg_dependences *graph, const kwg_unit *unit,
                          const kwg_footprint *footprints, kwg_arena *arena, kwg_arena *scratch);

/* Memories come first, then objects for the scalars among them, then the output stream. */
int kwg_storage_index(const kwg_unit *unit, int object);

/* position.c: sets the positions, and the offsets of all uses. */
void kwg_find_positions(kwg_dependences *graph, kwg_arena *scratch);

/* The access of a located vertex's body that says where each point is. */
kwg_value kwg_locator_of(const kwg_body *body, const kwg_position *position);
/* The part of a locator's subscript that is its position; no value stands for 0. */
kwg_value kwg_place_of(const kwg_body *body, kwg_value access, int axis);

static inline kwg_interval kwg_hull(kwg_interval a, kwg_interval b)
{
    return (kwg_interval){kwg_min(a.low, b.low), kwg_max(a.high, b.high)};
}

static inline kwg_interval kwg_sum_of(kwg_interval a, kwg_interval b)
{
    return (kwg_interval){a.low + b.low, a.high + b.high};
}

static inline kwg_interval kwg_difference_of(kwg_interval a, kwg_interval b)
{
    return (kwg_interval){a.low - b.high, a.high - b.low};
}

static inline int64_t kwg_radius_of(kwg_interval a)
{
    return kwg_max(a.high, -a.low);
}

#endif
