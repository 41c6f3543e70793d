/* Commands: all that the run-time sees of a schedule. */
#ifndef KWG_COMMANDS_H
#define KWG_COMMANDS_H

#include "loops/nest.h"

/* A run's countdown starts here, and falls by one for each step. An until that ends the run leaves
 * its own in the stop slot, and a task runs only while its countdown is above that. */
#define KWG_COUNTDOWN_START (INT64_C(1) << 62)

/* A parameter that only the run-time knows. */
typedef enum kwg_source {
    KWG_ADDRESS_OF,   /* the buffer `index` */
    KWG_ORIGIN_IN,    /* of `object`, if the memory `index` had its root */
    KWG_STRIDE_IN,    /* likewise, along `axis` */
    KWG_VALUE_OF,     /* the scalar `object`, packed */
    KWG_SLOT_IF_SET,  /* its slot if a kernel assigned it last, else a negative number */
    KWG_SLOT_OF,      /* its slot */
    KWG_VERSION_SLOT, /* the plan's own slot `index` */
    KWG_PASS_DEPTH,   /* the replays of this pass */
    KWG_PASS_REACH,   /* one more, if a further replay is certain to run */
    KWG_PASS_COUNTDOWN,
    KWG_PLAN_ID /* what a fault writes to say that it is of this plan */
} kwg_source;

typedef struct kwg_input {
    int at; /* among the parameters */
    kwg_source source;
    int object, index, axis;
} kwg_input;

typedef enum kwg_command_kind {
    KWG_DO_LAUNCH,
    KWG_DO_CLEAR, /* the first `bytes` of the buffer `index` */
    KWG_DO_SAVE,  /* the scalar `object` into the plan's slot `index`, or for -1 into its own */
    KWG_DO_SWAP,
    KWG_DO_HOST,
    KWG_DO_REPEAT /* the remaining commands, which are swaps, for each replay of the pass */
} kwg_command_kind;

/* The phases of overlapped tiles. */
enum { KWG_TO_SHADOWS, KWG_FROM_SHADOWS };

/* One leaf of a launch, and where its buffers and parameters are in the table. */
typedef struct kwg_task {
    const kwg_routine *routine;
    int at;
} kwg_task;

typedef struct kwg_command {
    kwg_command_kind kind;
    kwg_tree *tree;
    int object, index;
    int64_t bytes; /* that it clears, or that a launch moves in a replay or in one pass of tiles */

    /* A launch. Its arguments are the parameters, and then the buffers. */
    int function;
    KWG_LIST(int64_t) parameters;
    bool in_buffer; /* they are too many to pass by value */
    KWG_LIST(kwg_input) inputs;
    KWG_LIST(int) buffers;
    KWG_LIST(int) assigned; /* scalars, which are in their slots afterwards */
    bool may_fault;
    int rank;
    int64_t global[3], local[3]; /* there is nothing to launch if one is 0 */

    /* What it was made from. */
    int phase; /* of tiles: a bit for each axis along which they are inverted */
    KWG_LIST(const kwg_routine *) cases;
    KWG_LIST(kwg_task) tasks;
    kwg_routine *routine;
} kwg_command;

typedef KWG_LIST(kwg_command) kwg_commands;

/* The first buffers are the unit's memories. These follow, and then the scratch and the rings. */
enum { KWG_BUFFER_SLOTS, KWG_BUFFER_PARTIALS, KWG_BUFFER_MEETING, KWG_BUFFER_SCRATCH };

/* One that the plan owns. It starts as zeros. */
typedef struct kwg_buffer {
    int64_t bytes;
    int kept; /* the temporary, plus 1, whose values must outlast the plan */
} kwg_buffer;

/* Its sections, one after another, are a program that has no user's name in it. */
typedef struct kwg_function {
    const char *name;
    KWG_LIST(const char *) sections;
    bool groups; /* of several work-items */
} kwg_function;

typedef struct kwg_plan {
    kwg_scheduling scheduling;
    kwg_commands *commands;       /* by schedule */
    KWG_LIST(kwg_buffer) buffers; /* from KWG_BUFFER_SLOTS on */
    int versions;                 /* slots of its own */
    int64_t partials;             /* of one replay */
    KWG_LIST(kwg_function) functions;
    const char *source;               /* of all functions, with the user's names */
    KWG_LIST(kwg_routine *) routines; /* of the leaves */
} kwg_plan;

