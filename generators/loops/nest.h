/* Loop nests: all the control and index arithmetic of the generated code, as data.
 *
 * A routine is a stage's loops around its body, or a kernel function that walks a table of tasks
 * and calls those. It knows no size, name or address: those are numbered parameters, which a
 * command gives it. So equal stages are one routine, wherever they run. */
#ifndef KWG_NEST_H
#define KWG_NEST_H

#include "schedule/schedule.h"

/* Expressions in 64-bit integers. */
typedef enum kwg_term_kind {
    KWG_TERM_ADD,
    KWG_TERM_SUB,
    KWG_TERM_MUL,
    KWG_TERM_DIV, /* these two take no negative operand */
    KWG_TERM_REM,
    KWG_TERM_AND,
    KWG_TERM_OR,
    KWG_TERM_SHL,
    KWG_TERM_SHR,
    KWG_TERM_LT,
    KWG_TERM_LE,
    KWG_TERM_EQ,
    KWG_TERM_MIN,
    KWG_TERM_MAX,
    KWG_TERM_SELECT,
    KWG_TERM_NARROW, /* its low 32 bits, for a GPU, which divides longer ones in software */
    KWG_TERM_NUMBER,
    KWG_TERM_VARIABLE,
    KWG_TERM_ELEMENT,  /* of the array `number`, at the operand */
    KWG_TERM_BUFFER,   /* the routine's buffer argument of that number, or a larger one's address */
    KWG_TERM_VALUE,    /* an integer of the body that ran last */
    KWG_TERM_ROW,      /* the address of that access's row, in its elements */
    KWG_TERM_GROUP_ID, /* these three along the axis `number` */
    KWG_TERM_GROUP_COUNT,
    KWG_TERM_LOCAL_ID,

    /* Work-items that meet, through the array `number`; see library/meeting.cl. */
    KWG_TERM_ARRIVE, /* (counter, count): whether the caller is the last of so many */
    KWG_TERM_CLAIM   /* (step, share wanted or its complement, shares): a share, or KWG_STEP_DONE...
                      */
} kwg_term_kind;

enum { KWG_STEP_DONE = -1, KWG_GIVE_UP = -2 };

/* The array of a shared launch: the last step that is done, two counters, and the shares' claims,
 * each in cache lines of its own. */
enum { KWG_MEETING_LINE = 16, KWG_ARRIVED = 16, KWG_LEFT = 32, KWG_FIRST_CLAIM = 48 };

typedef struct kwg_term {
    kwg_term_kind kind;
    int64_t number;
    const struct kwg_term *operand[3];
    kwg_arena *arena;
} kwg_term;

typedef const kwg_term *kwg_index;

typedef enum kwg_space { KWG_PRIVATE, KWG_LOCAL, KWG_GLOBAL, KWG_PARAMETERS } kwg_space;

/* Local and global ones hold a reduction's values packed, as KW_I64. */
typedef struct kwg_array {
    const char *name;
    kwg_space space;
    kw_type type;
    int64_t length;
    int lanes;  /* of the vectors that a body accumulates into it, or 0 */
    int object; /* the kernel's own local array, plus 1 */
} kwg_array;

typedef struct kwg_element {
    int array;
    kwg_index index;
} kwg_element;

typedef enum kwg_nest_kind {
    KWG_NEST_LET, /* target = a */
    KWG_NEST_SET,
    KWG_NEST_FOR,  /* target = a; while target < b; then target = c */
    KWG_NEST_IF,   /* a, or NULL for a plain block */
    KWG_NEST_ELSE, /* of the one before */
    KWG_NEST_BREAK,
    KWG_NEST_ALLOCATE, /* the array `target`; a global one is the buffer a */
    KWG_NEST_PUT,      /* to = a */
    KWG_NEST_COMBINE,  /* to = to op from; just `from` if `replaces`, or the identity without one */
    KWG_NEST_BODY,     /* a level of the body, at the point (a, b, c) of the loops */
    KWG_NEST_PREFETCH, /* for the access `target`, `bytes` past the point a */
    KWG_NEST_CALL,     /* with the parameters from a on; `target` takes any result */
    KWG_NEST_BARRIER,
    KWG_NEST_FENCE,
    KWG_NEST_PUBLISH /* to = a, after all stores so far */
} kwg_nest_kind;

