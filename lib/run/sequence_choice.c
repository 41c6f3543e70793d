/* Which of its schedules a sequence runs. All give the same bits, so the choice is free.
 *
 * A short run takes the plain one, which builds quickest after an edit. Once the planner's first
 * guess would have saved enough, that is built too. A sequence that has run for long times each
 * schedule on its own replays, keeps the fastest, and remembers it in the disk cache. The next
 * process starts with that one. It times them again if it runs for long, since the machine may have
 * been busy the first time. */
#include "run/sequence.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PLAIN, FIRST_GUESS, TRIALS = 2, KEY_SIZE = 64 };

/* What a build is taken to cost at least; and by how much a timing must win, or has clearly lost.
 */
#define LEAST_BUILD_SECONDS 0.5
#define CLEAR_WIN 0.97
#define CLEAR_LOSS 1.4

static int count_of(const kwi_compiled *compiled)
{
    return compiled->plan.scheduling.schedules.count;
}

static bool overlaps(const kwi_compiled *compiled, int schedule)
{
    const kwg_scheduling *plan = &compiled->plan.scheduling;
    return kwg_overlaps(plan, &plan->schedules.at[schedule]);
}

/* The code, the sizes and the device. */
static void make_key(const kwi_compiled *compiled, char key[KEY_SIZE])
{
    const kwg_plan *plan = &compiled->plan;
    uint64_t hash = kwg_hash_text((uint64_t)compiled->context->flush_denormals,
                                  compiled->context->device.driver);
    hash = kwg_mix(hash, (uint64_t)compiled->unit.target->property[KW_PROPERTY_CORES]);
    for (int index = 0; index < count_of(compiled); index++) {
        hash = kwg_mix(hash, (uint64_t)plan->scheduling.schedules.at[index].depth);
        for (int n = 0; n < plan->commands[index].count; n++) {
            const kwg_command *command = &plan->commands[index].at[n];
            if (command->kind == KWG_DO_LAUNCH)
                hash =
                    kwg_mix(kwg_mix(kwg_hash_text(hash, plan->functions.at[command->function].name),
                                    (uint64_t)command->bytes),
                            (uint64_t)command->global[0]);
        }
    }
    snprintf(key, KEY_SIZE, "the fastest schedule of %016" PRIx64, hash);
}

static void look_up(kwi_compiled *compiled)
{
    kwi_trials *choice = &compiled->choice;
    char key[KEY_SIZE];
    kwi_cache_entry entry;
    choice->looked_up = true;
    make_key(compiled, key);
    void *block = kwi_cache_load(&compiled->context->device.cache, key, &entry);
    if (block && entry.binary.size == 1 &&
        *(const unsigned char *)entry.binary.data < count_of(compiled)) {
        choice->best = choice->favourite = *(const unsigned char *)entry.binary.data;
        choice->remembered = true;
        compiled->texts[KWI_EXPLANATION] = NULL;
    }
    free(block);
}

static void remember(const kwi_compiled *compiled)
{
    const unsigned char best = (unsigned char)compiled->choice.best;
    char key[KEY_SIZE];
    make_key(compiled, key);
    kwi_cache_store(&compiled->context->device.cache,
                    (kwi_cache_entry){{key, strlen(key) + 1}, {&best, 1}});
}

static bool is_forced(const kwi_compiled *compiled)
{
    return compiled->unit.tiling.extent[0] || compiled->unit.tiling.depth;
}

static bool is_measuring(const kw_sequence *sequence)
{
    const kwi_compiled *compiled = sequence->executable.current;
    return sequence->tuned && compiled->context->device.context && !is_forced(compiled);
}

/* Whether it is expected to beat the plain schedule, by its trials or else by the planner. */
static bool is_promising(const kwi_compiled *compiled, int schedule)
{
    const kwi_runner *runner = &compiled->runners[schedule], *plain = &compiled->runners[PLAIN];
    if (runner->trials && plain->trials)
        return runner->seconds < plain->seconds;
    return compiled->plan.scheduling.schedules.at[schedule].seconds > 0;
}

