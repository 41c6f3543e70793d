/* Random schedules, run on the host without a driver, against the interpreter. KW_TEST_SEED and
 * KW_TEST_COUNT choose the batches of programs, as in reference/property.h. */
#include "nest/trial.h"
#include "reference/generate.h"
#include "reference/property.h"
#include "schedule/strategies.h"
#include "support.h"

enum { SEEDS_APART = 1000 }; /* from the first program of a batch to that of the next */

/* What a schedule that has run had in it. */
typedef enum feature {
    PIPELINE,
    CUT_PIPELINE,
    FORCED_TILES,
    CHOSEN_TILES,
    CUT_TILES,
    RINGS_IN_TILES,
    PERIODIC_TILES,
    LOCATED,
    VERSIONS,
    SUM_IN_TILES,
    UNTIL_IN_TILES,
    SHARED_LAUNCH,
    PARTNERS,
    STREAMING,
    INTERLEAVING,
    TWINS,
    VARYING_LAYOUT,
    TABLE_IN_BUFFER,
    WORK_GROUPS,
    FEATURES
} feature;

static const char *const FEATURE_NAMES[] = {"a pipeline",         "a pipeline in several tiles",
                                            "forced time tiles",  "chosen time tiles",
                                            "several time tiles", "rings in time tiles",
                                            "periodic tiles",     "a source or probe in tiles",
                                            "a clock in tiles",   "a reduction in tiles",
                                            "an until in tiles",  "a shared launch",
                                            "partners that meet", "streaming stores",
                                            "interleaving",       "shared routines",
                                            "unlike swaps",       "a table in a buffer",
                                            "work-groups"};

static bool seen[FEATURES];

typedef struct tally {
    int schedules, with[FEATURES];
} tally;

static void observe_tiles(const kwg_plan *plan, const kwg_tiles *tiles, bool in_time)
{
    const kwg_tiling_request *request = &plan->scheduling.unit->tiling;
    seen[!in_time ? PIPELINE : request->depth ? FORCED_TILES : CHOSEN_TILES] = true;
    for (int axis = 0; axis < tiles->rank; axis++) {
        seen[in_time ? CUT_TILES : CUT_PIPELINE] |= tiles->axis[axis].tiles > 1;
        seen[PERIODIC_TILES] |= tiles->axis[axis].periodic;
    }
    seen[VERSIONS] |= in_time && plan->versions;
    seen[UNTIL_IN_TILES] |= in_time && plan->scheduling.stops;
}

static void observe(const kwg_plan *plan, int schedule, const kwg_command *command)
{
    const kwg_strategy strategy = plan->scheduling.schedules.at[schedule].strategy;
    const kwg_tree *tile = kwg_tree_find(command->tree, KWG_TILE);
    const bool in_time = tile && strategy == KWG_TILED;
    if (tile)
        observe_tiles(plan, tile->tiles, in_time);
    for (int n = 0; n < command->tasks.count; n++) {
        const kwg_routine *routine = command->tasks.at[n].routine;
        const kwg_tree *leaf = routine->leaf;
        seen[RINGS_IN_TILES] |= in_time && leaf->stage->pipeline;
        seen[SUM_IN_TILES] |= in_time && leaf->stage->reductions;
        seen[LOCATED] |= leaf->vectors.located > 0;
        seen[STREAMING] |= leaf->vectors.streaming != KWG_CACHED;
        seen[INTERLEAVING] |= leaf->vectors.interleaved > 1;
        seen[TWINS] |= routine->twin->leaf->stage != leaf->stage;
    }
    for (int n = 0; n < command->inputs.count; n++)
        seen[VARYING_LAYOUT] |= command->inputs.at[n].source == KWG_ORIGIN_IN;
    seen[SHARED_LAUNCH] |= strategy == KWG_SHARED && command->tree->partners;
    seen[PARTNERS] |= command->tree->partners > 1;
    seen[TABLE_IN_BUFFER] |= command->in_buffer;
    seen[WORK_GROUPS] |= command->local[0] > 1;
}

static void check_schedules(nest_trial *trial, nest_machine machine, ref_driver driver,
                            tally *counts)
{
    nest_trial_build(trial, machine, driver);
    nest.observe = observe;
    for (int schedule = 0; schedule < nest.schedules; schedule++) {
        memset(seen, 0, sizeof seen);
        if (!nest_trial_agrees(trial, schedule)) {
            nest_trial_print(trial);
            ck_abort_msg("KW_TEST_SEED=%d: program %d, schedule %d on machine %d: %s",
                         (int)trial->program->seed / SEEDS_APART, (int)trial->program->seed,
                         schedule, machine, trial->message);
        }
        counts->schedules++;
        for (int n = 0; n < FEATURES; n++)
            counts->with[n] += seen[n];
    }
}

