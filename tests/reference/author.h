/* The writer of one random kernel: what it may touch, and what is in scope. */
#ifndef REF_AUTHOR_H
#define REF_AUTHOR_H

#include "dice.h"
#include "program.h"

enum { MAX_OUTPUTS = 5, MAX_REMEMBERED = 24 };

typedef struct ref_author {
    ref_program *program;
    ref_kernel *kernel;
    ref_dice *dice;

    /* No two outputs share a root, nor does an input share one with them. Every access to an
     * output is to the point's own cell, so the kernel has no hazard. */
    int inputs[MAX_ARRAYS], input_count;
    int outputs[MAX_OUTPUTS], output_count;
    int histogram; /* an array for atomics, or -1 */
    int results[MAX_REDUCTIONS], result_count;

    int depth;      /* of expressions */
    int control;    /* percent of statements that open a block */
    int addressing; /* percent of reads that leave the point */

    ref_node own_cell[MAX_OUTPUTS];
    int own_shift[MAX_OUTPUTS][3];
    ref_op atomic;
    uint64_t live, counters; /* sets of locals */
    int loops, leaves;       /* around this place */
    bool shifting;           /* inside an expression that will be shifted, by `shift` */
    int shift[3];
    const ref_node *remembered[MAX_REMEMBERED]; /* to be used again, across stores and blocks */
} ref_author;

/* Chooses the kernel's domain and writes about `length` statements. */
void ref_write_kernel(ref_author *author, int length);

/* Expressions. The type is a wish, but an integer is given where one is wished for. */
const ref_node *ref_expression(ref_author *author, ref_type type, int depth);
const ref_node *ref_any_expression(ref_author *author, int depth);
const ref_node *ref_condition(ref_author *author, int depth);
const ref_node *ref_literal_for(ref_author *author, ref_type type);
ref_type ref_any_type(ref_author *author);

/* An integer that changes with any bit of `node` that has a defined value. */
const ref_node *ref_bits_of(ref_author *author, const ref_node *node);

/* `node`, with -0 made +0: the sign of a least or greatest zero is not defined. */
const ref_node *ref_unsigned_zero(ref_author *author, const ref_node *node);

/* True in the runs that pick this place to go wrong. */
const ref_node *ref_new_site(ref_program *program);

/* Accesses. */
void ref_choose_own_cells(ref_author *author);
const ref_node *ref_output_cell(ref_author *author, int output);
const ref_node *ref_gather(ref_author *author, int array, int depth);
const ref_node *ref_element(ref_author *author, int local, int depth);
const ref_node *ref_read(ref_author *author, int array, int depth);

/* A read that may be out of bounds unless `*guard` holds. */
const ref_node *ref_risky_read(ref_author *author, int array, const ref_node **guard);

/* A local in scope, an array or not, or -1. */
int ref_pick_local(ref_author *author, bool array);
const ref_node *ref_local_node(ref_author *author, int local);

#endif