/* What runs on a GPU in place of a schedule that cannot. */
static int substitute(const kwi_compiled *compiled)
{
    for (int n = 0; n < count_of(compiled); n++)
        if (compiled->plan.scheduling.schedules.at[n].strategy == KWG_FUSED &&
            !compiled->runners[n].barred && (is_forced(compiled) || is_promising(compiled, n)))
            return n;
    return PLAIN;
}

/* The best so far, if it is worth having for a run of `times`. */
static int usual_schedule(const kwi_compiled *compiled, int best, int64_t left, int64_t times)
{
    const kwg_schedule *schedule = &compiled->plan.scheduling.schedules.at[best];
    const kwg_commands *plain = compiled->plan.commands;
    const bool proven = compiled->choice.remembered || compiled->runners[best].trials;
    if (compiled->runners[best].barred ||
        (overlaps(compiled, best) && !is_forced(compiled) &&
         (2 * times < schedule->depth || !(proven || is_promising(compiled, best)))))
        return usual_schedule(compiled, substitute(compiled), left, times);
    if (is_forced(compiled) || best == PLAIN)
        return best;
    if (schedule->strategy == KWG_TILED && times < 2)
        return PLAIN;
    if (compiled->unit.target->schedule == KWG_GRID && compiled->choice.remembered)
        return best;
    bool one_function =
        !compiled->runners[PLAIN].built && compiled->unit.target->schedule == KWG_CHUNKS;
    for (int n = 0; n < plain->count; n++)
        one_function &= plain->at[n].kind != KWG_DO_LAUNCH || plain->at[n].function == 0;
    const double gain = compiled->choice.missed + schedule->seconds * (double)left;
    return compiled->runners[best].built || one_function ||
                   gain >= compiled->unit.tuning->least_gain
               ? best
               : PLAIN;
}

static bool needs_trial(const kwi_compiled *compiled, int schedule, int trials)
{
    const kwi_runner *runner = &compiled->runners[schedule],
                     *best = &compiled->runners[compiled->choice.best];
    return runner->trials < trials && !runner->barred &&
           !(runner->trials && best->trials && runner->seconds > CLEAR_LOSS * best->seconds);
}

/* One that is due to be timed, or -1. One that must be built first waits for a longer run. */
static int next_trial(const kwi_compiled *compiled, int64_t left, int64_t times)
{
    const kwg_tuning *tuning = compiled->unit.tuning;
    const double build = compiled->build_seconds > LEAST_BUILD_SECONDS ? compiled->build_seconds
                                                                       : LEAST_BUILD_SECONDS;
    const double wait = compiled->choice.remembered ? tuning->trial_patience * LEAST_BUILD_SECONDS
                                                    : tuning->pace_seconds;
    for (int round = 1; round <= TRIALS && compiled->choice.spent >= wait; round++) {
        for (int n = 0; n < count_of(compiled); n++) {
            const int index = (n + compiled->choice.favourite) % count_of(compiled);
            const kwg_schedule *schedule = &compiled->plan.scheduling.schedules.at[index];
            const bool fair = schedule->strategy != KWG_TILED ||
                              left >= kwg_max(2, kwg_min(times, schedule->depth));
            if (fair && needs_trial(compiled, index, round) &&
                (kwi_has_programs(compiled, index) ||
                 compiled->choice.spent >= tuning->trial_patience * build))
                return index;
        }
    }
    return -1;
}

static bool has_only_time_tiles(const kwi_compiled *compiled)
{
    for (int n = FIRST_GUESS; n < count_of(compiled); n++)
        if (compiled->plan.scheduling.schedules.at[n].strategy != KWG_TILED)
            return false;
    return true;
}

kwi_chosen kwi_choose_schedule(kw_sequence *sequence, int64_t left, int64_t times)
{
    kwi_compiled *compiled = sequence->executable.current;
    kwi_trials *choice = &compiled->choice;
    if (count_of(compiled) == 1)
        return (kwi_chosen){PLAIN, false, false};
    if (!is_measuring(sequence))
        return (kwi_chosen){usual_schedule(compiled, FIRST_GUESS, left, times),
                            !compiled->runners[FIRST_GUESS].built, false};
    /* With nothing to choose, a run is spared the wait that timing it takes. */
    if (times < 2 && has_only_time_tiles(compiled))
        return (kwi_chosen){PLAIN, false, false};
    if (!choice->looked_up) {
        choice->best = choice->favourite = FIRST_GUESS;
        look_up(compiled);
    }
    const int trial = choice->settled || sequence->timed ? -1 : next_trial(compiled, left, times);
    if (trial >= 0)
        return (kwi_chosen){trial, true, true};
    const int usual = usual_schedule(compiled, choice->best, left, times);
    return (kwi_chosen){usual, !choice->settled || usual != choice->best, false};
}

