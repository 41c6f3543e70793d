#include "trial.h"

#include "reference/interpret.h"
#include "reference/property.h"

#include <stdlib.h>

#define ONE_OF(dice, ...) PICK(dice, ((const int64_t[]){__VA_ARGS__}))

/* Small, but with room for tiles along some axes, and now and then for several blocks of a sum. */
static void choose_size(nest_trial *t)
{
    static const int LONGEST[] = {100, 22, 10};
    const int rank = t->program->rank, thin = ref_below(&t->dice, rank + 1);
    for (int axis = 0; axis < 3; axis++)
        t->size[axis] =
            axis >= rank
                ? 1
                : ref_between(&t->dice, 0, axis == thin && rank > 1 ? 4 : LONGEST[rank - 1]);
    if (!ref_below(&t->dice, 250)) {
        t->size[0] = rank == 1 ? 4200 : ONE_OF(&t->dice, 600, 1400);
        t->size[1] = rank == 1 ? 1 : 4200 / t->size[0] + 1;
        t->size[2] = 1;
    }
    for (int axis = 0; axis < rank; axis++)
        t->size[axis] = kwg_max(t->size[axis], t->program->least_size);
}

nest_trial *nest_trial_new(ref_program *program, bool replayed)
{
    nest_trial *t = ref_allocate(sizeof *t);
    t->program = program;
    t->dice.state = ~program->seed;
    choose_size(t);
    t->before = ref_state_new(program, t->size);
    t->after = ref_state_new(program, t->size);
    ref_dice same = t->dice;
    ref_randomize(t->before, &t->dice);
    ref_randomize(t->after, &same);
    t->runs[0] = t->runs[1] = ref_random_run(t->before, &t->dice);
    t->runs[0].replays = replayed ? ref_between(&t->dice, 1, t->size[0] > 500 ? 2 : 4) : 1;
    t->runs[1].replays = (int)ONE_OF(&t->dice, 0, 0, 1, 1 + replayed);
    ref_interpret(t->after, &t->runs[0]);
    const ref_state first = *t->after;
    ref_interpret(t->after, &t->runs[1]);
    t->after->must_report |= first.must_report;
    t->after->may_report |= first.may_report;
    t->after->of_producers |= first.of_producers;
    return t;
}

static void close_machine(nest_trial *t)
{
    if (t->instance)
        ref_instance_free(t->instance);
    kw_close(t->context);
}

void nest_trial_free(nest_trial *t)
{
    close_machine(t);
    ref_state_free(t->before);
    ref_state_free(t->after);
    ref_program_free(t->program);
    free(t);
}

static void choose_limits(ref_dice *dice, kwg_tuning *tuning)
{
    tuning->horizon = (int)ONE_OF(dice, 3, 1024, 1024, 1024, 1024, 1024);
    tuning->launch_stages = (int)ONE_OF(dice, 3, 64, 64, 64, 64);
    tuning->stage_kernels = (int)ONE_OF(dice, 1, 2, 128, 128, 128);
    tuning->stage_streams = (int)ONE_OF(dice, 8, 64, 64);
    tuning->inline_cost = ONE_OF(dice, 0, 0, 160);
    tuning->ring_cost = kwg_min(tuning->inline_cost, ONE_OF(dice, 0, 40));
    tuning->literal_parameters = (int)ONE_OF(dice, 2, 32, 32);
    tuning->tile_tasks = (int)ONE_OF(dice, 256, 256, 1024);
    tuning->longest_period = (int)ONE_OF(dice, 2, 24, 24, 24, 24, 24);
}

