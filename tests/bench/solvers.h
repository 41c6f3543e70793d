/* Cases whose steps have no single grid: sparse rows, the levels of a multigrid, and particles. */
#ifndef KW_BENCH_SOLVERS_H
#define KW_BENCH_SOLVERS_H

#include "bench.h"

/* The library's side replays a sequence from what a formula leaves, and `result` is compared. */
typedef struct solver {
    kw_context *context;
    const char *start;
    kw_sequence *step;
    int replays;
    kw_array *result;
    size_t bytes;
} solver;

/* Compares the two sides, within a share of the largest value, times them, and closes the context.
 */
void measure_solver(const char *name, solver *ours, const contender *c, double tolerance);

extern const special_case sparse_cases[], multigrid_cases[], particle_cases[];

#endif