/* A GPU may lack the memory for a schedule, or the registers for its work-groups. */
kw_status kwi_build_schedule(kw_sequence *sequence, kwi_chosen *chosen)
{
    kwi_compiled *compiled = sequence->executable.current;
    kwi_trials *choice = &compiled->choice;
    const kw_status status = kwi_build(&sequence->executable, chosen->schedule);
    if (chosen->schedule == PLAIN || compiled->unit.target->schedule != KWG_GRID ||
        (status != KW_ERROR_MEMORY && status != KW_ERROR_LIMIT))
        return status;
    compiled->runners[chosen->schedule].barred = choice->cramped = true;
    if (status == KW_ERROR_MEMORY || chosen->schedule == choice->best || !is_measuring(sequence))
        kwi_free_shadows(compiled);
    if (compiled->runners[choice->favourite].barred)
        choice->favourite = substitute(compiled);
    if (compiled->runners[choice->best].barred)
        choice->best = choice->favourite;
    compiled->texts[KWI_EXPLANATION] = NULL;
    *chosen = (kwi_chosen){.schedule = substitute(compiled)};
    return kwi_build_schedule(sequence, chosen);
}

void kwi_note_stretch(kw_sequence *sequence, kwi_chosen chosen, int64_t replays, double each)
{
    kwi_compiled *compiled = sequence->executable.current;
    kwi_trials *choice = &compiled->choice;
    kwi_runner *runner = &compiled->runners[chosen.schedule];
    choice->spent += (double)replays * each;
    if (chosen.schedule == PLAIN)
        choice->missed +=
            (double)replays * compiled->plan.scheduling.schedules.at[FIRST_GUESS].seconds;
    if (!chosen.on_trial || !replays)
        return;
    runner->seconds = runner->trials++ && runner->seconds < each ? runner->seconds : each;
    choice->best = choice->favourite;
    for (int n = 0; n < count_of(compiled); n++) {
        const double bar = compiled->runners[choice->best].seconds *
                           (choice->best == choice->favourite ? CLEAR_WIN : 1);
        if (compiled->runners[n].trials && !compiled->runners[n].barred &&
            compiled->runners[n].seconds < bar)
            choice->best = n;
    }
    choice->settled = true;
    for (int n = 0; n < count_of(compiled); n++)
        choice->settled &= !needs_trial(compiled, n, TRIALS);
    compiled->texts[KWI_EXPLANATION] = NULL;
    if (choice->settled && !choice->cramped)
        remember(compiled);
    if (choice->settled && !overlaps(compiled, choice->best))
        kwi_free_shadows(compiled);
}

void kwi_explain_choice(kwg_text *out, const kwi_compiled *compiled)
{
    const kwg_scheduling *plan = &compiled->plan.scheduling;
    const kwi_trials *choice = &compiled->choice;
    bool tried = false;
    if (choice->cramped)
        kwg_line(out, "The device had no room for a schedule, so a simpler one runs");
    for (int n = 0; n < count_of(compiled); n++) {
        if (!compiled->runners[n].trials)
            continue;
        kwg_line(out, "Tried: %s: %.4g microseconds for a replay",
                 kwg_schedule_title(plan, &plan->schedules.at[n], out->arena),
                 1e6 * compiled->runners[n].seconds);
        tried = true;
    }
    if (tried || choice->remembered)
        kwg_line(out, "%s: %s",
                 !tried            ? "Remembered as the fastest"
                 : choice->settled ? "Fastest"
                                   : "Fastest so far",
                 kwg_schedule_title(plan, &plan->schedules.at[choice->best], out->arena));
}