/* Any other number of copies is exact. */
enum { KWG_AS_IT_LIKES = 0, KWG_ROLLED = 1, KWG_UNROLLED = -1 };

/* A load whose cell the point before it on a line has stored. An array keeps that value. */
typedef struct kwg_carry {
    kwg_value load, store;
    int array;
} kwg_carry;

typedef KWG_LIST(kwg_carry) kwg_carries;

typedef struct kwg_nest {
    kwg_nest_kind kind;
    int target;
    kwg_index a, b, c;
    KWG_LIST(struct kwg_nest *) inner;
    int copies; /* of a loop's inside, or of a body for vectors side by side */

    kwg_element to, from;
    kwg_accumulator accumulator;
    bool replaces;

    const kwg_body *body;
    kwg_level level;
    int lanes;
    kwg_index accumulates; /* the element of each accumulator, in vectors of those lanes */
    kwg_carries carries;
    kwg_index starts_line; /* and so has nothing carried to it */

    kwg_prefetch prefetch;
    int bytes;

    const struct kwg_routine *callee;
    const kwg_index *arguments, *buffers;
} kwg_nest;

/* What a stage's routine needs to know. table.c gives each its value. */
typedef enum kwg_parameter_kind {
    KWG_BEGIN_OF, /* along an axis, like the next five */
    KWG_COUNT_OF,
    KWG_BLOCK_OF,
    KWG_BLOCKS_ALONG,
    KWG_GRID_BEGIN, /* the positions of a located stage */
    KWG_GRID_COUNT,
    KWG_BLOCKS,
    KWG_FIRST_PARTIAL,
    KWG_TOTALS,      /* accumulators of a total that any block reaches: a power of two */
    KWG_FIRST_GROUP, /* on a GPU: its first work-group, */
    KWG_ROW_SHIFT,   /* the log2 of the work-items along a row of a block, */
    KWG_SKEW,        /* and how far before the first point the first vector starts */
    KWG_FAULT_ID,
    KWG_FIRST_FAULT,
    KWG_LITERAL, /* `object` is its instruction */
    KWG_ORIGIN,  /* of an object, like the rest */
    KWG_STRIDE,
    KWG_RING_MASK,
    KWG_EXTENT_OF,
    KWG_SCALAR_VALUE, /* counts where the slot is negative */
    KWG_SCALAR_SLOT,
    KWG_SCALAR_TARGET,
    KWG_SCALAR_VERSION /* a second slot that takes the new value */
} kwg_parameter_kind;

typedef struct kwg_parameter {
    kwg_parameter_kind kind;
    int object, axis;
    int64_t literal;
    int variable;
} kwg_parameter;

/* What a caller computes for a routine. It runs the points from `from` up to `to`, which count
 * positions from its first. */
typedef enum kwg_argument {
    KWG_FROM = 0,
    KWG_TO = 3,
    KWG_RING_OFFSET = 6, /* bytes to the caller's own rings */
    KWG_COUNTDOWN,       /* what an until leaves in the stop slot */
    KWG_ARGUMENTS
} kwg_argument;

/* In place of a memory, among a routine's buffers. */
enum { KWG_SLOTS_BUFFER = -1, KWG_PARTIALS_BUFFER = -2 };

typedef struct kwg_counter {
    const char *name; /* NULL for a parameter */
    bool changes, narrow;
    bool opaque; /* the compiler must not follow its value */
} kwg_counter;

