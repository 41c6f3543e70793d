/* Schedules: trees that say what runs where, and in which order. All give the same results. */
#ifndef KWG_SCHEDULE_H
#define KWG_SCHEDULE_H

#include "analysis/lifetime.h"
#include "support/text.h"

enum {
    /* The order of a reduction. Changing any of these changes results. */
    KWG_BLOCK_POINTS = 4096,
    KWG_BLOCK_ACCUMULATORS = 16,
    KWG_TOTAL_ACCUMULATORS = 256
};

typedef struct kwg_pipeline kwg_pipeline;

/* One loop, of kernels that are fused; or what one kernel does once, after its points. */
typedef struct kwg_stage {
    kwg_phase phase;
    int index; /* in the order of the plain schedule */
    KWG_LIST(int) kernels;
    const kwg_kernel *lead;
    const kwg_position *position;
    int64_t cost; /* at one point */
    int forced_lanes, reductions;
    bool chained; /* the stages of its batch follow each other on each block; see chains.c */

    /* A producer of a pipeline computes a margin around each tile, and runs ahead of the wave. */
    const kwg_pipeline *pipeline;
    bool produces;
    kwg_interval margin[3];
    int64_t ahead;

    /* Set when it is lowered. The body lasts only while the plan is compiled. */
    kwg_body *body;
    int first_fault;       /* its fault sites start here among the plan's */
    int gathers;           /* accesses that go lane by lane */
    bool one_colour;       /* it visits every second point of a row */
    int masked_loops;      /* loops that run until their last lane leaves */
    int64_t first_partial; /* of its blocks' results, one reduction after another */

    struct kwg_wave_unit *wave; /* of the stage that stands for all in overlapped tiles */
} kwg_stage;

/* The cells of a temporary that a pipeline needs at once, as offsets from a tile or from the wave.
 */
typedef struct kwg_ring {
    int object;
    kwg_interval window[3];
} kwg_ring;

/* Stages that meet at shifts, and go through a tile together. */
struct kwg_pipeline {
    KWG_LIST(int) kernels;
    KWG_LIST(kwg_stage *) stages;
    KWG_LIST(kwg_ring) rings;
    int rank;
};

typedef enum kwg_home { KWG_IN_SCRATCH, KWG_IN_REGISTERS, KWG_IN_RING } kwg_home;

/* Where a temporary is for one of its lifetimes. */
typedef struct kwg_temporary {
    kwg_lifetime life;
    kwg_home home;
    const char *why; /* it needs scratch */
    bool kept;       /* across a host step */
} kwg_temporary;

typedef enum kwg_prefetch {
    KWG_PREFETCH_NONE,
    KWG_PREFETCH_NEAR,  /* each row, a few vectors ahead, into the first cache */
    KWG_PREFETCH_AHEAD, /* each row, a fixed distance ahead */
    KWG_PREFETCH_SWEPT, /* the same cells of a row that the sweep will come to */
    KWG_PREFETCH_SPREAD /* each row, in several of its pages at once */
} kwg_prefetch;

typedef enum kwg_streaming {
    KWG_CACHED,
    KWG_STREAM_ALIGNED, /* the stores to aligned rows bypass the cache */
    KWG_STREAM_ONE      /* one store does, and vectors start where it is aligned */
} kwg_streaming;

typedef enum kwg_tail {
    KWG_SINGLE_POINTS,
    KWG_OVERLAP,       /* a vector that overlaps the one before, or single points in a short row */
    KWG_OVERLAP_ALWAYS /* no row is short */
} kwg_tail;

/* How a stage goes along its rows. These combine freely, with each other and with any tree. */
typedef struct kwg_vectors {
    int lanes;
    int interleaved; /* vectors that go through the body side by side */
    int rows;        /* on a GPU: for each work-item */
    int segments;    /* on a GPU: parts of a reduction's block that run side by side */
    bool aligned;    /* vectors start where i is a multiple of the lanes */
    int located;     /* axes along which it tests each point's position, to run in tiles */
    bool reuses_planes;
    bool one_group; /* on a GPU: a work-group takes all blocks in turn */
    kwg_streaming streaming;
    kwg_value stream_lead;
    kwg_prefetch prefetch;
    kwg_tail tail;
} kwg_vectors;

