/* What a program runs on: the values of its arrays and scalars, and the settings of one run. */
#ifndef REF_STATE_H
#define REF_STATE_H

#include "dice.h"
#include "program.h"

/* The bits of a set of faults that follow those of the arrays. The first stands for every private
 * array and table. */
enum { LOCAL_FAULT = MAX_ARRAYS, DIVISION_FAULT, OVERFLOW_FAULT };

typedef struct ref_state {
    const ref_program *program;
    int64_t size[3];
    kw_shape shapes[MAX_ARRAYS];
    void *cells[MAX_ARRAYS]; /* dense, with the halo; NULL for a view */
    ref_value scalars[MAX_SCALARS];
    int completed; /* replays of the latest run */
    /* Sets of the faults of the latest run. The manual leaves open whether a
     * bad value is reported that only reaches a variable, or the condition of an unused select. */
    uint64_t must_report, may_report;
    /* Those of kernels that write temporaries, whose unread points a pipeline may leave out. */
    uint64_t of_producers;
} ref_state;

typedef struct ref_run {
    ref_value scalars[MAX_SCALARS]; /* those before the program's first result */
    int64_t begin[MAX_KERNELS][3], end[MAX_KERNELS][3];
    int replays;
    int tile_extent, tile_depth;
} ref_run;

ref_state *ref_state_new(const ref_program *program, const int64_t size[3]);
void ref_state_free(ref_state *state);

void ref_randomize(ref_state *state, ref_dice *dice);
ref_run ref_random_run(const ref_state *state, ref_dice *dice);

/* Elements in an array, and the place among them of one. Both count the halo. */
int64_t ref_element_count(const kw_shape *shape);
int64_t ref_place(const kw_shape *shape, const int64_t cell[3], int64_t component);

/* The opposite of ref_place. It returns the component. */
int64_t ref_cell_of(const kw_shape *shape, int64_t place, int64_t cell[3]);

/* Whether index lists hold this point. */
bool ref_is_listed(const ref_state *state, const int64_t point[3]);

/* Exchanges two entries of a table of storage. */
void ref_swap(void **cells, int a, int b);

/* Describes the first difference, if there is one. */
bool ref_differ(const ref_state *expected, const ref_state *got, char *message, size_t capacity);

#endif
