/* A split sequence records its steps for the whole grid, and runs a local sequence that is made of
 * them:
 *
 * 1. stages.c, probes.c and sources.c take each kernel apart, until none mixes a rank's own cells
 *    with shared values;
 * 2. regions.c finds the points of each that a rank computes, and the ghost cells that they read;
 * 3. depth.c asks whether one deep exchange can serve several replays;
 * 4. plan.c records the local sequence, with the exchanges and meetings as its host calls;
 * 5. run.c replays that, and keeps the ranks in step whatever ends it.
 *
 * Ghost cells are a rank's copies of its neighbours' cells. Temporaries have none: each rank
 * computes all the cells of them that it reads. */
#ifndef KWI_SPLIT_H
#define KWI_SPLIT_H

#include "data/scalar.h"
#include "kernel/kernel.h"
#include "run/executable_block.h"
#include "run/sequence.h"

typedef enum kwi_role {
    KWI_SHARED,    /* every rank runs all its points */
    KWI_OWNED,     /* a point runs where its anchor's cell is */
    KWI_ON_DEMAND, /* it writes only temporaries, and runs where they are read */
    KWI_PROBE,     /* it copies the cells that a rank has, for a meeting to share */
    KWI_DROPPED    /* it fills a periodic halo, as exchanges do */
} kwi_role;

typedef struct kwi_total {
    kw_scalar *partial;
    kw_array *partials; /* instead, for a reduction along axes */
    kwg_op op;
} kwi_total;

/* A step for the whole grid. */
typedef struct kwi_stage {
    kwi_step step;
    kwi_role role;
    unsigned located; /* a bit for each axis along which it tests, as it runs, who has a cell */

    /* What the ranks combine after it. */
    KWG_LIST(kwi_total) totals;
    unsigned kept; /* a bit for each axis that the totals keep */
    kw_array *probed;

    const kwg_footprint *footprint; /* NULL unless it is a kernel */
    const kwg_access *anchor;       /* of an owned one */
    int64_t (*ghosts)[3];           /* by access: how far past its block any rank reads */
    kwg_box box;                    /* this rank's points */
} kwi_stage;

/* A root that is a part. */
typedef struct kwi_part {
    kw_array *array;
    bool changes;
    int64_t room[3]; /* cells around the block that need memory */
} kwi_part;

/* Cells of a part, counted from the block, and where they are in a message. */
typedef struct kwi_parcel {
    kw_array *array;
    int64_t begin[3], end[3];
    int message;
    size_t offset;
} kwi_parcel;

typedef struct kwi_exchange {
    KWG_LIST(kwi_parcel) parcels;
    KWG_LIST(kw_message) messages; /* two for this rank itself, and then the others */
    const char *description;
} kwi_exchange;

typedef enum kwi_action_kind { KWI_SEND, KWI_RECEIVE, KWI_COMBINE, KWI_CALL_HOST } kwi_action_kind;

/* What all ranks do together at one place in each replay. */
typedef struct kwi_action {
    struct kwi_split *split;
    kwi_action_kind kind;
    kwi_exchange *exchange;
    const kwi_stage *stage;
    struct kwi_record *record;
} kwi_action;

typedef struct kwi_split_plan {
    /* The recorded kernels, and the stages' kernels. The first has the arena and the escape. */
    kwi_compiled recorded, staged;
    kwg_arena scratch;
    uint64_t hash; /* of all that must be the same on every rank */

    KWG_LIST(kwi_stage) stages;
    KWG_LIST(kwi_part) parts;
    kwg_map spread;               /* temporaries that are computed from parts */
    KWG_LIST(kw_scalar *) inputs; /* scalars that a replay reads before it assigns them */
    kw_scalar *bounds[3][3]; /* the lowest cell that a rank owns, the highest, and one of them */
    KWG_LIST(kw_kernel *) kernels;
    KWG_LIST(kwi_symbol *) hidden;
    kwi_windows windows;

    int64_t depth;     /* replays for each exchange; 0 if the exchanges are within a replay */
    int64_t margin[3]; /* ghost cells that those replays compute */
    const char *why_shallow;
    kwi_exchange *opening, *deep;
    KWG_LIST(kwi_action *) actions;
    int overlapped; /* exchanges during which inner cells are computed */
} kwi_split_plan;

typedef struct kwi_split {
    kw_partition *partition;
    kw_sequence *sequence, *local;
    kwi_split_plan *plan; /* NULL until it is made */

    /* Of the run in hand. */
    int64_t reached;  /* actions */
    int64_t earlier;  /* replays before those that the local sequence is making */
    bool ended;       /* this rank computes no more, but keeps in step */
    bool over;        /* all ranks know that the run has ended */
    uint64_t ending;  /* tells ranks that have ended at one place from those that have not */
    kw_status status; /* this rank's failure; once it is over, that of all */
    char message[KWI_ERROR_SIZE];
} kwi_split;

/* Everything up to kwi_split_plan_free leaves through the plan's escape when it fails. */

