/* A problem run by kernweave. */
#include "problem.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct library {
    const workload *work;
    kw_context *context;
    kw_array *arrays[MAX_ARRAYS];
    kw_array *singles; /* through which values pass to and from arrays of halves */
    kw_scalar *total;
    kw_kernel *kernels[MAX_FORMULAS];
    int kernel_count;
    kw_merger *merger;
    kw_sequence *sequence;
    int64_t begin[3], end[3]; /* the cells with the halo */
} library;

static void step(library *l)
{
    if (l->merger)
        check(kw_merger_compute(l->merger));
    else
        for (int n = 0; n < l->kernel_count; n++)
            check(kw_kernel_compute(l->kernels[n]));
    if (l->work->swaps && !l->work->of->in_place)
        check(kw_array_swap(l->arrays[0], l->arrays[1]));
}

static void run(void *state)
{
    library *l = state;
    const int passes = l->work->steps / (l->work->of->in_place ? l->kernel_count : 1);
    if (l->sequence) {
        check(kw_sequence_run(l->sequence, passes));
        return;
    }
    for (int pass = 0; pass < passes; pass++)
        step(l);
    check(kw_finish(l->context));
}

static void convert(const library *l, const char *to, const char *from)
{
    char *text = format("over (i = %d to %d, j = %d to %d, k = %d to %d) %s = %s;",
                        (int)l->begin[0], (int)l->end[0] - 1, (int)l->begin[1], (int)l->end[1] - 1,
                        (int)l->begin[2], (int)l->end[2] - 1, to, from);
    check(kw_evaluate(l->context, text));
    free(text);
}

static void read_result(void *state, void *result)
{
    library *l = state;
    if (l->singles)
        convert(l, "singles", l->work->of->arrays[0].name);
    if (l->work->of->sums)
        check(kw_scalar_get(l->total, result));
    else
        check(kw_array_read_box(l->singles ? l->singles : l->arrays[0], l->begin, l->end, result,
                                l->work->bytes[0]));
}

static void close_library(void *state)
{
    kw_close(((library *)state)->context);
    free(state);
}

static void make_arrays(library *l)
{
    const workload *work = l->work;
    for (int axis = 0; axis < 3; axis++) {
        l->begin[axis] = -work->shape.halo[axis];
        l->end[axis] = work->shape.extent[axis] + work->shape.halo[axis];
    }
    for (int n = 0; n < (work->of->in_place ? 1 : work->array_count); n++) {
        l->arrays[n] = (work->start[n] ? kw_array_new : kw_array_temporary)(
            l->context, work->of->arrays[n].name, l->singles ? KW_F16 : array_type(work, n),
            work->shape);
        if (work->start[n])
            check(kw_array_write_box(l->singles ? l->singles : l->arrays[n], l->begin, l->end,
                                     work->start[n], work->bytes[n]));
        if (work->start[n] && l->singles)
            convert(l, work->of->arrays[n].name, "singles");
    }
}

static void make_scalars(library *l)
{
    const problem *of = l->work->of;
    check(kw_scalar_set(kw_scalar_new(l->context, "s", of->type), of->s));
    for (int n = 0; n < MAX_SCALARS && of->scalars[n]; n++) {
        kw_scalar *scalar = kw_scalar_new(l->context, of->scalars[n], KW_F64);
        l->total = n ? l->total : scalar;
    }
}

static kw_kernel *make_kernel(library *l, const char *formula, int width)
{
    kw_kernel *kernel = kw_kernel_new(l->context, l->work->of->name);
    check(kw_kernel_formula(kernel, formula));
    check(kw_kernel_width(kernel, width));
    return kernel;
}

static void make_merger(library *l)
{
    l->merger = kw_merger_new(l->context, l->work->of->name);
    for (int n = 0; n < l->kernel_count; n++)
        check(kw_merger_add(l->merger, l->kernels[n]));
}

static void make_sequence(library *l)
{
    l->sequence = kw_sequence_new(l->context, l->work->of->name);
    for (int n = 0; n < l->kernel_count; n++)
        check(kw_sequence_kernel(l->sequence, l->kernels[n]));
    if (l->work->swaps)
        check(kw_sequence_swap(l->sequence, l->arrays[0], l->arrays[1]));
}

static contender open_side(const workload *work, int width, bool halves)
{
    const problem *of = work->of;
    library *l = allocate(sizeof *l);
    *l = (library){.work = work, .context = open_device()};
    if (halves)
        l->singles = kw_array_new(l->context, "singles", KW_F32, work->shape);
    make_arrays(l);
    make_scalars(l);
    for (; l->kernel_count < MAX_FORMULAS && of->formulas[l->kernel_count]; l->kernel_count++)
        l->kernels[l->kernel_count] = make_kernel(l, of->formulas[l->kernel_count], width);
    if (of->form == MERGER)
        make_merger(l);
    if (of->form == SEQUENCE)
        make_sequence(l);
    return (contender){.state = l, .run = run, .read = read_result, .close = close_library};
}

static void explain(library *l)
{
    if (l->sequence)
        fprintf(stderr, "%s", kw_sequence_explain(l->sequence));
    else if (l->merger)
        fprintf(stderr, "%s", kw_merger_explain(l->merger));
    else
        fprintf(stderr, "%s: width %d\n", l->work->of->name, kw_kernel_lanes(l->kernels[0]));
}

contender open_library(const workload *work)
{
    const contender side = open_side(work, options.width, false);
    if (options.verbose)
        explain(side.state);
    return side;
}

contender open_halves(const workload *work)
{
    return open_side(work, options.width, true);
}

contender open_forced_width(const workload *work, int variant)
{
    const int width = 16 >> variant;
    if (!width)
        return (contender){0};
    contender side = open_side(work, width, false);
    snprintf(side.note, sizeof side.note, "%d", width);
    return side;
}

contender open_untiled(const workload *work, int variant)
{
    if (variant)
        return (contender){0};
    contender side = open_side(work, options.width, false);
    check(kw_sequence_tiling(((library *)side.state)->sequence, false));
    snprintf(side.note, sizeof side.note, "untiled");
    return side;
}

kw_context *library_context(const contender *side)
{
    return ((const library *)side->state)->context;
}
