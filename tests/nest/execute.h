/* Runs a launch on the host, from its loop nests and bodies, as the generated code would. */
#ifndef NEST_EXECUTE_H
#define NEST_EXECUTE_H

#include "loops/commands.h"
#include "reference/dice.h"

enum { NEST_LANES = 16, NEST_HEIGHT = 32, NEST_LOCAL_ARRAYS = 16, NEST_POISON = 0x5a };

typedef struct nest_span {
    char *start;
    int64_t bytes;
} nest_span;

typedef struct nest_launch {
    const kwg_unit *unit;
    const kwg_routine *function;
    nest_span table;
    const nest_span *buffers;
    nest_span (*buffer_at)(int64_t address);
    int64_t groups[3], items[3];
    int at_once; /* work-groups that take turns */
    ref_dice *dice;
    kwg_escape escape;
} nest_launch;

/* Work-groups start in a random order, and work-items take turns of random lengths. It refuses an
 * access that leaves its buffer or lacks the alignment that its code assumes. */
kw_status nest_run(nest_launch *launch);

/* The rest is between execute.c and body.c. A value is held as the compiler holds a constant, and a
 * condition as 0 or 1. */
typedef uint64_t nest_vector[NEST_LANES];

/* An array of the body: one in a buffer, or a private or local one, which holds whole values. */
typedef struct nest_view {
    nest_span span;
    int64_t origin, stride[4], mask[4];
} nest_view;

typedef struct nest_block {
    const kwg_nest *nest;
    int next;
    bool taken; /* the latest `if` in it */
} nest_block;

/* One call of a routine. */
typedef struct nest_frame {
    nest_launch *launch;
    const kwg_routine *routine;
    kwg_arena *arena;
    const int64_t *group, *local;
    int64_t *variables;
    nest_span *arrays, *buffers;
    nest_block blocks[NEST_HEIGHT];
    int height;

    nest_vector *values, *locals; /* by instruction; by variable of the body */
    nest_view *views;             /* by object */
    nest_span room;               /* which `values` lie in, and the next call takes over */
} nest_frame;

#define NEST_FAIL(frame, ...) kwg_refuse(&(frame)->launch->escape, KW_ERROR_DEVICE, __VA_ARGS__)

/* execute.c */
int64_t nest_term(nest_frame *frame, kwg_index term);
uint64_t *nest_element(nest_frame *frame, int array, int64_t index);

/* Memory that is not cleared, for as long as the call lasts. */
nest_vector *nest_vectors(nest_frame *frame, int count);

/* body.c */
void nest_run_body(nest_frame *frame, const kwg_nest *at);
int64_t nest_row_address(nest_frame *frame, kwg_value access);

/* operations.c: `step` is 0 for an operand that is the same in every lane, and else 1. */
typedef struct nest_operand {
    const uint64_t *at;
    int step;
    ref_type type;
} nest_operand;

/* False if the reference has no exact value for the operation. */
bool nest_operate(kwg_op op, ref_type type, const nest_operand operand[3], int lanes,
                  uint64_t *result);
uint64_t nest_combine(kwg_op op, ref_type type, uint64_t a, uint64_t b);

static inline uint64_t nest_lane(nest_operand operand, int lane)
{
    return operand.at[lane & -operand.step];
}

#endif
