/* The compiler's input: descriptions of storage, and kernels over it in the order that they run. */
#ifndef KWG_UNIT_H
#define KWG_UNIT_H

#include "ir/graph.h"
#include "ir/target.h"

#include <kernweave/shape.h>

/* Bounds on coordinates and on steps, under which index arithmetic cannot overflow. */
#define KWG_MAX_EXTENT (INT64_C(1) << 40)
#define KWG_MAX_STEP (INT64_C(1) << 20)

/* The 64-bit slots through which kernels leave results. */
enum {
    KWG_FAULT_SLOT,     /* two 32-bit halves: the first plan to fault, and its fault code */
    KWG_SUBSCRIPT_SLOT, /* the subscript of that fault */
    KWG_TICKET_SLOT,    /* counts the work-items of a launch that are done */
    KWG_STOP_SLOT,      /* where a run notes that an until has ended it */
    KWG_FIRST_SCALAR_SLOT
};

typedef enum kwg_kind {
    KWG_ARRAY,
    KWG_SCALAR,
    KWG_VARIABLE,
    KWG_PRIVATE_ARRAY,
    KWG_LOCAL_ARRAY,
    KWG_TABLE,
    KWG_FUNCTION
} kwg_kind;

/* Where an array's cells are, along i, j, k and the components. */
typedef struct kwg_layout {
    int64_t origin;    /* bytes from the start of the memory to cell 0 */
    int64_t stride[4]; /* elements */
    bool aligned;      /* cell 0 of every row is at a multiple of kwg_row_alignment */
} kwg_layout;

typedef struct kwg_object {
    kwg_kind kind;
    kw_type type;
    const char *name;  /* any text, or NULL */
    const char *alias; /* what a formula calls it, or NULL */
    kw_shape shape;

    /* An array's cell n is cell first + n*step of its root, which is itself unless it is a view. */
    int root, memory;
    int64_t first[4], step[4];
    kwg_layout layout;
    bool temporary;
    bool has_totals; /* it holds accumulators or a total, which are checked for overflow */

    bool constant; /* a scalar whose packed value goes into the source */
    int64_t value;

    const uint64_t *values; /* a table's */
    const char *source;     /* a function's */
} kwg_object;

/* One buffer. Distinct ones never overlap. */
typedef struct kwg_memory {
    bool shared;      /* by several roots, which may overlap */
    int64_t bytes;    /* what a temporary would need */
    bool addressable; /* a kernel can be given its address */
    bool varies;      /* swaps change its arrays' origins and strides */

    /* It is one rank's block of a field, and has only these of its array's cells. */
    bool partial;
    int64_t begin[3], end[3];
} kwg_memory;

typedef enum kwg_verb {
    KWG_DO_ASSIGN,  /* lists of targets and of values */
    KWG_DO_DECLARE, /* likewise; an array has no value */
    KWG_DO_REDUCE,  /* op: the operator that combines. KWG_TOTAL counts these from 0. */
    KWG_DO_ATOMIC,  /* op: the kw_atomic_op; target: a list of the cell and a variable */
    KWG_DO_PRINT,   /* value: a list */
    KWG_DO_BARRIER,
    KWG_DO_IF,
    KWG_DO_ELSE,
    KWG_DO_LOOP,
    KWG_DO_TEST, /* leaves the loop where the value is false */
    KWG_DO_STEP, /* where a continue lands */
    KWG_DO_END,
    KWG_DO_BREAK,
    KWG_DO_CONTINUE,
    KWG_DO_RETURN
} kwg_verb;

/* What a reduction gives. The last two stand for three each, one for each axis. */
typedef enum kwg_yield {
    KWG_YIELD_TOTAL = 0,
    KWG_YIELD_PLACE = 1,
    KWG_YIELD_RUNNING = 4
} kwg_yield;

typedef struct kwg_statement {
    kwg_verb verb;
    kwg_id target, value;
    int op;
    int yield;          /* of a reduction: a kwg_yield, plus the axis */
    bool folds;         /* an assignment whose reductions analysis/folds.c turns into sweeps */
    bool distinct;      /* each point stores to cells of its own */
    const char *label;  /* for messages */
    const char *format; /* a print's, as the inside of an OpenCL string literal */
} kwg_statement;

/* The points begin + n*step, n < count, along each axis. */
typedef struct kwg_box {
    int64_t begin[3], step[3], count[3];
} kwg_box;