/* stages.c: appends the stages of a kernel. */
void kwi_divide_kernel(kwi_split *split, const kw_kernel *kernel, const kwg_footprint *footprint);

/* regions.c. The first refuses what cannot be split, and sets the anchors. The second sets the
 * ghosts, the room and the windows. The third sets the boxes of the stages from `first` to `last`,
 * for the `cells` that are to be written. */
void kwi_anchor_stages(kwi_split *split);
void kwi_find_ghosts(kwi_split *split);
void kwi_place_stages(kwi_split *split, int first, int last, const kwg_interval cells[3]);

/* The cells that a block writes, margin included; without bound past a wall. */
kwg_interval kwi_owned_cells(const kwi_split *split, int axis, int block);

/* depth.c: sets the depth and the margin, or why there is none. */
void kwi_choose_depth(kwi_split *split);

/* How far from the cells that some stages write they read, through their temporaries. */
int64_t kwi_reach_of(kwi_split *split, int first, int last, int axis);

/* exchange.c. `widths` is by part. NULL if they are all 0. */
kwi_exchange *kwi_exchange_new(kwi_split *split, int64_t (*widths)[3]);

/* survey.c */
void kwi_find_stages(kwi_split *split);
void kwi_split_check(const kwi_split *split, bool succeeded);
_Noreturn void kwi_split_refuse(const kwi_split *split, const kwg_kernel *kernel,
                                const kwg_statement *statement, const char *format, ...)
    KWG_PRINTF(4, 5);

/* The plan frees these. */
kw_kernel *kwi_split_copy(kwi_split *split, const kw_kernel *kernel);
kw_scalar *kwi_split_scalar(kwi_split *split, kw_type type);
kw_array *kwi_split_array(kwi_split *split, kw_type type, kw_shape shape);
void kwi_split_pin(kw_kernel *kernel, int rank, const kwg_box *box);

/* Whether ranks have different cells of it: a part, or a temporary that is computed from one. */
bool kwi_is_spread(const kwi_split *split, const kwi_symbol *symbol);

/* The index of an array's root among the parts, or -1. */
int kwi_part_index(kwi_split *split, kw_array *array);

/* plan.c: brings the plan and the local sequence up to date, on this rank alone. */
void kwi_split_plan_free(kwi_split *split);
kw_status kwi_split_prepare(kwi_split *split);
bool kwi_split_is_current(const kwi_split *split);

/* explain.c */
const char *kwi_split_explain(kwi_split *split);

/* room.c: gives each part's storage its room. Only the library's own storage can grow. */
kw_status kwi_make_room(const kwi_split *split);
bool kwi_can_grow(const kw_array *root);

/* Copies a parcel's cells, which may lie past the array's halo, to or from the host. */
kw_status kwi_parcel_copy(const kwi_parcel *parcel, void *host, bool to_host);
size_t kwi_parcel_bytes(const kwi_parcel *parcel);

/* exchange.c. Failures go to the run. */
void kwi_exchange_send(kwi_split *split, const kwi_exchange *exchange);
void kwi_exchange_receive(kwi_split *split, const kwi_exchange *exchange);

/* meeting.c. At a meeting, all ranks learn whether the run is over. The first returns whether they
 * gave the same hash, and ends the run if any asks to `stop`. */
bool kwi_meet_ranks(kwi_split *split, uint64_t hash, bool stop);
struct kwi_record *kwi_record_new(kwi_split *split, const kwi_stage *stage);
void kwi_combine_stage(kwi_split *split, const kwi_stage *stage, struct kwi_record *record);

/* Unless `status` is KW_OK, the thread's last error ends this rank's computing; or the whole run,
 * if every rank has that error, or cannot be told. */
void kwi_split_fail(kwi_split *split, kw_status status);
void kwi_split_abandon(kwi_split *split, kw_status status);

/* run.c */
kw_status kwi_split_act(void *action);
kw_status kwi_split_run(kw_sequence *sequence, int64_t times, bool only_setup);

static inline kwg_arena *kwi_split_arena(const kwi_split *split)
{
    return &split->plan->recorded.arena;
}

static inline bool kwi_is_cut(const kwi_split *split, int axis)
{
    return split->partition->blocks.count[axis] > 1;
}

static inline bool kwi_has_ghosts(const kwi_split *split, int axis)
{
    return kwi_is_cut(split, axis) || split->partition->blocks.periodic[axis];
}

/* The assignment of a reduction along axes, with which a kernel may end; or NULL. */
static inline const kwg_statement *kwi_folding_statement(const kwg_kernel *kernel)
{
    const kwg_statement *last =
        kernel->statement_count ? &kernel->statements[kernel->statement_count - 1] : NULL;
    return last && last->folds && !last->yield ? last : NULL;
}

/* The array of an access of a stage, or NULL if it is of a local or a table. */
static inline kw_array *kwi_accessed(const kwi_split *split, const kwg_access *access)
{
    kwi_symbol *symbol = split->plan->staged.symbols.at[access->object];
    return symbol->kind == KWG_ARRAY ? (kw_array *)symbol : NULL;
}

#endif