typedef struct kwg_tiled_axis {
    int64_t start, end, tiles;
    int64_t slope;     /* the lag that each replay adds */
    int64_t first_lag; /* the greatest in the first replay */
    int64_t margin;    /* the widest of any producer */
    bool periodic;     /* the cells past one end follow those of the other */
} kwg_tiled_axis;

/* See tiles.c. The wave runs along the last axis. */
typedef struct kwg_tiles {
    int rank;
    kwg_tiled_axis axis[3];
    int64_t depth, front;
    int64_t items;
    struct kwg_window *window; /* on a GPU they overlap, and have no lags; see window.h */
} kwg_tiles;

/* The second copy of a memory that overlapped tiles write. */
typedef struct kwg_shadow {
    kwg_layout layout;
    int64_t bytes; /* 0 if it has none */
    int buffer;    /* among the plan's own */
} kwg_shadow;

typedef enum kwg_tree_kind {
    KWG_SEQUENCE, /* its children, one after another */
    KWG_LAUNCH,   /* likewise, in one launch */
    KWG_SERIAL,   /* likewise, on one core */
    KWG_BATCH,    /* its stages side by side, each shared among the cores */
    KWG_REPEAT,   /* its children, for each replay of a pass */
    KWG_TILE,     /* its children in a wave through each tile */
    KWG_STAGE,
    KWG_UNTIL,
    KWG_CLEAR, /* a temporary */
    KWG_SWAP,
    KWG_HOST
} kwg_tree_kind;

typedef struct kwg_tree {
    kwg_tree_kind kind;
    KWG_LIST(struct kwg_tree *) children;
    const char *why;  /* a launch is not part of an earlier one */
    int64_t partners; /* work-items that meet within a launch that has a KWG_REPEAT */
    kwg_tiles *tiles;
    const kwg_step *step; /* of an until, a swap or a host step */
    int object;           /* to clear */

    kwg_stage *stage;
    kwg_vectors vectors;
    int64_t lag[3];              /* in tiles, at the first replay */
    struct kwg_routine *routine; /* its loops, once they are made */
} kwg_tree;

typedef enum kwg_strategy { KWG_PLAIN, KWG_SHARED, KWG_TILED, KWG_FUSED } kwg_strategy;

typedef struct kwg_schedule {
    kwg_strategy strategy;
    kwg_tree *root;
    int64_t depth;  /* the most replays in one pass through the tree */
    double seconds; /* an estimate of what it saves in one replay, against the plain schedule */
} kwg_schedule;

/* What the strategies decide for a unit. */
typedef struct kwg_scheduling {
    kwg_unit *unit;
    kwg_arena *arena;
    kwg_footprint *footprints; /* by kernel */
    kwg_dependences graph;
    KWG_LIST(kwg_temporary) temporaries;
    kwg_map temporary_at;  /* by object and kernel */
    KWG_LIST(int) inlined; /* objects */
    KWG_LIST(kwg_pipeline *) pipelines;
    kwg_pipeline **pipeline_of; /* by kernel */
    kwg_stage **stage_of;       /* by vertex; NULL if it has nothing to do */
    KWG_LIST(kwg_stage *) stages;
    KWG_LIST(int64_t) scratch; /* bytes of each buffer, which starts as zeros */
    int *scratch_of;           /* by object, from 1 */
    kwg_shadow *shadows;       /* by memory, or NULL */
    kwg_fault_sites faults;
    double seconds; /* a guess at the time of a replay */
    bool stops;     /* it has an until */

    /* The plain one is first. Of the others, each is a better guess than those after it. */
    KWG_LIST(kwg_schedule) schedules;
    const char *why_not_shared, *why_not_tiled, *why_not_fused;
} kwg_scheduling;

/* Whether its tiles overlap. Then it needs shadows, and a pass costs the same at any depth. */
static inline bool kwg_overlaps(const kwg_scheduling *plan, const kwg_schedule *schedule)
{
    return plan->shadows && schedule->strategy == KWG_TILED;
}