/* A batch takes programs until it has run `size` schedules. */

static tally check_batch(int batch, int size, ref_program *(*generate)(uint64_t, bool),
                         ref_driver driver)
{
    static const nest_machine OTHERS[] = {PORTABLE_CPU, GPU, PORTABLE_CPU, NATIVE_GPU, GPU};
    tally counts = {0};
    for (int seed = batch * SEEDS_APART; counts.schedules < size; seed++) {
        nest_trial *trial = nest_trial_new(generate((uint64_t)seed, true), driver >= SEQUENCE);
        for (int count = 0; count < (driver == TILED ? 3 : 1); count++)
            check_schedules(trial, NATIVE_CPU, driver, &counts);
        check_schedules(trial, PICK(&trial->dice, OTHERS), driver, &counts);
        nest_trial_free(trial);
    }
    return counts;
}

START_TEST(stencils_give_the_interpreters_bits)
{
    enum { LEAST = 5 };
    const tally counts = check_batch(_i, 2000, ref_random_stencils, TILED);
    for (int n = 0; n < FEATURES; n++)
        ck_assert_msg(counts.with[n] >= LEAST, "only %d of %d schedules had %s", counts.with[n],
                      counts.schedules, FEATURE_NAMES[n]);
}
END_TEST

START_TEST(lists_give_the_interpreters_bits)
{
    check_batch(_i, 200, ref_random_list, _i % 2 ? TILED : MERGED);
}
END_TEST

START_TEST(kernels_give_the_interpreters_bits)
{
    check_batch(_i, 100, ref_random_kernel, ONE_BY_ONE);
}
END_TEST

/* The faults that are planted: each takes one from a number that a schedule has. */
typedef enum fault { LAG, SLOPE, MARGIN, LEAD, FAULTS } fault;

static struct {
    fault kind;
    bool planted, refused;
} planting;

static int64_t *number_to_lessen(kwg_tree *tile, kwg_arena *scratch)
{
    const kwg_leaves leaves = kwg_leaves_of(tile, scratch);
    kwg_tree *leaf = leaves.at[ref_below(&nest.dice, leaves.count)];
    const int axis = ref_below(&nest.dice, tile->tiles->rank);
    int64_t *const numbers[] = {[LAG] = &leaf->lag[axis],
                                [SLOPE] = &tile->tiles->axis[axis].slope,
                                [MARGIN] = &leaf->stage->margin[axis].high,
                                [LEAD] = &leaf->stage->ahead};
    return numbers[planting.kind];
}

static void plant(kwg_scheduling *plan, kwg_arena *scratch)
{
    enum { TRIES = 8 };
    const kwg_tree *root = plan->schedules.at[plan->schedules.count > 1].root;
    planting.planted = planting.refused = false;
    for (int n = 0; n < TRIES * root->children.count && !planting.planted; n++) {
        kwg_tree *tile = kwg_tree_find(root->children.at[n / TRIES], KWG_TILE);
        int64_t *number = tile ? number_to_lessen(tile, scratch) : NULL;
        planting.planted = number && *number > 0;
        if (planting.planted)
            --*number;
    }
    for (int n = 0; n < plan->schedules.count; n++)
        planting.refused |= kwg_verify(plan, plan->schedules.at[n].root, scratch) != NULL;
}

/* Some such faults do no harm, as along an axis that is not cut. */
START_TEST(a_planted_fault_is_refused_and_gives_wrong_values)
{
    enum { ENOUGH = 5, MOST_PROGRAMS = 600 };
    int caught = 0;
    planting.kind = (fault)_i;
    nest.tamper = plant;
    for (int seed = 0; seed < MOST_PROGRAMS && caught < ENOUGH; seed++) {
        nest_trial *trial = nest_trial_new(ref_random_stencils((uint64_t)seed, true), true);
        nest_trial_build(trial, NATIVE_CPU, TILED);
        if (!nest_trial_agrees(trial, 1)) {
            ck_assert_msg(planting.planted && planting.refused,
                          "program %d passed the verifier, and yet: %s", seed, trial->message);
            caught++;
        }
        nest_trial_free(trial);
    }
    nest.tamper = NULL;
    ck_assert_int_eq(caught, ENOUGH);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("nests");
    ref_add_seeds(plain_case(suite, "stencils"), stencils_give_the_interpreters_bits, 5);
    ref_add_seeds(plain_case(suite, "lists"), lists_give_the_interpreters_bits, 2);
    ref_add_seeds(plain_case(suite, "kernels"), kernels_give_the_interpreters_bits, 1);
    tcase_add_loop_test(plain_case(suite, "planted"),
                        a_planted_fault_is_refused_and_gives_wrong_values, 0, FAULTS);
    return suite;
}
