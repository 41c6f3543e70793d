#include "interpret.h"

#include <string.h>

/* The interior cell whose value goes to the halo cell `depth` cells beyond a face. */
static int64_t halo_source(const ref_step *step, int64_t extent, int64_t depth)
{
    const int64_t low[] = {[KW_PERIODIC] = extent - depth,
                           [KW_COPY] = 0,
                           [KW_MIRROR_CELL] = depth - 1,
                           [KW_MIRROR_NODE] = depth};
    return step->face % 2 ? extent - 1 - low[step->rule] : low[step->rule];
}

static void fill_halo(ref_state *state, const ref_step *step)
{
    const kw_shape *shape = &state->shapes[step->a];
    const kw_type type = state->program->arrays[step->a].type;
    const int axis = (int)step->face / 2;
    void *cells = state->cells[step->a];
    for (int64_t place = 0; place < ref_element_count(shape); place++) {
        int64_t cell[3];
        const int64_t component = ref_cell_of(shape, place, cell);
        const int64_t depth = step->face % 2 ? cell[axis] - shape->extent[axis] + 1 : -cell[axis];
        if (depth <= 0)
            continue;
        cell[axis] = halo_source(step, shape->extent[axis], depth);
        ref_value value = step->value->literal;
        if (step->rule != KW_CONSTANT)
            value =
                ref_apply2(OP_MUL, value, ref_load(type, cells, ref_place(shape, cell, component)));
        ref_store(cells, place, ref_convert(type, value));
    }
}

static void copy_interior(ref_state *state, int to, int from)
{
    const kw_shape *shape = &state->shapes[to];
    const kw_type type = state->program->arrays[to].type;
    for (int64_t place = 0; place < ref_element_count(shape); place++) {
        int64_t cell[3];
        const int64_t component = ref_cell_of(shape, place, cell);
        bool interior = true;
        for (int axis = 0; axis < 3; axis++)
            interior &= cell[axis] >= 0 && cell[axis] < shape->extent[axis];
        if (interior)
            ref_store(state->cells[to], place,
                      ref_load(type, state->cells[from],
                               ref_place(&state->shapes[from], cell, component)));
    }
}

/* False if an until ends the run. */
static bool replay(ref_state *state, const ref_run *run)
{
    const ref_program *program = state->program;
    for (int n = 0; n < program->array_count; n++)
        if (program->arrays[n].storage == TEMPORARY)
            memset(state->cells[n], 0,
                   (size_t)ref_element_count(&state->shapes[n]) *
                       ref_bytes(program->arrays[n].type));
    for (int n = 0; n < program->step_count; n++) {
        const ref_step *step = &program->steps[n];
        if (step->kind == RUN_KERNEL)
            ref_interpret_kernel(state, &program->kernels[step->a], run->begin[step->a],
                                 run->end[step->a]);
        else if (step->kind == FILL_HALO)
            fill_halo(state, step);
        else if (step->kind == SWAP)
            ref_swap(state->cells, step->a, step->b);
        else if (step->kind == COPY)
            copy_interior(state, step->a, step->b);
        else if (step->kind == HOST_CALL)
            state->scalars[step->a].i += 2;
        state->completed += n == program->step_count - 1;
        if (step->kind == UNTIL && ref_truth(state->scalars[step->a]))
            return false;
    }
    return true;
}

void ref_interpret(ref_state *state, const ref_run *run)
{
    state->must_report = state->may_report = state->of_producers = 0;
    memcpy(state->scalars, run->scalars,
           (size_t)state->program->first_result * sizeof *run->scalars);
    state->completed = 0;
    while (state->completed < run->replays && replay(state, run))
        continue;
    state->may_report |= state->must_report | state->of_producers;
}