/* tree.c */
kwg_tree *kwg_tree_new(kwg_arena *arena, kwg_tree_kind kind);
kwg_tree *kwg_tree_add(kwg_arena *arena, kwg_tree *parent, kwg_tree_kind kind);
kwg_tree *kwg_tree_add_stage(kwg_arena *arena, kwg_tree *parent, kwg_stage *stage);

/* The stages and untils under a node, in order. */
typedef KWG_LIST(kwg_tree *) kwg_leaves;
kwg_leaves kwg_leaves_of(kwg_tree *tree, kwg_arena *arena);

/* The first node of that kind among a launch's first children and theirs, or NULL. */
kwg_tree *kwg_tree_find(kwg_tree *launch, kwg_tree_kind kind);

/* Points along each axis of a stage's loops, in all, and their cost. A list is one row. */
void kwg_stage_counts(const kwg_unit *unit, const kwg_stage *stage, int64_t count[3]);
double kwg_stage_work(const kwg_unit *unit, const kwg_stage *stage);
int kwg_loop_rank(const kwg_stage *stage);
int kwg_section_of(const kwg_scheduling *plan, const kwg_stage *stage);

/* The points along an axis that run together, as one block of a reduction. */
int64_t kwg_stage_grain(const kwg_unit *unit, const kwg_stage *stage, int axis);

/* NULL unless the kernel uses that temporary. */
const kwg_temporary *kwg_temporary_at(const kwg_scheduling *plan, int object, int kernel);
const kwg_ring *kwg_ring_of(const kwg_stage *stage, int object);

/* For explanations: "flux", "#3"; and "'u'". */
const char *kwg_kernel_name(const kwg_scheduling *plan, int kernel);
const char *kwg_storage_name(const kwg_scheduling *plan, int object);

/* How many buffers a launch can take as arguments. */
int kwg_buffer_limit(const kwg_target *target);

/* traffic.c: the bytes that the stages under a node move, and those that a replay touches. */
int64_t kwg_traffic(const kwg_scheduling *plan, kwg_tree *tree, kwg_arena *scratch);
double kwg_guess_seconds(const kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch);
int64_t kwg_working_set(const kwg_scheduling *plan, kwg_arena *scratch);

/* vectors.c: whether a vector access covers neighbouring cells; whether it is aligned; whether, on
 * a GPU, it is a few cells from a vector that is; and whether it is a store past the cache. */
bool kwg_is_contiguous(const kwg_unit *unit, const kwg_body *body, const kwg_instruction *access);
bool kwg_is_aligned(const kwg_unit *unit, const kwg_tree *leaf, const kwg_instruction *access);
bool kwg_is_near_aligned(const kwg_unit *unit, const kwg_tree *leaf, const kwg_instruction *access);
bool kwg_is_streamed(const kwg_unit *unit, const kwg_tree *leaf, const kwg_instruction *access);

/* tiles.c: the lag of the last stage, and a tile's greatest extent with its margins. */
int64_t kwg_last_lag(const kwg_tiled_axis *axis, int64_t depth);
int64_t kwg_widest_tile(const kwg_tiled_axis *axis);

/* verify.c: NULL if the tree keeps every dependence; otherwise one that it breaks, in words. */
const char *kwg_verify(const kwg_scheduling *plan, kwg_tree *root, kwg_arena *scratch);

/* explain.c and draw.c. The texts are in the arena given. */
const char *kwg_explain_schedule(const kwg_scheduling *plan, const kwg_schedule *schedule,
                                 kwg_arena *arena);
const char *kwg_schedule_title(const kwg_scheduling *plan, const kwg_schedule *schedule,
                               kwg_arena *arena);
const char *kwg_explain_temporaries(const kwg_scheduling *plan, kwg_arena *arena);
const char *kwg_tree_title(const kwg_scheduling *plan, kwg_tree *tree, kwg_arena *arena);
const char *kwg_draw(const kwg_scheduling *plan, kwg_arena *arena);
void kwg_print_dependences(kwg_text *out, const kwg_scheduling *plan);
void kwg_print_tree(kwg_text *out, const kwg_scheduling *plan, kwg_tree *tree);

#endif
