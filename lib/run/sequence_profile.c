/* The table of a timed sequence. */
#include "run/sequence.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>

void kwi_profile_clear(kwi_profile *profile)
{
    free(profile->rows);
    kwg_arena_free(&profile->text);
    *profile = (kwi_profile){0};
}

/* Equal for plans that put the same steps into the same groups. */
static uint64_t signature_of(const kwg_plan *plan)
{
    uint64_t hash = 1;
    for (int index = 0; index < plan->groups.count; index++) {
        const kwg_group *group = &plan->groups.at[index];
        hash = kwg_mix(hash, ~(uint64_t)(group->step ? group->step->tag + 1 : 0));
        for (int n = 0; n < group->kernels.count; n++)
            hash = kwg_mix(hash, (uint64_t)group->kernels.at[n]);
    }
    return kwg_mix(hash, (uint64_t)plan->groups.count);
}

kw_status kwi_profile_follow(kw_sequence *sequence)
{
    kwi_profile *profile = &sequence->profile;
    const kwg_plan *plan = &sequence->executable.current->plan;
    if (profile->rows && profile->generation == sequence->executable.generation)
        return KW_OK;
    const uint64_t signature = signature_of(plan);
    if (!profile->rows || signature != profile->signature) {
        free(profile->rows);
        profile->rows = calloc((size_t)plan->groups.count + 1, sizeof *profile->rows);
    }
    profile->generation = sequence->executable.generation;
    profile->signature = signature;
    return profile->rows ? KW_OK : kwi_out_of_memory();
}

static void print_row(kwg_text *out, const kwi_timing *row, double total, const char *title)
{
    kwg_print(out, "%12.3f %5.1f%% %10" PRId64, 1e3 * row->seconds,
              total > 0 ? 100 * row->seconds / total : 0, row->launches);
    if (row->bytes > 0 && row->seconds > 0)
        kwg_print(out, " %9.2f  %s\n", 1e-9 * row->bytes / row->seconds, title);
    else
        kwg_print(out, " %9s  %s\n", "-", title);
}

typedef struct table {
    kwg_plan plan; /* a copy, whose titles go into the profile's arena */
    const kwi_timing *rows;
    const char *text;
} table;

static void print_table(void *data)
{
    table *t = data;
    kwg_text out = {.arena = t->plan.arena};
    kwi_timing sum = {0};
    for (int n = 0; n < t->plan.groups.count; n++)
        sum = (kwi_timing){sum.seconds + t->rows[n].seconds, sum.bytes + t->rows[n].bytes,
                           sum.launches + t->rows[n].launches};
    kwg_print(&out, "%12s %6s %10s %9s  %s\n", "time (ms)", "share", "launches", "GB/s", "step");
    for (int n = 0; n < t->plan.groups.count; n++)
        print_row(&out, &t->rows[n], sum.seconds, kwg_group_title(&t->plan, &t->plan.groups.at[n]));
    print_row(&out, &sum, sum.seconds, "total");
    t->text = kwg_string(&out);
}

const char *kw_sequence_profile(kw_sequence *sequence)
{
    if (kwi_sequence_enter(sequence))
        return NULL;
    kwi_profile *profile = &sequence->profile;
    if (!sequence->timed && !profile->rows) {
        kwi_fail(KW_ERROR_STATE, "%s has not been timed: call kw_sequence_timing before running it",
                 kwg_describe_name(sequence->executable.name, "sequence").text);
        return NULL;
    }
    if (kwi_executable_plan(&sequence->executable) || kwi_profile_follow(sequence))
        return NULL;
    kwi_compiled *compiled = sequence->executable.current;
    table t = {compiled->plan, profile->rows, NULL};
    kwg_arena_free(&profile->text);
    profile->text.escape = &compiled->escape;
    t.plan.arena = &profile->text;
    if (kwg_attempt(&compiled->escape, print_table, &t))
        kwi_out_of_memory();
    return t.text;
}