typedef struct kwg_routine {
    const kwg_tree *leaf; /* NULL for a kernel function */
    const kwg_unit *unit; /* that has its objects */
    KWG_LIST(kwg_parameter) parameters;
    KWG_LIST(int) buffers;
    KWG_LIST(int) assigned; /* scalars */
    bool may_fault;
    const struct kwg_routine *twin; /* the first one with the same code, once they are printed */
    uint64_t hash;                  /* of that code */

    /* The rest lasts only while the plan is compiled. */
    bool inlined;
    int argument[KWG_ARGUMENTS]; /* variables, or 0 */
    int result;                  /* likewise */
    KWG_LIST(int) objects;       /* in the order of their first use */
    KWG_LIST(kwg_counter) variables;
    KWG_LIST(kwg_array) arrays; /* the first is the parameters */
    int slots;                  /* an array, or 0 */
    int first_accumulator;      /* an array for each of the body's, or for its total */
    kwg_nest prologue, code;
    kwg_map parameter_at;
    struct kwg_printed *printed;

    /* Of a kernel function. */
    int buffer_count;
    int passed;            /* parameters by value; 0 if they are in a buffer */
    int64_t group_size[3]; /* 0 if each work-item is a group */
    bool meets;            /* its work-items read what others have stored in buffers */
} kwg_routine;

/* nest.c: building one. Statements go to the end of the innermost open block. */
typedef struct kwg_builder {
    const kwg_scheduling *plan;
    const kwg_unit *unit;
    kwg_arena *arena;
    kwg_routine *routine;
    const kwg_stage *stage;
    const kwg_vectors *vectors;
    KWG_LIST(kwg_nest *) open;
    kwg_index point[3]; /* the counters of the loops so far */
} kwg_builder;

kwg_builder kwg_routine_begin(const kwg_scheduling *plan, const kwg_tree *leaf, kwg_arena *scratch);

kwg_index kwg_number(const kwg_builder *b, int64_t value);
kwg_index kwg_leaf_term(const kwg_builder *b, kwg_term_kind kind, int64_t number,
                        kwg_index operand);
kwg_index kwg_combine(kwg_term_kind kind, kwg_index left, kwg_index right);
kwg_index kwg_with(kwg_term_kind kind, kwg_index left, int64_t right);
kwg_index kwg_choose(kwg_index condition, kwg_index then, kwg_index otherwise);

