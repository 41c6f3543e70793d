/* An application run by kernweave, and by its C loop. */
#include "application.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

kw_shape variable_shape(const instance *in, int index)
{
    const application *of = in->of;
    const int64_t n = in->size;
    switch (of->variables[index].kind) {
    case GRID:
    case SCRATCH:
        return kw_components(kw_halo(of->rank == 2 ? kw_2d(n, n) : kw_3d(n, n, n), of->halo),
                             of->components ? of->components : 1);
    case SERIES:
        return kw_1d(in->steps);
    case TRACES:
        return kw_2d(PROBES, in->steps);
    case PLACES:
        return kw_1d(PROBES);
    default:
        return kw_1d(1);
    }
}

static kw_type variable_type(const instance *in, int index)
{
    const variable_kind kind = in->of->variables[index].kind;
    return kind == PLACES || kind == COUNTER ? KW_I32 : in->of->type;
}

size_t variable_bytes(const instance *in, int index)
{
    if (in->of->variables[index].kind >= REAL)
        return sizeof(double);
    const kw_shape shape = variable_shape(in, index);
    size_t bytes = kw_type_size(variable_type(in, index)) * (size_t)shape.components;
    for (int axis = 0; axis < 3; axis++)
        bytes *= (size_t)(shape.extent[axis] + 2 * (int64_t)shape.halo[axis]);
    return bytes;
}

typedef struct formula_side {
    const instance *in;
    kw_context *context;
    kw_array *arrays[MAX_VARIABLES];
    kw_scalar *scalars[MAX_VARIABLES];
    kw_sequence *step;
    int64_t grid_bytes, variable_bytes;
} formula_side;

static void start_formula(void *state)
{
    const formula_side *f = state;
    check(kw_evaluate(f->context, f->in->of->start));
    check(kw_finish(f->context));
}

static void run_formula(void *state)
{
    const formula_side *f = state;
    const int at_once = f->in->of->singly ? 1 : f->in->steps;
    for (int done = 0; done < f->in->steps; done += at_once)
        check(kw_sequence_run(f->step, at_once));
}

static void read_formula(void *state, void *result)
{
    const formula_side *f = state;
    const snapshot *to = result;
    for (int n = 0; n < f->in->count; n++) {
        const kw_shape s = variable_shape(f->in, n);
        int64_t begin[3], end[3];
        for (int axis = 0; axis < 3; axis++)
            begin[axis] = -s.halo[axis], end[axis] = s.extent[axis] + s.halo[axis];
        if (to->of[n] && f->arrays[n])
            check(kw_array_read_box(f->arrays[n], begin, end, to->of[n], variable_bytes(f->in, n)));
        else if (to->of[n])
            check(kw_scalar_get(f->scalars[n], to->of[n]));
    }
}

static void close_formula(void *state)
{
    kw_close(((formula_side *)state)->context);
    free(state);
}

contender open_formula(const instance *in, const char *step, bool tiled)
{
    formula_side *f = allocate(sizeof *f);
    *f = (formula_side){in, open_device()};
    for (int n = 0; n < in->count; n++) {
        const variable *v = &in->of->variables[n];
        if (v->kind >= REAL)
            f->scalars[n] = kw_scalar_new(f->context, v->name, variable_type(in, n));
        else if (v->kind != SCRATCH)
            f->arrays[n] =
                kw_array_new(f->context, v->name, variable_type(in, n), variable_shape(in, n));
        f->variable_bytes = kw_context_count(f->context, KW_COUNT_BYTES);
        f->grid_bytes = n ? f->grid_bytes : f->variable_bytes;
    }
    f->step = kw_sequence_new(f->context, in->of->name);
    check(kw_sequence_formula(f->step, step));
    check(kw_sequence_tiling(f->step, tiled));
    return (contender){f, start_formula, run_formula, read_formula, close_formula};
}

kw_sequence *formula_sequence(const contender *side)
{
    return ((const formula_side *)side->state)->step;
}

double stage_memory(const contender *side)
{
    const formula_side *f = side->state;
    const int64_t held = kw_context_count(f->context, KW_COUNT_BYTES);
    return (double)(held - f->variable_bytes - f->grid_bytes) / (double)f->grid_bytes;
}

typedef struct c_side {
    const instance *in;
    const snapshot *start;
    char *blocks[MAX_VARIABLES], *values[MAX_VARIABLES];
    model model;
} c_side;

static void start_c(void *state)
{
    const c_side *c = state;
    for (int n = 0; n < c->in->count; n++)
        if (c->start->of[n])
            memcpy(c->values[n], c->start->of[n], variable_bytes(c->in, n));
}

static void run_c(void *state)
{
    const c_side *c = state;
    c->in->of->loop(&c->model);
}

static void read_c(void *state, void *result)
{
    const c_side *c = state;
    const snapshot *to = result;
    for (int n = 0; n < c->in->count; n++)
        if (to->of[n])
            memcpy(to->of[n], c->values[n], variable_bytes(c->in, n));
}

static void close_c(void *state)
{
    c_side *c = state;
    for (int n = 0; n < c->in->count; n++)
        free(c->blocks[n]);
    free(c);
}

/* As the library's arrays are: on huge pages, and starting in different sets of the caches. */
static void place_variable(c_side *c, int index)
{
    enum { HUGE_PAGE = 2 << 20, STAGGER = 71 * 64 };
    const size_t offset = (size_t)index * STAGGER;
    const size_t bytes = ((offset + variable_bytes(c->in, index)) / HUGE_PAGE + 1) * HUGE_PAGE;
    c->blocks[index] = aligned_alloc(HUGE_PAGE, bytes);
    require(c->blocks[index], "out of memory");
    madvise(c->blocks[index], bytes, MADV_HUGEPAGE);
    memset(c->blocks[index], 0, bytes);
    c->values[index] = c->blocks[index] + offset;
    const kw_shape s = variable_shape(c->in, index);
    const int64_t origin = s.halo[0] + s.halo[1] * c->model.sy + s.halo[2] * c->model.sz;
    c->model.at[index] = c->values[index] + (size_t)origin * kw_type_size(c->in->of->type);
}

contender open_c(const instance *in, const snapshot *start, bool parallel)
{
    const int64_t side = in->size + 2 * (int64_t)in->of->halo;
    c_side *c = allocate(sizeof *c);
    *c = (c_side){in, start,
                  .model = {in->size, side, side * side,
                            side * side * (in->of->rank == 3 ? side : 1), .steps = in->steps,
                            .parallel = parallel}};
    for (int n = 0; n < in->count; n++)
        place_variable(c, n);
    return (contender){c, start_c, run_c, read_c, close_c};
}