typedef enum kwg_domain_kind { KWG_DEDUCED, KWG_SHAPED, KWG_LISTED, KWG_GROUPED } kwg_domain_kind;

/* A domain as its kernel states it. */
typedef struct kwg_domain {
    kwg_domain_kind kind;
    int rank;                 /* unless deduced */
    int64_t begin[3], end[3]; /* of a shape, of the groups, around a list, or of a range */
    int64_t step[3];
    bool ranged[3];
    int8_t sweep[3]; /* 1 or -1 along an axis that runs in order, up or down */
    int64_t group_size[3];
    int list; /* the object that holds a list's coordinates */
} kwg_domain;

static inline bool kwg_is_swept(const kwg_domain *domain)
{
    return domain->sweep[0] || domain->sweep[1] || domain->sweep[2];
}

/* Lanes lie along the first axis that is not swept; 3 if there is none. */
static inline int kwg_lane_axis(const kwg_domain *domain)
{
    return !domain->sweep[0] ? 0 : !domain->sweep[1] ? 1 : !domain->sweep[2] ? 2 : 3;
}

typedef struct kwg_options {
    int lanes; /* 0 is automatic */
    bool strict, unchecked, independent;
} kwg_options;

typedef struct kwg_kernel {
    int64_t id;       /* equal for one kernel that is recorded again */
    int swaps_before; /* in the unit */
    const char *name;
    kwg_statement *statements;
    int statement_count;
    kwg_domain domain;
    kwg_options options;
    const char *extensions; /* each followed by a space */

    /* Found by analysis. A kernel of rank 0 has one point. */
    int rank;
    kwg_box box;
    int64_t deduced[3]; /* the extents that the arrays give */
    bool has_box;
} kwg_kernel;

typedef enum kwg_step_kind {
    KWG_STEP_KERNEL,
    KWG_STEP_SWAP,  /* of two arrays; see kwg_unit */
    KWG_STEP_SPLIT, /* nothing moves past it */
    KWG_STEP_HOST,  /* likewise, and the arrays follow their swaps */
    KWG_STEP_UNTIL  /* ends the run if its condition is not 0 */
} kwg_step_kind;

typedef struct kwg_step {
    kwg_step_kind kind;
    int kernel;
    int swapped[2];    /* objects */
    int condition;     /* of an until: an object, which is a scalar */
    int tag;           /* the caller's own */
    const char *label; /* of a host step */
} kwg_step;

typedef struct kwg_tiling_request {
    bool wanted;
    int64_t extent[3]; /* 0 is automatic */
    int depth;         /* likewise */
} kwg_tiling_request;

/* Symbols in the graph are indices of objects. An array's object names the storage that it has at
 * that step, by the memory that had it after the last host step. So kernels may cross swaps. */
typedef struct kwg_unit {
    const char *name;
    const kwg_target *target;
    const kwg_tuning *tuning;
    kwg_graph graph;
    KWG_LIST(kwg_object) objects;
    KWG_LIST(kwg_memory) memories;
    KWG_LIST(kwg_kernel) kernels;
    KWG_LIST(kwg_step) steps;
    bool replayed; /* a sequence */
    kwg_tiling_request tiling;
} kwg_unit;

/* The lowest index and the one past the highest along an axis, halo included. */
int64_t kwg_shape_begin(const kw_shape *shape, int axis);
int64_t kwg_shape_end(const kw_shape *shape, int axis);

/* Cells, halo and components included. */
int64_t kwg_shape_cells(const kw_shape *shape);

typedef struct kwg_phrase {
    char text[160];
} kwg_phrase;

/* "100 x 50, halo 1"; and "'u'" or "an unnamed array". */
kwg_phrase kwg_describe_shape(const kw_shape *shape);
kwg_phrase kwg_describe_name(const char *name, const char *kind);

int64_t kwg_box_points(const kwg_box *box);

/* The layout of an array, given that of its root. */
kwg_layout kwg_view_layout(const kwg_target *target, kwg_layout root, const kwg_object *view);
int64_t kwg_row_alignment(const kwg_target *target);

/* A constant as it travels in a parameter or a slot, and back. */
int64_t kwg_pack(kw_type type, uint64_t bits);
uint64_t kwg_unpack(kw_type type, int64_t packed);

static inline int64_t kwg_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t kwg_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For a >= 0 and b > 0. */
static inline int64_t kwg_divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

#endif
