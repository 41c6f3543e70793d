#include "instance.h"

#include "wraps.h"

#include <stdlib.h>
#include <string.h>

static void expect_ok(ref_instance *instance, kw_status status)
{
    if (status != KW_OK && !instance->error[0])
        snprintf(instance->error, sizeof instance->error, "status %d: %s", status, kw_error());
}

static void expect_ok_or_report(ref_instance *instance, kw_status status)
{
    if (status != KW_ERROR_BOUNDS)
        expect_ok(instance, status);
    else if (instance->reports++ == 0)
        snprintf(instance->report, sizeof instance->report, "%s", kw_error());
}

static kw_array *make_array(ref_instance *instance, int n)
{
    const ref_state *state = instance->state;
    const ref_array *array = &state->program->arrays[n];
    kw_context *context = instance->objects.context;
    kw_array *root = instance->objects.arrays[array->root];
    char name[16];
    snprintf(name, sizeof name, "a%02d", n);
    if (array->storage == VIEW)
        return kw_array_view(root, name, state->shapes[n], array->first, array->step);
    if (array->storage == COMPONENT)
        return kw_array_component(root, name, array->component);
    if (array->storage == TEMPORARY && instance->way.driver != ONE_BY_ONE)
        return kw_array_temporary(context, name, array->type, state->shapes[n]);
    if (array->storage == OWNED || array->storage == TEMPORARY)
        return kw_array_new(context, name, array->type, state->shapes[n]);
    instance->wrapped[n] = ref_wrap_memory(state, n);
    return ref_wrap(context, name, state, n, instance->wrapped[n]);
}

/* The points go in backwards, so that the library has to order them. */
static kw_index_list *make_list(const ref_instance *instance, const ref_kernel *kernel)
{
    const kw_shape shape = ref_domain(kernel, instance->state->size);
    int64_t *points = ref_allocate((size_t)ref_element_count(&shape) * 3 * sizeof *points);
    int64_t count = 0;
    for (int64_t place = ref_element_count(&shape) - 1; place >= 0; place--) {
        int64_t *point = points + count * kernel->rank;
        ref_cell_of(&shape, place, point);
        count += ref_is_listed(instance->state, point);
    }
    kw_index_list *list = kw_index_list_new(instance->objects.context, shape, points, count);
    free(points);
    return list;
}

/* Kernels with the same points share one list, and so can fuse. */
static kw_index_list *list_for(ref_instance *instance, int id)
{
    const ref_kernel *kernels = instance->state->program->kernels;
    int first = 0;
    while (!kernels[first].listed || kernels[first].rank != kernels[id].rank ||
           memcmp(kernels[first].reach, kernels[id].reach, sizeof kernels->reach) != 0)
        first++;
    if (!instance->lists[first])
        instance->lists[first] = make_list(instance, &kernels[id]);
    return instance->lists[first];
}

static kw_kernel *make_kernel(ref_instance *instance, int id)
{
    const ref_program *program = instance->state->program;
    const ref_kernel *source = &program->kernels[id];
    char name[16];
    snprintf(name, sizeof name, "k%d", id);
    kw_kernel *kernel = kw_kernel_new(instance->objects.context, name);
    kw_kernel_strict(kernel, program->strict);
    kw_kernel_checks(kernel, !source->unchecked);
    kw_kernel_independent(kernel, source->independent);
    if (source->listed)
        kw_kernel_index_list(kernel, list_for(instance, id));
    else if (source->shaped)
        kw_kernel_domain(kernel, ref_domain(source, instance->state->size));
    for (int axis = 0; axis < source->rank; axis++)
        if (source->stride[axis] > 1)
            kw_kernel_stride(kernel, axis, source->stride[axis]);
    for (int axis = 0; axis < source->rank; axis++)
        if (source->sweep[axis])
            kw_kernel_sweep(kernel, axis, source->sweep[axis]);
    ref_translate(&instance->objects, source, kernel);
    return kernel;
}

static kw_status add_two(void *scalar)
{
    int64_t value = 0;
    const kw_status status = kw_scalar_get_i64(scalar, &value);
    return status ? status : kw_scalar_set_i64(scalar, value + 2);
}

static kw_status record_step(const ref_instance *instance, const ref_step *step)
{
    const ref_objects *objects = &instance->objects;
    if (step->kind == UNTIL)
        return kw_sequence_until(instance->sequence, kw_of_scalar(objects->scalars[step->a]));
    if (step->kind == HOST_CALL)
        return kw_sequence_call(instance->sequence, add_two, objects->scalars[step->a]);
    return (step->kind == SWAP ? kw_sequence_swap : kw_sequence_copy)(
        instance->sequence, objects->arrays[step->a], objects->arrays[step->b]);
}

