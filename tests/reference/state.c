#include "state.h"

#include <stdlib.h>
#include <string.h>

static int64_t padded(const kw_shape *shape, int axis)
{
    return shape->extent[axis] + 2 * (int64_t)shape->halo[axis];
}

int64_t ref_element_count(const kw_shape *shape)
{
    return padded(shape, 0) * padded(shape, 1) * padded(shape, 2) * shape->components;
}

int64_t ref_place(const kw_shape *shape, const int64_t cell[3], int64_t component)
{
    int64_t place = component;
    for (int axis = 2; axis >= 0; axis--)
        place = place * padded(shape, axis) + cell[axis] + shape->halo[axis];
    return place;
}

int64_t ref_cell_of(const kw_shape *shape, int64_t place, int64_t cell[3])
{
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = place % padded(shape, axis) - shape->halo[axis];
        place /= padded(shape, axis);
    }
    return place;
}

ref_state *ref_state_new(const ref_program *program, const int64_t size[3])
{
    ref_state *state = ref_allocate(sizeof *state);
    state->program = program;
    memcpy(state->size, size, sizeof state->size);
    for (int n = 0; n < program->array_count; n++) {
        const ref_array *array = &program->arrays[n];
        state->shapes[n] = ref_shape(array, size);
        if (array->root == n)
            state->cells[n] =
                ref_allocate((size_t)ref_element_count(&state->shapes[n]) * ref_bytes(array->type));
    }
    for (int n = 0; n < program->scalar_count; n++)
        state->scalars[n].type = program->scalars[n];
    return state;
}

void ref_state_free(ref_state *state)
{
    for (int n = 0; n < MAX_ARRAYS; n++)
        free(state->cells[n]);
    free(state);
}

void ref_randomize(ref_state *state, ref_dice *dice)
{
    const ref_program *program = state->program;
    const bool extreme = !program->tame && ref_chance(dice, 50);
    for (int n = 0; n < program->array_count; n++) {
        const int64_t count = state->cells[n] ? ref_element_count(&state->shapes[n]) : 0;
        for (int64_t place = 0; place < count; place++)
            ref_store(state->cells[n], place,
                      ref_random_value(dice, program->arrays[n].type, extreme));
    }
}

static void choose_range(ref_dice *dice, ref_span span, int size, int reach, int64_t *begin,
                         int64_t *end)
{
    const int low = -reach;
    const int high = size + reach;
    const int ranges[][2] = {
        [WHOLE] = {0, size},   [ANY_RANGE] = {low, high},   [INNER] = {1, size - 1},
        [OUTER] = {low, high}, [LOW_FACE] = {low, low + 1}, [HIGH_FACE] = {high - 1, high}};
    int first = ranges[span][0];
    int last = ranges[span][1];
    if (span == ANY_RANGE) {
        first = ref_between(dice, low, low + (high - low) / 3);
        last = ref_between(dice, high - (high - low) / 3, high);
    }
    const bool fits = low <= first && first <= last && last <= high;
    *begin = fits ? first : 0;
    *end = fits ? last : 0;
}

static void choose_scalars(const ref_program *program, ref_dice *dice, ref_value *scalars)
{
    /* The large ones look right to an index that was cut to 32 bits, or scaled to bytes. */
    static const int64_t STRAYS[] = {
        1, -1, 2, -3, 5, -17, INT64_C(1) << 32, -(INT64_C(1) << 32), INT64_C(1) << 62, INT64_MIN};
    const bool wild = program->site_count && ref_chance(dice, 50);
    scalars[WILD] =
        ref_integer(KW_I32, wild ? (uint64_t)ref_below(dice, program->site_count) : UINT64_MAX);
    scalars[STRAY] = ref_integer(KW_I64, (uint64_t)PICK(dice, STRAYS));
    scalars[SLIDE] = ref_integer(KW_I32, (uint64_t)ref_between(dice, -5, 5));
    const bool extreme = !program->tame && ref_chance(dice, 20);
    for (int n = FIRST_PARAMETER; n < program->first_result; n++)
        scalars[n] = ref_random_value(dice, program->scalars[n], extreme);
}

ref_run ref_random_run(const ref_state *state, ref_dice *dice)
{
    const ref_program *program = state->program;
    ref_run run = {.replays = 1};
    choose_scalars(program, dice, run.scalars);
    for (int n = 0; n < program->kernel_count; n++) {
        const ref_kernel *kernel = &program->kernels[n];
        for (int axis = 0; axis < 3; axis++) {
            const int size = (int)ref_domain(kernel, state->size).extent[axis];
            choose_range(dice, kernel->span[axis], size, kernel->reach[axis], &run.begin[n][axis],
                         &run.end[n][axis]);
        }
    }
    return run;
}

bool ref_is_listed(const ref_state *state, const int64_t point[3])
{
    ref_dice dice = {state->program->seed + (uint64_t)(state->size[0] + 101 * point[0] +
                                                       100003 * point[1] + 10000019 * point[2])};
    return ref_chance(&dice, state->program->list_percent);
}

void ref_swap(void **cells, int a, int b)
{
    void *held = cells[a];
    cells[a] = cells[b];
    cells[b] = held;
}

static bool arrays_differ(const ref_state *expected, const ref_state *got, int n, char *message,
                          size_t capacity)
{
    const kw_type type = expected->program->arrays[n].type;
    const int64_t count = ref_element_count(&expected->shapes[n]);
    for (int64_t place = 0; place < count; place++) {
        const ref_value a = ref_load(type, expected->cells[n], place);
        const ref_value b = ref_load(type, got->cells[n], place);
        if (!ref_same(a, b)) {
            int64_t cell[3];
            const int component = (int)ref_cell_of(&expected->shapes[n], place, cell);
            snprintf(message, capacity, "a%02d[%d,%d,%d].%d should be %s, and is %s", n,
                     (int)cell[0], (int)cell[1], (int)cell[2], component, ref_show(a).text,
                     ref_show(b).text);
            return true;
        }
    }
    return false;
}

bool ref_differ(const ref_state *expected, const ref_state *got, char *message, size_t capacity)
{
    const ref_program *program = expected->program;
    if (expected->completed != got->completed) {
        snprintf(message, capacity, "%d replays should be complete, and %d are",
                 expected->completed, got->completed);
        return true;
    }
    for (int n = 0; n < program->array_count; n++)
        if (program->arrays[n].storage < TEMPORARY &&
            arrays_differ(expected, got, n, message, capacity))
            return true;
    for (int n = 0; n < program->scalar_count; n++) {
        if (!ref_same(expected->scalars[n], got->scalars[n])) {
            snprintf(message, capacity, "s%d should be %s, and is %s", n,
                     ref_show(expected->scalars[n]).text, ref_show(got->scalars[n]).text);
            return true;
        }
    }
    return false;
}
