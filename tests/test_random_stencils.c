/* Random time steps in small time tiles, built by the driver, against step by step. test_nests.c
 * runs many more on the host. See reference/property.h for longer runs. */
#include "context/context.h"
#include "expect.h"
#include "reference/generate.h"
#include "reference/property.h"

enum { SIZES = 6, SMALL_SIZES = 2, SEEDS_APART = 300 };

/* What the plan of a program must have, on a CPU. */
static const char *const WANTED[] = {"into a ring", "each in the tile", "until:", "reduction"};

static bool is_tiled_with(const ref_program *program, const int64_t size[3], const char *words)
{
    kw_context *target = kw_open_target(KW_CPU);
    ref_instance *instance = ref_instance_new(target, program, size, (ref_way){TILED, 0});
    ref_dice dice = {program->seed};
    ref_run run = ref_random_run(instance->state, &dice);
    run.tile_extent = 8;
    run.tile_depth = 1;
    ref_instance_configure(instance, &run);
    const char *plan = ref_instance_plan(instance);
    const bool found = plan && strstr(plan, "Time tiling: on") && strstr(plan, words);
    ref_instance_free(instance);
    kw_close(target);
    return found;
}

/* The first from a seed on that can be tiled at a size, has such words in its plan, and is short.
 */
static ref_program *tiled_program(int seed, bool strict, const int64_t size[3], const char *words)
{
    enum { MOST_STEPS = 10 };
    const char *forced = getenv("KW_SCHEDULE");
    char *schedule = forced ? strdup(forced) : NULL;
    ref_program *program = NULL;
    unsetenv("KW_SCHEDULE");
    for (int n = seed * SEEDS_APART; !program && n < (seed + 10) * SEEDS_APART; n++) {
        program = ref_random_stencils((uint64_t)n, strict);
        const int64_t own[3] = {size[0], program->rank > 1 ? size[1] : 1,
                                program->rank > 2 ? size[2] : 1};
        if (program->step_count > MOST_STEPS || !is_tiled_with(program, own, words)) {
            ref_program_free(program);
            program = NULL;
        }
    }
    if (schedule)
        setenv("KW_SCHEDULE", schedule, 1);
    free(schedule);
    ck_assert_msg(program, "no program is tiled with \"%s\"", words);
    return program;
}

static void check_tiles(int seed, bool strict, bool small)
{
    static const int WIDTHS[] = {0, 0, 4, 1, 0};
    const int64_t *size = small ? (const int64_t[]){21, 4, 4} : (const int64_t[]){20, 20, 20};
    ref_program *program = tiled_program(seed, strict, size, WANTED[seed % COUNT_OF(WANTED)]);
    const int tiled_runs =
        ref_check(ctx, program, (ref_way){TILED, WIDTHS[seed % COUNT_OF(WIDTHS)]},
                  small ? SMALL_SIZES : SIZES);
    const char *forced = getenv("KW_SCHEDULE");
    if (has_cpu_schedule() || (forced && strcmp(forced, "chunks") == 0))
        ck_assert_int_gt(tiled_runs, 0);
    ref_program_free(program);
}

START_TEST(tiles_give_the_interpreters_bits)
{
    check_tiles(_i, true, false);
}
END_TEST

/* Deep overlapped tiles of a few cells are nearly all margin, and take Oclgrind minutes. */
START_TEST(tiles_give_them_on_a_small_grid)
{
    const kwg_tuning *usual = ctx->device.target.tuning;
    static kwg_tuning shallow;
    shallow = kwg_default_tuning;
    shallow.window_depth = 1;
    ctx->device.target.tuning = &shallow;
    check_tiles(_i, true, true);
    ctx->device.target.tuning = usual;
}
END_TEST

START_TEST(tiles_give_the_bits_of_single_calls)
{
    check_tiles(_i, false, false);
}
END_TEST

START_TEST(any_time_step_gives_the_interpreters_bits)
{
    ref_program *program = ref_random_stencils((uint64_t)_i, true);
    ref_check(ctx, program, (ref_way){TILED, 0}, SMALL_SIZES);
    ref_program_free(program);
}
END_TEST

/* The driver's compiler once aborted on this. */
START_TEST(bytes_can_be_scaled_by_a_choice_of_constants)
{
    filled("a", KW_U8, kw_1d(99), 200);
    filled("c", KW_U8, kw_1d(99), 9);
    kw_array *b = zeros("b", KW_U8, kw_1d(99));
    RUN("b = a + ((i & 3) > 1 ? 3 : 13)*c");
    ASSERT_EACH(b, (200 + (i % 4 > 1 ? 3 : 13) * 9) % 256);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("random stencils");
    ref_add_seeds(device_case(suite, "strict"), tiles_give_the_interpreters_bits, 4);
    ref_add_seeds(tagged_case(suite, "small", "quick oclgrind"), tiles_give_them_on_a_small_grid,
                  1);
    ref_add_seeds(device_case(suite, "calls"), tiles_give_the_bits_of_single_calls, 1);
    ref_add_seeds(tagged_case(suite, "any", "quick"), any_time_step_gives_the_interpreters_bits, 1);
    tcase_add_test(device_case(suite, "bytes"), bytes_can_be_scaled_by_a_choice_of_constants);
    return suite;
}