static void make_step(ref_instance *instance, int n)
{
    const ref_step *step = &instance->state->program->steps[n];
    kw_array *const *arrays = instance->objects.arrays;
    if (step->kind == RUN_KERNEL)
        instance->kernels[n] = make_kernel(instance, step->a);
    else if (step->kind == FILL_HALO)
        instance->kernels[n] = kw_halo_kernel(arrays[step->a], step->face, step->rule,
                                              ref_translate_literal(step->value->literal));
    else if (instance->sequence)
        expect_ok(instance, record_step(instance, step));
    if (step->kind > FILL_HALO)
        return;
    expect_ok(instance, kw_kernel_width(instance->kernels[n], instance->way.width));
    if (instance->merger)
        expect_ok(instance, kw_merger_add(instance->merger, instance->kernels[n]));
    if (instance->sequence)
        expect_ok(instance, kw_sequence_kernel(instance->sequence, instance->kernels[n]));
}

ref_instance *ref_instance_new(kw_context *context, const ref_program *program,
                               const int64_t size[3], ref_way way)
{
    ref_instance *instance = ref_allocate(sizeof *instance);
    instance->way = way;
    instance->state = ref_state_new(program, size);
    instance->objects.context = context;
    instance->merger = way.driver == MERGED ? kw_merger_new(context, "list") : NULL;
    instance->sequence = way.driver >= SEQUENCE ? kw_sequence_new(context, "steps") : NULL;
    for (int n = 0; n < program->array_count; n++)
        instance->objects.arrays[n] = make_array(instance, n);
    for (int n = 0; n < program->scalar_count; n++) {
        char name[16];
        snprintf(name, sizeof name, "s%d", n);
        instance->objects.scalars[n] = kw_scalar_new(context, name, program->scalars[n]);
    }
    expect_ok(instance, kw_scope_begin(context));
    for (int n = 0; n < program->step_count; n++)
        make_step(instance, n);
    expect_ok(instance, kw_scope_end(context));
    return instance;
}

void ref_instance_free(ref_instance *instance)
{
    kw_sequence_free(instance->sequence);
    kw_merger_free(instance->merger);
    for (int n = 0; n < MAX_STEPS; n++)
        kw_kernel_free(instance->kernels[n]);
    for (int n = 0; n < MAX_KERNELS; n++)
        kw_index_list_free(instance->lists[n]);
    for (int n = 0; n < MAX_SCALARS; n++)
        kw_scalar_free(instance->objects.scalars[n]);
    for (int n = 0; n < MAX_ARRAYS; n++)
        kw_array_free(instance->objects.arrays[n]);
    for (int n = 0; n < MAX_ARRAYS; n++)
        free(instance->wrapped[n]);
    ref_state_free(instance->state);
    free(instance);
}

/* Copies an owned array, halo and all, to or from the cells of `state`. */
static void transfer(ref_instance *instance, const ref_state *state, int n, bool write)
{
    const kw_shape *shape = &state->shapes[n];
    const size_t bytes =
        (size_t)ref_element_count(shape) * ref_bytes(state->program->arrays[n].type);
    kw_array *array = instance->objects.arrays[n];
    int64_t begin[3];
    int64_t end[3];
    for (int axis = 0; axis < 3; axis++) {
        begin[axis] = -shape->halo[axis];
        end[axis] = shape->extent[axis] + shape->halo[axis];
    }
    expect_ok(instance, write ? kw_array_write_box(array, begin, end, state->cells[n], bytes)
                              : kw_array_read_box(array, begin, end, state->cells[n], bytes));
}

static kw_status set_scalar(kw_scalar *scalar, ref_value value)
{
    if (ref_is_float(value.type))
        return kw_scalar_set(scalar, value.f);
    return ref_is_signed(value.type) ? kw_scalar_set_i64(scalar, value.i)
                                     : kw_scalar_set_u64(scalar, value.u);
}

void ref_instance_load(ref_instance *instance, const ref_state *state)
{
    for (int n = 0; n < state->program->array_count; n++) {
        if (instance->wrapped[n])
            ref_wrap_write(state, n, instance->wrapped[n]);
        else if (state->program->arrays[n].storage < TEMPORARY)
            transfer(instance, state, n, true);
    }
    for (int n = state->program->first_result; n < state->program->scalar_count; n++)
        expect_ok(instance, set_scalar(instance->objects.scalars[n], state->scalars[n]));
}

static kw_status get_scalar(kw_scalar *scalar, ref_value *value)
{
    if (ref_is_float(value->type))
        return kw_scalar_get(scalar, &value->f);
    return ref_is_signed(value->type) ? kw_scalar_get_i64(scalar, &value->i)
                                      : kw_scalar_get_u64(scalar, &value->u);
}

