/* Programs as plain data, with no sizes in them: arrays, scalars, kernels, and the steps of one
 * replay. The interpreter, the translator and the printer all read this form. */
#ifndef REF_PROGRAM_H
#define REF_PROGRAM_H

#include "operators.h"

#include <stdio.h>

enum {
    MAX_ARRAYS = 60,
    MAX_SCALARS = 24,
    MAX_LOCALS = 64,
    MAX_ELEMENTS = 7, /* in a private array or table */
    MAX_TARGETS = 3,  /* in one assignment */
    MAX_REDUCTIONS = 4,
    MAX_KERNELS = 24,
    MAX_STEPS = 128
};

/* The first scalars steer the subscripts. The access numbered WILD drops its guard or is off by
 * STRAY, so that each run tests the report of one access. SLIDE is a small run-time shift. */
enum { WILD, STRAY, SLIDE, FIRST_PARAMETER };

typedef enum ref_storage { OWNED, WRAPPED, STRUCT_MEMBER, TEMPORARY, VIEW, COMPONENT } ref_storage;

typedef struct ref_array {
    kw_type type;
    ref_storage storage;
    int rank, components, halo[3];
    int along[3], scale[3], extra[3]; /* an extent is size[along] * scale + extra */
    int root;                         /* the parent of a view or component; else the array itself */
    int component;
    int64_t first[3], step[3];
} ref_array;

typedef enum ref_node_kind {
    LITERAL,
    SCALAR,
    COORDINATE,
    EXTENT,
    LOCAL,
    ELEMENT, /* of a private array or table */
    CELL,    /* at the point if it has no subscripts; operand[3] is the component */
    SHIFT,
    CONVERT,
    REINTERPRET,
    OPERATION,
    REDUCTION
} ref_node_kind;

typedef struct ref_node {
    ref_node_kind kind;
    ref_type type;
    int id; /* of the scalar, array or local; for a reduction, its place in the kernel */
    int axis;
    ref_op op;
    ref_value literal;
    int offset[3];
    const struct ref_node *operand[4];
    uint64_t locals; /* the set that it uses */
    int size;        /* as a tree */
} ref_node;

typedef enum ref_statement_kind {
    ASSIGN,
    LET,
    DECLARE,
    IF,
    FOR,   /* from value[0] up to value[1] */
    WHILE, /* `other` is its last part */
    BREAK,
    CONTINUE,
    RETURN,
    ATOMIC,
    SET,   /* target[0], a scalar, gets value[0], after the points */
    REDUCE /* target[0], a scalar, gets value[0], in which value[1] is the reduction */
} ref_statement_kind;

typedef struct ref_statement {
    ref_statement_kind kind;
    int count; /* of targets */
    int local;
    ref_op op;
    const ref_node *target[MAX_TARGETS], *value[MAX_TARGETS];
    struct ref_statement *body, *other, *next;
} ref_statement;

typedef struct ref_local {
    kw_type type;
    int length; /* 0 for a single value */
    bool is_table, is_variable;
    ref_value table[MAX_ELEMENTS];
} ref_local;

typedef enum ref_span { WHOLE, ANY_RANGE, INNER, OUTER, LOW_FACE, HIGH_FACE } ref_span;

typedef struct ref_kernel {
    int rank;
    int reach[3]; /* how far its points may enter the halo */
    ref_span span[3];
    int stride[3];
    int extra[3]; /* points beyond the program's size, or if it is `fixed`, in all */
    bool fixed;
    int sweep[3]; /* 1 or -1 along an axis whose points go in order, up or down, with stride 1 */
    bool listed, shaped; /* it runs on an index list; it is given its domain */
    bool independent, unchecked;
    int local_count;
    ref_local locals[MAX_LOCALS];
    ref_statement *body;
} ref_kernel;

typedef enum ref_step_kind {
    RUN_KERNEL,
    FILL_HALO,
    SWAP,
    COPY,
    UNTIL,    /* the scalar is not 0; the step before assigns it */
    HOST_CALL /* which adds 2 to the scalar */
} ref_step_kind;

typedef struct ref_step {
    ref_step_kind kind;
    int a, b; /* a kernel, arrays, or a scalar */
    kw_face face;
    kw_boundary rule;
    const ref_node *value; /* a literal */
} ref_step;

typedef struct ref_program {
    uint64_t seed;
    int rank;
    bool strict;      /* and exact throughout, so the interpreter can run it */
    bool tame;        /* its data has no NaN or infinity, which would spread over a grid */
    int least_size;   /* along any axis */
    int list_percent; /* of the points, in an index list */
    int site_count;   /* accesses that WILD can pick */
    int first_result; /* kernels assign the scalars from here on */
    int array_count, scalar_count, kernel_count, step_count;
    ref_array arrays[MAX_ARRAYS];
    kw_type scalars[MAX_SCALARS];
    ref_kernel kernels[MAX_KERNELS];
    ref_step steps[MAX_STEPS];
    struct ref_piece *pieces;
} ref_program;

/* Zeroed memory. It ends the test if there is none. */
void *ref_allocate(size_t bytes);

ref_program *ref_program_new(uint64_t seed, int rank, bool strict);
void ref_program_free(ref_program *program);

/* These return the new entry's number. */
int ref_add_array(ref_program *program, ref_array array);
int ref_add_scalar(ref_program *program, kw_type type);
void ref_add_step(ref_program *program, ref_step step);

/* A new kernel over the whole interior, and the step that runs it. */
ref_kernel *ref_add_kernel(ref_program *program, int rank);

/* An owned array of the program's own extents. */
ref_array ref_plain_array(kw_type type, int rank, int halo);
kw_shape ref_shape(const ref_array *array, const int64_t size[3]);

/* The shape over which a kernel runs, with its reach as the halo. */
kw_shape ref_domain(const ref_kernel *kernel, const int64_t size[3]);

/* Copies that belong to the program. */
const ref_node *ref_make(ref_program *program, ref_node node);
ref_statement *ref_make_statement(ref_program *program, ref_statement statement);

const ref_node *ref_literal(ref_program *program, ref_value value);
const ref_node *ref_whole(ref_program *program, int64_t value);
const ref_node *ref_scalar(ref_program *program, int scalar);
const ref_node *ref_coordinate(ref_program *program, int axis);
const ref_node *ref_shifted(ref_program *program, const ref_node *node, const int offset[3]);
const ref_node *ref_cast(ref_program *program, ref_type type, const ref_node *node);
const ref_node *ref_op1(ref_program *program, ref_op op, const ref_node *a);
const ref_node *ref_op2(ref_program *program, ref_op op, const ref_node *a, const ref_node *b);
const ref_node *ref_op3(ref_program *program, ref_op op, const ref_node *a, const ref_node *b,
                        const ref_node *c);

/* In the manner of formulas. */
void ref_print(FILE *out, const ref_program *program);

#endif
