#include "property.h"

#include "interpret.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS_PER_SIZE = 3, SHORT_LENGTHS = 36, LONG_FACTOR = 10 };

typedef enum verdict { AGREES, REFUSED, WRONG_VALUE, WRONG_REPORT } verdict;

typedef struct trial {
    kw_context *context;
    ref_program *program;
    ref_way way;
    int number; /* sets the size and the data */
    int64_t size[3];
    ref_run run;
    int tiled_runs;
    char message[MESSAGE_BYTES + 64];
} trial;

static int setting(const char *name, int usual)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

void ref_add_seeds(TCase *tests, const TTest *test, int usual_count)
{
    const int first = setting("KW_TEST_SEED", 0);
    const int count = usual_count * (setting("KW_TEST_LONG", 0) ? LONG_FACTOR : 1);
    tcase_add_loop_test(tests, test, first, first + setting("KW_TEST_COUNT", count));
}

/* Three sizes of four have a short row. The others have several blocks of a reduction in a row,
 * or in a plane, or more planes than a reduction has slots. */
static void choose_size(trial *t, ref_dice *dice)
{
    static const int64_t PRIMES[] = {37, 61, 67, 127, 131, 257};
    static const int64_t LARGE[3][3][3] = {{{1031, 1, 1}, {4099, 1, 1}, {8209, 1, 1}},
                                           {{67, 71, 1}, {4099, 2, 1}, {3, 1409, 1}},
                                           {{17, 13, 19}, {2, 3, 263}, {1031, 5, 2}}};
    const int rank = t->program->rank;
    const int short_number = t->number - (t->number + 1) / 4;
    t->size[0] = t->number % 4 == 3 ? PICK(dice, PRIMES) : (short_number * 17 + 21) % SHORT_LENGTHS;
    for (int axis = 1; axis < 3; axis++)
        t->size[axis] = axis >= rank          ? 1
                        : ref_chance(dice, 4) ? 0
                                              : ref_between(dice, 1, 18 - 4 * rank);
    if (t->number % 16 == 7)
        memcpy(t->size, PICK(dice, LARGE[rank - 1]), sizeof t->size);
    /* Tiles need room around every periodic axis. */
    for (int axis = 0; axis < rank && t->way.driver == TILED && t->number % 6 == 2; axis++)
        t->size[axis] = ref_between(dice, 60 / rank, 110 / rank);
    for (int axis = 0; axis < rank; axis++)
        if (t->size[axis] < t->program->least_size)
            t->size[axis] = t->program->least_size;
}

static void choose_run(trial *t, const ref_state *state, ref_dice *dice)
{
    static const int EXTENTS[] = {1, 2, 3, 5, 8, 16, 23, 64};
    t->run = ref_random_run(state, dice);
    if (t->way.driver >= SEQUENCE)
        t->run.replays = ref_between(dice, 0, t->way.driver == TILED ? 13 : 3);
    t->run.tile_extent = PICK(dice, EXTENTS);
    t->run.tile_depth = ref_between(dice, 1, 6);
}

static bool names_one_of(const char *report, uint64_t faults)
{
    if (strstr(report, "by zero"))
        return faults >> DIVISION_FAULT & 1;
    if (strstr(report, "overflowed"))
        return faults >> OVERFLOW_FAULT & 1;
    bool named = faults >> LOCAL_FAULT & 1;
    for (int n = 0; n < MAX_ARRAYS; n++) {
        char name[16];
        snprintf(name, sizeof name, "a%02d", n);
        named |= (faults >> n & 1) && strstr(report, name);
    }
    return named;
}

static bool has_rings(const ref_instance *instance)
{
    const char *plan = ref_instance_plan(instance);
    return plan && strstr(plan, "into a ring");
}

static verdict judge(const ref_state *expected, const ref_instance *got, char *message,
                     size_t capacity)
{
    if (got->error[0]) {
        snprintf(message, capacity, "%s", got->error);
        return REFUSED;
    }
    if (got->reports && !names_one_of(got->report, expected->may_report)) {
        snprintf(message, capacity, "a false report: %s", got->report);
        return WRONG_REPORT;
    }
    if (ref_differ(expected, got->state, message, capacity))
        return WRONG_VALUE;
    const bool repeated = got->reports > 1 && expected->program->step_count == 1;
    const uint64_t due = expected->must_report |
                         (expected->of_producers && !has_rings(got) ? expected->of_producers : 0);
    if (repeated || (due && !got->reports)) {
        snprintf(message, capacity, "%d reports of the faults in the set %#llx", got->reports,
                 (unsigned long long)due);
        return WRONG_REPORT;
    }
    return AGREES;
}