void ref_instance_configure(ref_instance *instance, const ref_run *run)
{
    const ref_program *program = instance->state->program;
    for (int n = 0; n < program->first_result; n++)
        expect_ok(instance, set_scalar(instance->objects.scalars[n], run->scalars[n]));
    for (int n = 0; n < program->step_count; n++) {
        const int id = program->steps[n].a;
        if (program->steps[n].kind != RUN_KERNEL || program->kernels[id].listed)
            continue;
        for (int axis = 0; axis < 3; axis++)
            if (program->kernels[id].span[axis] != WHOLE)
                expect_ok(instance, kw_kernel_range(instance->kernels[n], axis,
                                                    run->begin[id][axis], run->end[id][axis]));
    }
    if (instance->way.driver == SEQUENCE)
        expect_ok(instance, kw_sequence_tiling(instance->sequence, false));
    if (instance->way.driver == TILED)
        expect_ok(instance,
                  kw_sequence_tile_size(instance->sequence, run->tile_extent, run->tile_depth));
}

static bool holds(ref_instance *instance, const ref_step *until)
{
    int64_t value = 0;
    expect_ok(instance, kw_scalar_get_i64(instance->objects.scalars[until->a], &value));
    return value;
}

/* False if an until ends the run. */
static bool replay(ref_instance *instance)
{
    const ref_program *program = instance->state->program;
    kw_array *const *arrays = instance->objects.arrays;
    /* The state's cells of a temporary are never read back, and so stay zero. */
    for (int n = 0; n < program->array_count && !instance->merger; n++)
        if (program->arrays[n].storage == TEMPORARY)
            transfer(instance, instance->state, n, true);
    if (instance->merger)
        expect_ok_or_report(instance, kw_merger_compute(instance->merger));
    bool going = true;
    for (int n = 0; n < program->step_count && going; n++) {
        const ref_step *step = &program->steps[n];
        if (step->kind == UNTIL)
            going = !holds(instance, step);
        else if (step->kind == HOST_CALL)
            expect_ok(instance, add_two(instance->objects.scalars[step->a]));
        else if (step->kind > FILL_HALO)
            expect_ok_or_report(instance, (step->kind == SWAP ? kw_array_swap : kw_array_copy)(
                                              arrays[step->a], arrays[step->b]));
        else if (!instance->merger)
            expect_ok_or_report(instance, kw_kernel_compute(instance->kernels[n]));
        instance->state->completed += n == program->step_count - 1;
    }
    expect_ok_or_report(instance, kw_finish(instance->objects.context));
    return going;
}

/* Wrapped memory goes with the values, so this follows the swaps as far as the run has come. */
static void follow_swaps(ref_instance *instance, const ref_run *run)
{
    const ref_program *program = instance->state->program;
    int steps = instance->state->completed * program->step_count;
    for (int n = 0; n < program->step_count - 1 && run->replays; n++) {
        if (program->steps[n].kind == UNTIL && holds(instance, &program->steps[n])) {
            steps += n;
            break;
        }
    }
    for (int n = 0; n < steps; n++) {
        const ref_step *step = &program->steps[n % program->step_count];
        if (step->kind == SWAP)
            ref_swap(instance->wrapped, step->a, step->b);
    }
}

static void read_back(ref_instance *instance)
{
    ref_state *state = instance->state;
    for (int n = 0; n < state->program->array_count; n++) {
        if (instance->wrapped[n] && !ref_wrap_read(state, n, instance->wrapped[n]))
            snprintf(instance->error, sizeof instance->error, "memory around a%02d was written", n);
        if (!instance->wrapped[n] && state->program->arrays[n].storage < TEMPORARY)
            transfer(instance, state, n, false);
    }
    for (int n = 0; n < state->program->scalar_count; n++)
        expect_ok(instance, get_scalar(instance->objects.scalars[n], &state->scalars[n]));
}

void ref_instance_run(ref_instance *instance, const ref_run *run)
{
    instance->reports = instance->state->completed = 0;
    ref_instance_configure(instance, run);
    if (instance->sequence) {
        expect_ok_or_report(instance, kw_sequence_run(instance->sequence, run->replays));
        instance->state->completed = (int)kw_sequence_completed(instance->sequence);
    }
    while (!instance->sequence && instance->state->completed < run->replays && replay(instance))
        continue;
    follow_swaps(instance, run);
    read_back(instance);
}

const char *ref_instance_plan(const ref_instance *instance)
{
    return instance->sequence ? kw_sequence_explain(instance->sequence)
           : instance->merger ? kw_merger_explain(instance->merger)
                              : NULL;
}
