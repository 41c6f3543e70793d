/* The times of a timed sequence. Launches of the same kernels share a row, whatever plan has them.
 */
#include "run/sequence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct kwi_row {
    kwi_timing timing;
    const char *title;
    KWG_LIST(const char *) kernels; /* their names, each once */
} row;

void kwi_profile_clear(kwi_profile *profile)
{
    kwg_arena_free(&profile->arena);
    kwg_arena_free(&profile->text);
    *profile = (kwi_profile){0};
}

static bool has_kernel(const row *in, const char *name)
{
    for (int n = 0; n < in->kernels.count; n++)
        if (!strcmp(in->kernels.at[n], name))
            return true;
    return false;
}

typedef struct search {
    kwi_profile *profile;
    kwi_compiled *compiled;
    kwi_launcher *launcher;
    kwg_tree *tree;
    row *found;
} search;

static void find_row(void *data)
{
    search *s = data;
    const kwg_scheduling *plan = &s->compiled->plan.scheduling;
    kwg_arena *arena = &s->profile->arena;
    if (!s->launcher->title)
        s->launcher->title = kwg_tree_title(plan, s->tree, &s->compiled->arena);
    for (int n = 0; n < s->profile->rows.count && !s->found; n++)
        if (!strcmp(s->profile->rows.at[n]->title, s->launcher->title))
            s->found = s->profile->rows.at[n];
    if (s->found)
        return;
    row *added = KWG_NEW(arena, row, 1);
    added->title = kwg_copy_string(arena, s->launcher->title);
    const kwg_leaves leaves = kwg_leaves_of(s->tree, arena);
    for (int index = 0; index < leaves.count; index++) {
        const kwg_stage *stage = leaves.at[index]->stage;
        for (int n = 0; stage && n < stage->kernels.count; n++) {
            const char *name = kwg_copy_string(arena, kwg_kernel_name(plan, stage->kernels.at[n]));
            if (!has_kernel(added, name))
                *KWG_PUSH(arena, added->kernels) = name;
        }
    }
    *KWG_PUSH(arena, s->profile->rows) = s->found = added;
}

kwi_timing *kwi_profile_row(kw_sequence *sequence, int schedule, int command)
{
    kwi_compiled *compiled = sequence->executable.current;
    search s = {&sequence->profile, compiled, &compiled->runners[schedule].launchers[command],
                compiled->plan.commands[schedule].at[command].tree, NULL};
    sequence->profile.arena.escape = &compiled->escape;
    if (kwg_attempt(&compiled->escape, find_row, &s))
        return kwi_out_of_memory(), NULL;
    return &s.found->timing;
}

/* Of the rows that have a kernel of that name, or for NULL of all. */
static kwi_timing total_of(const kwi_profile *profile, const char *name)
{
    kwi_timing sum = {0};
    for (int n = 0; n < profile->rows.count; n++) {
        const row *next = profile->rows.at[n];
        if (!name || has_kernel(next, name))
            sum = (kwi_timing){sum.seconds + next->timing.seconds, sum.bytes + next->timing.bytes,
                               sum.launches + next->timing.launches};
    }
    return sum;
}

static void print_row(kwg_text *out, kwi_timing timing, double total, const char *title)
{
    kwg_print(out, "%12.3f %5.1f%% %10" PRId64, 1e3 * timing.seconds,
              total > 0 ? 100 * timing.seconds / total : 0, timing.launches);
    if (timing.bytes > 0 && timing.seconds > 0)
        kwg_print(out, " %9.2f  %s\n", 1e-9 * timing.bytes / timing.seconds, title);
    else
        kwg_print(out, " %9s  %s\n", "-", title);
}

static void print_table(void *data)
{
    kwi_profile *profile = data;
    kwg_text out = {.arena = &profile->text};
    const kwi_timing sum = total_of(profile, NULL);
    row listed = {.title = NULL};
    kwg_print(&out, "%12s %6s %10s %9s  %s\n", "time (ms)", "share", "launches", "GB/s", "step");
    for (int n = 0; n < profile->rows.count; n++)
        print_row(&out, profile->rows.at[n]->timing, sum.seconds, profile->rows.at[n]->title);
    print_row(&out, sum, sum.seconds, "total");
    for (int index = 0; index < profile->rows.count; index++) {
        const row *next = profile->rows.at[index];
        for (int n = 0; n < next->kernels.count; n++) {
            const kwi_timing all = total_of(profile, next->kernels.at[n]);
            if (all.launches == next->timing.launches || has_kernel(&listed, next->kernels.at[n]))
                continue;
            *KWG_PUSH(out.arena, listed.kernels) = next->kernels.at[n];
            print_row(&out, all, sum.seconds,
                      kwg_format(out.arena, "all launches with %s", next->kernels.at[n]));
        }
    }
    profile->table = kwg_string(&out);
}

static kw_status enter_timed(kw_sequence *sequence)
{
    const kw_status status = kwi_sequence_enter(sequence);
    if (status || sequence->timed ||
        (sequence->local ? sequence->local : sequence)->profile.rows.count)
        return status;
    return kwi_fail(KW_ERROR_STATE,
                    "%s has not been timed: call kw_sequence_timing before running it",
                    kwg_describe_name(sequence->executable.name, "sequence").text);
}

const char *kw_sequence_profile(kw_sequence *sequence)
{
    if (enter_timed(sequence))
        return NULL;
    sequence = sequence->local ? sequence->local : sequence;
    kwi_profile *profile = &sequence->profile;
    kwg_escape escape;
    kwg_arena_free(&profile->text);
    profile->text.escape = &escape;
    const kw_status status = kwg_attempt(&escape, print_table, profile);
    profile->text.escape = NULL;
    if (status)
        return kwi_out_of_memory(), NULL;
    return profile->table;
}

kw_status kw_sequence_time(kw_sequence *sequence, const char *kernel, double *seconds)
{
    if (enter_timed(sequence))
        return kwi_last_status();
    if (!seconds)
        return kwi_fail(KW_ERROR_ARGUMENT, "the place for the time is NULL");
    sequence = sequence->local ? sequence->local : sequence;
    const kwi_timing total = total_of(&sequence->profile, kernel);
    if (kernel && !total.launches)
        return kwi_fail(KW_ERROR_ARGUMENT, "no kernel %s has run in %s while it was timed",
                        kwg_describe_name(kernel, "kernel").text,
                        kwg_describe_name(sequence->executable.name, "sequence").text);
    *seconds = total.seconds;
    return KW_OK;
}
