#include "solvers.h"

#include <stdio.h>
#include <stdlib.h>

static void prepare(void *state)
{
    const solver *s = state;
    check(kw_evaluate(s->context, s->start));
    check(kw_finish(s->context));
}

static void run(void *state)
{
    const solver *s = state;
    check(kw_sequence_run(s->step, s->replays));
}

void measure_solver(const char *name, solver *ours, const contender *c, double tolerance)
{
    const contender library = {ours, prepare, run};
    char *results = allocate(2 * ours->bytes);
    time_once(&library);
    time_once(c);
    check(kw_array_read(ours->result, results, ours->bytes));
    c->read(c->state, results + ours->bytes);
    if (relative_error(kw_array_type(ours->result), results, results + ours->bytes, ours->bytes) <=
        tolerance) {
        warm_up(&library);
        print_ratio(name, "C", time_in_turn(&library, c));
    } else {
        print_disagreement(name, "C");
    }
    if (options.verbose) {
        puts(kw_sequence_explain(ours->step));
        check(kw_sequence_timing(ours->step, true));
        time_once(&library);
        puts(kw_sequence_profile(ours->step));
    }
    free(results);
    kw_close(ours->context);
}