/* commands.c. The first gives each leaf its routine; the second, once twins are known, makes the
 * commands and their kernel functions; the third follows a change of a stage's box, and allocates
 * nothing. */
void kwg_make_loops(kwg_plan *plan, kwg_arena *scratch);
void kwg_make_commands(kwg_plan *plan, kwg_arena *scratch);
void kwg_update_commands(kwg_plan *plan);
void kwg_print_commands(kwg_text *out, const kwg_plan *plan, int schedule);

/* A launch's parameters are a header, and then steps: each a batch of tasks that the work-items
 * share, and tasks that one of them runs afterwards. A task is a head, its routine's buffers, and
 * its routine's parameters. table.c writes them, and walk.c and wave.c make the code that reads. */
enum {
    KWG_HEADER_SLOTS,
    KWG_HEADER_COUNTDOWN,
    KWG_HEADER_DEPTH,
    KWG_HEADER_UNIT_STEPS,
    KWG_HEADER_MEETING,
    KWG_HEADER_PERIOD, /* replays that the table has */
    KWG_HEADER_COUNT,  /* of the steps in one of them; in tiles, of the tasks */
    KWG_HEADER_SIZE,

    /* Tiles have more, and then so much for each axis. */
    KWG_HEADER_FRONT = KWG_HEADER_SIZE,
    KWG_HEADER_FIRST_LAG,
    KWG_HEADER_MARGIN,
    KWG_HEADER_RING_BYTES, /* of a work-item, for one piece of a tile */
    KWG_HEADER_PIECES,
    KWG_HEADER_AXES
};

enum {
    KWG_AXIS_START,
    KWG_AXIS_END,
    KWG_AXIS_TILES,
    KWG_AXIS_ALONG, /* in this launch */
    KWG_AXIS_INVERTED,
    KWG_AXIS_PERIODIC,
    KWG_AXIS_SLOPE,
    KWG_AXIS_SIZE
};

enum { KWG_STEP_SHARES, KWG_STEP_BATCH_END, KWG_STEP_END, KWG_STEP_SIZE };

enum {
    KWG_TASK_END,
    KWG_TASK_CASE,
    KWG_TASK_STEP,
    KWG_TASK_SIZE, /* of one that runs whole */

    KWG_TASK_BLOCKS = KWG_TASK_SIZE,
    KWG_TASK_ALONG,                      /* two axes */
    KWG_TASK_BLOCK = KWG_TASK_ALONG + 2, /* three, in positions */
    KWG_SHARED_TASK_SIZE = KWG_TASK_BLOCK + 3,

    KWG_TASK_AHEAD = KWG_TASK_SIZE,
    KWG_TASK_AXES
};

/* Of a task in tiles, for each axis. */
enum {
    KWG_SPAN_LAG,
    KWG_SPAN_BELOW,
    KWG_SPAN_ABOVE,
    KWG_SPAN_BEGIN,
    KWG_SPAN_COUNT,
    KWG_SPAN_SIZE
};

/* table.c: writes a launch's parameters, inputs, buffers and size. `rings` is the buffer of those.
 * Returns the bytes that it needs. */
int64_t kwg_write_table(kwg_plan *plan, const kwg_schedule *schedule, kwg_command *command,
                        int rings);

/* versions.c: in tiles, the plan's slot for a scalar as it is ahead of a leaf in a replay; -1 if
 * nothing assigns it. With no leaf, it is the scalar's first. */
int kwg_version_of(const kwg_scheduling *plan, const kwg_schedule *schedule, int object,
                   const kwg_tree *leaf, int64_t replay);

/* walk.c and wave.c: the kernel function of a launch. */
void kwg_walk_launch(kwg_builder *b, const kwg_command *command);
void kwg_walk_tiles(kwg_builder *b, const kwg_command *command, kwg_index countdown);

/* walk.c: a parameter; a test that a task's step comes before the until that ended the run; and
 * the call of the routine for a task whose head has `size` parameters. */
kwg_index kwg_entry(const kwg_builder *b, kwg_index at, int offset);
kwg_index kwg_header(kwg_builder *b, const char *name, int at);
void kwg_unless_stopped(kwg_builder *b, kwg_index countdown);
void kwg_dispatch(kwg_builder *b, const kwg_command *command, const kwg_tree *among, kwg_index task,
                  int size, const kwg_index *arguments, kwg_index result);

#endif