static void choose_tuning(ref_dice *dice, kwg_tuning *tuning)
{
    *tuning = kwg_default_tuning;
    choose_limits(dice, tuning);
    tuning->least_pipeline = ONE_OF(dice, 0, 0, 0, 2);
    tuning->pipeline_front = ONE_OF(dice, 1, 30, 1024);
    tuning->pipeline_tiles = ref_between(dice, 1, 3);
    tuning->work_per_item = ONE_OF(dice, 64, 2048, 1 << 16);
    tuning->segment_points = ONE_OF(dice, 4, 16, 64);
    tuning->plane_bytes = ONE_OF(dice, 64, 1 << 16);
    tuning->small_launch = ONE_OF(dice, 2048, 1 << 23, 1 << 23);
    tuning->work_per_partner = ONE_OF(dice, 16, 512, 1 << 14);
    tuning->longest_launch = ONE_OF(dice, 1 << 15, INT32_MAX);
    tuning->native_vectors = ref_between(dice, 1, 2);
    tuning->crowded_stores = (int)ONE_OF(dice, 1, 8);
    tuning->sweep_front = ONE_OF(dice, 4, 256);
    tuning->shortest_chain = (int)ONE_OF(dice, 0, 16);
    tuning->chains_in_flight = (int)ONE_OF(dice, 2, 4);
    tuning->deepest_tile = (int)ONE_OF(dice, 3, 6);
    tuning->cost_per_byte = 1024;
    tuning->tile_front = ONE_OF(dice, 1, 4, 32);
    tuning->width_per_lag = ONE_OF(dice, 0, 0, 1);
    tuning->shortest_row = ONE_OF(dice, 1, 8, 1024);
    tuning->located_share = ONE_OF(dice, 1, 4, 64);
    tuning->shared_cache_part = 1;
    tuning->grid_items = (int)ONE_OF(dice, 16, 16, 32);
    tuning->grid_rows = ref_between(dice, 1, 4);
    tuning->warp = 4;
    /* Overlapped tiles need local arrays, which only a driver has. */
    tuning->window_depth = 0;
    /* So that the clock decides nothing. */
    tuning->pace_seconds = 1e9;
}

static int64_t bytes_of(const ref_state *state)
{
    int64_t bytes = 0;
    for (int n = 0; n < state->program->array_count; n++)
        if (state->program->arrays[n].storage < TEMPORARY)
            bytes += ref_element_count(&state->shapes[n]) *
                     (int64_t)ref_bytes(state->program->arrays[n].type);
    return bytes;
}

static void choose_machine(nest_trial *t, nest_machine machine)
{
    ref_dice *dice = &t->dice;
    int64_t *property = nest.property;
    const bool cpu = machine <= PORTABLE_CPU;
    const int64_t bytes = bytes_of(t->before);
    nest.dice.state = ref_roll(dice);
    choose_tuning(dice, &nest.tuning);
    nest.distant_cache = ref_chance(dice, 30);
    property[KW_PROPERTY_NATIVE] = machine == NATIVE_CPU || machine == NATIVE_GPU;
    property[KW_PROPERTY_CORES] = ONE_OF(dice, 1, 1, 2, 2, 3);
    property[KW_PROPERTY_CACHE] = 1 + bytes / 8 * ONE_OF(dice, 2, 6, 12, 12, 12, 4096);
    property[KW_PROPERTY_CORE_CACHE] = 1 + bytes / ONE_OF(dice, 1, 2, 8, 64);
    property[KW_PROPERTY_F32_WIDTH] = cpu ? ONE_OF(dice, 2, 2, 4, 8) : 1;
    property[KW_PROPERTY_F64_WIDTH] = kwg_max(1, property[KW_PROPERTY_F32_WIDTH] / 2);
    property[KW_PROPERTY_MAX_ARGUMENTS] = ONE_OF(dice, 512, 1024, 4096);
    t->context = kw_open_target(cpu ? KW_CPU : KW_GPU);
    ck_assert_msg(t->context, "%s", kw_error());
}

void nest_trial_build(nest_trial *t, nest_machine machine, ref_driver driver)
{
    close_machine(t);
    choose_machine(t, machine);
    const bool forced = ref_chance(&t->dice, 55);
    const int width = (int)ONE_OF(&t->dice, 0, 0, 0, 0, 0, 1, 2, 4, 16);
    t->runs[0].tile_extent = forced ? (int)ONE_OF(&t->dice, 1, 3, 5, 8, 16, 64) : 0;
    t->runs[0].tile_depth = forced ? ref_between(&t->dice, 1, 4) : 0;
    t->runs[1].tile_extent = t->runs[0].tile_extent;
    t->runs[1].tile_depth = t->runs[0].tile_depth;
    t->instance = ref_instance_new(t->context, t->program, t->size, (ref_way){driver, width});
    nest.schedules = 1;
}

bool nest_trial_agrees(nest_trial *t, int schedule)
{
    ref_instance *instance = t->instance;
    ref_instance_load(instance, t->before);
    nest.schedule = schedule;
    ref_instance_run(instance, &t->runs[0]);
    const int reports = instance->reports;
    nest.schedule = -1;
    ref_instance_run(instance, &t->runs[1]);
    instance->reports = instance->reports ? instance->reports : reports;
    return ref_agrees(t->after, instance, t->message, sizeof t->message);
}

void nest_trial_print(const nest_trial *t)
{
    const ref_instance *instance = t->instance;
    ref_print_run(t->program, instance->way, t->size, &t->runs[0]);
    const char *plan = ref_instance_plan(instance);
    fprintf(stderr, "then %d replays\n%s", t->runs[1].replays, plan ? plan : "");
}