bool ref_agrees(const ref_state *expected, const ref_instance *got, char *message, size_t capacity)
{
    return judge(expected, got, message, capacity) == AGREES;
}

static verdict compare_with_library(trial *t, ref_instance *baseline, const ref_instance *got)
{
    ref_instance_run(baseline, &t->run);
    baseline->state->must_report = baseline->state->may_report = baseline->reports ? UINT64_MAX : 0;
    return judge(baseline->state, baseline->error[0] ? baseline : got, t->message,
                 sizeof t->message);
}

static verdict try_size(trial *t)
{
    ref_dice dice = {t->program->seed * 1000 + (uint64_t)t->number};
    choose_size(t, &dice);
    ref_state *state = ref_state_new(t->program, t->size);
    ref_instance *tested = ref_instance_new(t->context, t->program, t->size, t->way);
    ref_instance *baseline = t->program->strict ? NULL
                                                : ref_instance_new(t->context, t->program, t->size,
                                                                   (ref_way){ONE_BY_ONE, 1});
    verdict result = AGREES;
    for (int count = 0; count < RUNS_PER_SIZE && result == AGREES; count++) {
        /* The second run goes on from the first, with other scalars and ranges. */
        if (count != 1) {
            ref_randomize(state, &dice);
            ref_instance_load(tested, state);
            if (baseline)
                ref_instance_load(baseline, state);
        }
        choose_run(t, state, &dice);
        ref_instance_run(tested, &t->run);
        if (!baseline)
            ref_interpret(state, &t->run);
        result = baseline ? compare_with_library(t, baseline, tested)
                          : judge(state, tested, t->message, sizeof t->message);
        const char *plan = t->way.driver == TILED ? kw_sequence_explain(tested->sequence) : NULL;
        t->tiled_runs += plan && strstr(plan, "Time tiling: on");
    }
    if (baseline)
        ref_instance_free(baseline);
    ref_instance_free(tested);
    ref_state_free(state);
    return result;
}

/* Drops each statement without which the failure stays, last to first. The last part of a while
 * loop is left alone, since it ends the loop. */
static void shrink_block(trial *t, ref_statement **link, verdict failure)
{
    ref_statement *statement = *link;
    if (!statement)
        return;
    shrink_block(t, &statement->next, failure);
    *link = statement->next;
    if (try_size(t) == failure)
        return;
    *link = statement;
    shrink_block(t, &statement->body, failure);
    if (statement->kind == IF)
        shrink_block(t, &statement->other, failure);
}

static void shrink(trial *t, verdict failure)
{
    for (int n = t->program->kernel_count - 1; n >= 0; n--) {
        /* Otherwise the domain would go with the last assignment. */
        t->program->kernels[n].shaped = true;
        shrink_block(t, &t->program->kernels[n].body, failure);
    }
    try_size(t);
}

void ref_print_run(const ref_program *program, ref_way way, const int64_t size[3],
                   const ref_run *run)
{
    static const char *const DRIVERS[] = {"one by one", "merged", "a sequence", "tiled"};
    ref_print(stderr, program);
    fprintf(stderr, "%s, %s, width %d; size %d x %d x %d; %d replays; tiles of %d, %d deep\n",
            program->strict ? "strict" : "not strict", DRIVERS[way.driver], way.width, (int)size[0],
            (int)size[1], (int)size[2], run->replays, run->tile_extent, run->tile_depth);
    for (int n = 0; n < program->first_result; n++)
        fprintf(stderr, "s%d = %s; ", n, ref_show(run->scalars[n]).text);
    for (int n = 0; n < program->kernel_count; n++)
        for (int axis = 0; axis < 3; axis++)
            if (program->kernels[n].span[axis] != WHOLE)
                fprintf(stderr, "k%d has %c from %d up to %d; ", n, "ijk"[axis],
                        (int)run -> begin[n][axis], (int)run -> end[n][axis]);
    fputc('\n', stderr);
}

int ref_check(kw_context *context, ref_program *program, ref_way way, int size_count)
{
    trial t = {.context = context, .program = program, .way = way};
    for (t.number = 0; t.number < size_count; t.number++) {
        const verdict result = try_size(&t);
        if (result == AGREES)
            continue;
        if (getenv("KW_TEST_SHRINK") && result != REFUSED)
            shrink(&t, result);
        ref_print_run(program, way, t.size, &t.run);
        ck_abort_msg("KW_TEST_SEED=%d: %s", (int)program->seed, t.message);
    }
    return t.tiled_runs;
}
