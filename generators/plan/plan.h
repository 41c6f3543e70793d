/* The compiler's output: OpenCL C, and plain data that says how to run it. */
#ifndef KWG_PLAN_H
#define KWG_PLAN_H

#include "analysis/footprint.h"

enum {
    /* The order of a reduction. Changing any of these changes results. */
    KWG_BLOCK_POINTS = 4096,
    KWG_BLOCK_SLOTS = 16,
    KWG_TOTAL_SLOTS = 256
};

/* A part's points, cut into blocks. Generated code takes these as arguments. */
typedef struct kwg_geometry {
    int64_t begin[3], count[3];
    int64_t block[3], blocks_along[2], blocks;
    int64_t first_partial; /* where the blocks' results go, one reduction after another */
    int64_t first_group;   /* on a grid: its first work-group, */
    int64_t row_shift;     /* the log2 of the work-items along a row of a block, */
    int64_t skew;          /* and how far before the first point the first vector starts */
    int64_t lag[3];        /* in a time tile: how far it trails at the first replay */
} kwg_geometry;

typedef enum kwg_prefetch {
    KWG_PREFETCH_NONE,
    KWG_PREFETCH_NEAR,  /* each row, a few vectors ahead, into the first cache */
    KWG_PREFETCH_AHEAD, /* each row, a fixed distance ahead */
    KWG_PREFETCH_SPREAD /* each row, in several of its pages at once */
} kwg_prefetch;

/* Kernels that are fused into one loop. */
typedef struct kwg_part {
    KWG_LIST(int) kernels;
    const kwg_kernel *lead;
    int64_t cost;
    int forced_lanes, reductions;

    kwg_body *body; /* only while compiling */
    int lanes;
    int rows;              /* on a grid: for each work-item */
    bool anchored;         /* vectors start where i is a multiple of the lanes */
    kwg_value stream_lead; /* else, perhaps, where this store is aligned */
    bool streams;
    bool reuses_planes; /* it reads cells again, one plane later */
    kwg_prefetch prefetch;
    kwg_geometry geometry;
} kwg_part;

/* One kernel function of the source. Its arguments are its words, the cells, the partial results
 * and its memories, in that order. */
typedef struct kwg_call {
    const char *name;
    KWG_LIST(const int64_t *) words; /* to be read at each launch */
    bool words_in_buffer;            /* too many to pass by value */
    bool uses_cells, uses_partials;
    KWG_LIST(int) memories;
    KWG_LIST(int) assigned; /* scalars, which are in their cells afterwards */
    bool may_fault;
    int rank;
    int64_t global[3], local[3]; /* there is nothing to launch if one is 0 */
} kwg_call;

/* Why a group could not be part of an earlier one. */
typedef enum kwg_split {
    KWG_SPLIT_NONE,
    KWG_SPLIT_DEPENDENCE,
    KWG_SPLIT_DOMAIN,
    KWG_SPLIT_WIDTH,
    KWG_SPLIT_SIZE,
    KWG_SPLIT_STREAMS,
    KWG_SPLIT_ARGUMENTS,
    KWG_SPLIT_ALONE,
    KWG_SPLIT_BARRIER
} kwg_split;

/* Parts that run side by side, and then what their kernels do once; or a step of another kind. */
typedef struct kwg_group {
    const kwg_step *step; /* a swap or a host step, or NULL */
    KWG_LIST(int) kernels;
    KWG_LIST(kwg_part *) parts;
    KWG_LIST(int) memories;
    KWG_LIST(int) zeroed; /* memories of temporaries to clear first */

    kwg_split split;
    int split_kernel, split_object;

    kwg_body *finish; /* only while compiling */
    bool has_finish;
    int64_t bytes;      /* that it moves */
    kwg_call *calls[2]; /* the parts, and the finish if it needs its own; either may be NULL */
} kwg_group;

typedef enum kwg_home { KWG_UNUSED, KWG_IN_REGISTERS, KWG_RECOMPUTED, KWG_IN_SCRATCH } kwg_home;

typedef struct kwg_temporary {
    int object;
    kwg_home home;
    int scratch;
    bool keeps_zeros; /* it reads cells that nothing writes, so no other shares its scratch */
} kwg_temporary;

typedef struct kwg_tiled_axis {
    bool cut;  /* else a tile spans it */
    bool ring; /* periodic: the cells past one end follow those of the other */
    int64_t start, end, width, tiles;
    int64_t slope, first_lag; /* the lag added by each replay, and the greatest in the first */
} kwg_tiled_axis;

typedef struct kwg_tiling {
    const char *why_not; /* NULL if it is on */
    bool whole;          /* one work-item runs whole replays */
    int rank;
    int period; /* replays after which the swaps have put everything back */
    int64_t max_depth;
    kwg_tiled_axis axis[3];
    int64_t front;        /* rows, or planes, by which the wave through a tile advances */
    int64_t depth, phase; /* of the next launch */
    kwg_call *call;
} kwg_tiling;

typedef struct kwg_plan {
    kwg_unit *unit;
    kwg_arena *arena;
    kwg_footprint *footprints; /* by kernel */
    KWG_LIST(kwg_group) groups;
    KWG_LIST(kwg_call *) calls;
    KWG_LIST(kwg_temporary) temporaries;
    bool *in_registers;        /* by object */
    KWG_LIST(int64_t) scratch; /* bytes of each buffer, which starts as zeros */
    int64_t partials;          /* words */
    kwg_fault_sites faults;
    int64_t fault_id; /* the caller's to set: what a fault writes to say that it is of this plan */
    kwg_tiling tiling;
    const char *source;
} kwg_plan;

/* Compiles `unit`, which it may rewrite, into `plan`, which lives in the unit's arena. Both arenas
 * have the escape through which it refuses. */
void kwg_compile(kwg_plan *plan, kwg_unit *unit, kwg_arena *scratch);

/* Gives the only kernel of a plan a new range, without new source or any allocation. False if that
 * cannot be, and the plan must be made again; that also tells what is wrong, if anything is. */
bool kwg_plan_move(kwg_plan *plan, const kwg_domain *domain);

/* Sets up the tiled call for one launch; false if the phase has no tiles. Phases run from 0 to 7.
 */
bool kwg_plan_tile_phase(kwg_plan *plan, int64_t depth, int phase);

/* The plan in words, and for Graphviz; they are in its arena. */
const char *kwg_explain(const kwg_plan *plan);
const char *kwg_graphviz(const kwg_plan *plan);

/* "a + b, c": the kernels of each part. */
const char *kwg_group_title(const kwg_plan *plan, const kwg_group *group);

int kwg_plan_launches(const kwg_plan *plan);

#endif