/* The right operand is a term or a number. */
#define KWG_TERM(kind, left, right)                                                                \
    _Generic((right), kwg_index : kwg_combine, default : kwg_with)(KWG_TERM_##kind, left, right)
#define PLUS(left, right) KWG_TERM(ADD, left, right)
#define MINUS(left, right) KWG_TERM(SUB, left, right)
#define TIMES(left, right) KWG_TERM(MUL, left, right)
#define OVER(left, right) KWG_TERM(DIV, left, right)
#define MODULO(left, right) KWG_TERM(REM, left, right)
#define BOTH(left, right) KWG_TERM(AND, left, right)
#define EITHER(left, right) KWG_TERM(OR, left, right)
#define SHIFTED_UP(left, right) KWG_TERM(SHL, left, right)
#define SHIFTED_DOWN(left, right) KWG_TERM(SHR, left, right)
#define BELOW(left, right) KWG_TERM(LT, left, right)
#define UP_TO(left, right) KWG_TERM(LE, left, right)
#define EQUALS(left, right) KWG_TERM(EQ, left, right)
#define LESSER(left, right) KWG_TERM(MIN, left, right)
#define GREATER(left, right) KWG_TERM(MAX, left, right)

kwg_nest *kwg_nest_add(kwg_builder *b, kwg_nest statement);
void kwg_nest_end(kwg_builder *b);

/* "from1". A let of a number is that number; a counter can be set again. */
const char *kwg_axis_name(const kwg_builder *b, const char *name, int axis);
kwg_index kwg_let(kwg_builder *b, const char *name, kwg_index value);
kwg_index kwg_let_narrow(kwg_builder *b, const char *name, kwg_index value);
kwg_index kwg_declare_counter(kwg_builder *b, const char *name, kwg_index value);
void kwg_set(kwg_builder *b, kwg_index variable, kwg_index value);

/* These open a block. The loop that is returned goes up by `step`, unless its `c` is changed. */
kwg_index kwg_for(kwg_builder *b, const char *name, kwg_index from, kwg_index to, int64_t step);
kwg_nest *kwg_innermost(const kwg_builder *b);
void kwg_if(kwg_builder *b, kwg_index condition);
void kwg_else(kwg_builder *b);

int kwg_allocate(kwg_builder *b, kwg_array array, kwg_index buffer);
kwg_index kwg_element_of(const kwg_builder *b, int array, kwg_index index);
void kwg_put(kwg_builder *b, int array, kwg_index index, kwg_index value);
void kwg_run_body(kwg_builder *b, kwg_level level, int lanes, kwg_index accumulates);

/* parameters.c. The first three give the routine what it does not have yet. */
kwg_index kwg_parameter_for(kwg_builder *b, kwg_parameter_kind kind, int object, int axis);
kwg_index kwg_argument_for(kwg_builder *b, kwg_argument argument);
int kwg_global_array(kwg_builder *b, int buffer);
const kwg_parameter *kwg_find_parameter(const kwg_routine *routine, kwg_parameter_kind kind,
                                        int object, int axis);

/* Turns a body's literals into parameters, where the compiler would gain nothing from knowing them.
 * A constant whose `object` is set is one. The second gives a routine all that its body needs. */
void kwg_lift_literals(const kwg_unit *unit, kwg_body *body);
void kwg_take_body(kwg_builder *b);
void kwg_take_scalar(kwg_builder *b, int object);

/* Its place among the routine's objects. */
int kwg_object_number(const kwg_routine *routine, int object);

static inline kwg_index kwg_stage_parameter(kwg_builder *b, kwg_parameter_kind kind, int axis)
{
    return kwg_parameter_for(b, kind, 0, axis);
}

/* The loops of a stage, in rows.c for a CPU and in grid.c for a GPU or the user's work-groups. */
void kwg_loop_over_box(kwg_builder *b);
void kwg_loop_over_located(kwg_builder *b);
void kwg_loop_over_grid(kwg_builder *b);
void kwg_loop_over_groups(kwg_builder *b);

/* reductions.c. A block's accumulators; their results, from one work-item or from neighbours in a
 * group; and the totals of a kernel, ahead of what it does once. */
void kwg_start_accumulators(kwg_builder *b, int count);
void kwg_fold_block(kwg_builder *b, kwg_index block);
void kwg_fold_blocks_in_group(kwg_builder *b, kwg_index item, kwg_index block, int64_t items);
void kwg_run_once(kwg_builder *b, int64_t items);

/* blocks.c: a stage's points, cut into blocks for work-items or work-groups. */
typedef struct kwg_blocks {
    int64_t size[3], along[2], count;
    int64_t groups, row_shift, skew; /* on a GPU */
} kwg_blocks;

kwg_blocks kwg_reduction_blocks(const kwg_unit *unit, const kwg_stage *stage);
kwg_blocks kwg_cut_stage(const kwg_unit *unit, const kwg_tree *leaf, int64_t items);

/* sweeps.c. The first opens the loop along an axis, in its direction. The second is for a CPU where
 * i is swept; rows.c serves the other sweeps. */
void kwg_open_axis(kwg_builder *b, int axis, kwg_index from, kwg_index to);
void kwg_sweep_along_rows(kwg_builder *b, const kwg_index from[3], const kwg_index to[3]);
/* As an offset in the access's own row; NULL if the access does not move with the sweep. */
kwg_index kwg_cell_ahead_of_sweep(kwg_builder *b, kwg_value access, kwg_index cell);
void kwg_sweep_on_grid(kwg_builder *b, kwg_index item);
kwg_blocks kwg_cut_lines_for_grid(const kwg_stage *stage, const int64_t count[3], int64_t items);
void kwg_size_blocks_of_lines(const kwg_unit *unit, const kwg_tree *leaf, const int64_t count[3],
                              int64_t items, int64_t size[3]);

/* The work-items that share a batch on a CPU; and those in a work-group of a leaf on a GPU. */
int64_t kwg_batch_items(const kwg_unit *unit, const kwg_tree *batch);
int64_t kwg_group_items(const kwg_scheduling *plan, const kwg_tree *leaf);

/* Those of a group's `items` that share one block of a reduction. */
int64_t kwg_block_items(const kwg_tree *leaf, int64_t items);

#endif
