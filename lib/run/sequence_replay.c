/* Replaying a sequence. The host issues a stretch of replays, and looks at the device between two
 * stretches only if the run can be stopped, has an until, or is timing its schedules.
 *
 * An until does not make the host wait. Once it has ended the run, the device skips all that was
 * issued after it, and the host takes back the swaps that it made meanwhile. */
#include "run/sequence.h"
#include "runtime/launch.h"

#include <inttypes.h>
#include <time.h>

typedef struct run {
    kw_sequence *sequence;
    kwi_executable *executable;
    int64_t issued;    /* replays */
    int64_t unchecked; /* the first that an until may have ended */
    int schedule;
} run;

static double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void take_back_swaps(const run *r, int64_t replays, int from_step, int to_step)
{
    const kwi_compiled *compiled = r->executable->current;
    const int period = compiled->plan.scheduling.graph.period, steps = compiled->unit.steps.count;
    replays = period && replays > period ? (replays - 1) % period + 1 : replays;
    for (int64_t at = replays * steps + from_step - 1; at > to_step; at--) {
        const kwg_step *step = &compiled->unit.steps.at[at % steps];
        if (step->kind == KWG_STEP_SWAP)
            kwi_array_exchange(r->executable->steps[step->tag].array,
                               r->executable->steps[step->tag].other);
    }
}

/* KW_STOP if an until has ended the run. The host is at the unit's `step` of the next replay. */
static kw_status check_untils(run *r, int step)
{
    const kwi_compiled *compiled = r->executable->current;
    kw_context *context = compiled->context;
    int64_t countdown = 0;
    if (kwi_slots_read(&context->slots, &context->device, KWG_STOP_SLOT, 1, &countdown))
        return kwi_last_status();
    if (!countdown) {
        r->sequence->completed = r->unchecked = r->issued;
        return KW_OK;
    }
    const int steps = compiled->unit.steps.count;
    const int64_t replay = r->unchecked + (KWG_COUNTDOWN_START - countdown) / steps;
    const int until = (int)((KWG_COUNTDOWN_START - countdown) % steps);
    take_back_swaps(r, r->issued - replay, step, until);
    r->sequence->completed = replay + (until == steps - 1);
    const kw_status status =
        kwi_buffer_set_word(&context->device, &context->slots.buffer, KWG_STOP_SLOT, 0);
    return status ? status : KW_STOP;
}

/* Lets the device catch up as far as a host step needs. Mirrors always go back to the host first,
 * since the step may change wrapped memory, or which array has it. */
static kw_status prepare_host_step(kwi_compiled *compiled, const kwi_step *step)
{
    kwi_device *device = &compiled->context->device;
    const bool mirrors = compiled->uploaded && !device->target.host_memory;
    const kw_status status = kwi_download_wraps(compiled);
    if (status)
        return status;
    if (mirrors || step->kind == KWI_CALL)
        return kwi_wait(device);
    return step->kind == KWI_OVERLAP ? kwi_flush(device) : KW_OK;
}

static kw_status call_host(kw_sequence *sequence, const kwi_step *step)
{
    const kw_status status = step->call(step->data);
    if (!status || status == KW_STOP || status == kwi_last_status())
        return status;
    return kwi_fail(status, "a host call of %s failed with status %d; kw_error_set gives a cause",
                    kwg_describe_name(sequence->executable.name, "sequence").text, (int)status);
}

static bool can_see_wraps(kw_context *context, const kwi_step *step)
{
    const uintptr_t host = step->kind == KWI_WRITE  ? (uintptr_t)step->from
                           : step->kind == KWI_READ ? (uintptr_t)step->to
                                                    : 0;
    return kwi_is_call(step) || (host && kwi_span_find(context->wrapped, host, host + step->bytes));
}

/* Reads and writes leave faults for the end of the run to report. */
static kw_status do_host_step(kw_sequence *sequence, const kwi_step *step)
{
    if (sequence->hooks.settle && can_see_wraps(sequence->executable.context, step) &&
        sequence->hooks.settle(sequence))
        return kwi_last_status();
    switch (step->kind) {
    case KWI_SWAP:
        return kw_array_swap(step->array, step->other);
    case KWI_WRITE:
        return kwi_array_check_unmapped(step->array) ? kwi_last_status()
                                                     : kwi_array_store(step->array, step->from);
    case KWI_READ:
        return kwi_array_check_unmapped(step->array) ? kwi_last_status()
                                                     : kwi_array_load(step->array, step->to);
    default:
        return call_host(sequence, step);
    }
}

/* Afterwards the plan may be outdated, and what it names may be gone. */
static kw_status run_host_step(kw_sequence *sequence, const kwi_step *step, kwi_timing *timing)
{
    if (step->kind == KWI_HAND_WRITTEN)
        return kwi_hand_written_launch(sequence->executable.context, step->hand_written, timing);
    kw_status status = prepare_host_step(sequence->executable.current, step);
    const double start = timing ? clock_seconds() : 0;
    if (!status)
        status = do_host_step(sequence, step);
    if (timing) {
        timing->seconds += clock_seconds() - start;
        timing->bytes += (double)step->bytes;
    }
    return status;
}

/* A host call can edit a later kernel to read a temporary that the old plan did not store. */
static kw_status check_kept(const kwi_executable *executable, int tag)
{
    const kwi_compiled *compiled = executable->current;
    const kwg_scheduling *plan = &compiled->plan.scheduling;
    for (int n = 0; n < plan->temporaries.count; n++) {
        const kwg_lifetime *life = &plan->temporaries.at[n].life;
        const kwi_symbol *temporary = compiled->symbols.at[life->object];
        if (plan->temporaries.at[n].kept && !kwi_has_kept(executable, temporary) &&
            compiled->unit.steps.at[plan->graph.step_of[kwg_first_kernel(life)]].tag < tag &&
            compiled->unit.steps.at[plan->graph.step_of[kwg_last_kernel(life)]].tag > tag)
            return kwi_fail(
                KW_ERROR_STATE,
                "a host call changed a kernel to read the temporary %s, whose values were "
                "not stored; make it an array, or change the kernel between runs",
                kwi_symbol_phrase(temporary).text);
    }
    return KW_OK;
}

/* For a new plan in the middle of a run. */
static kw_status choose_again(run *r)
{
    kwi_chosen chosen = kwi_choose_schedule(r->sequence, 1, 1);
    const kw_status status = kwi_build_schedule(r->sequence, &chosen);
    r->schedule = chosen.schedule;
    return status;
}

/* Brings the plan up to date after a host step, and finds that step's command in it. */
static kw_status resume(run *r, int tag, uint64_t generation, int *command)
{
    kwi_executable *executable = r->executable;
    if (kwi_executable_plan(executable))
        return kwi_last_status();
    if (generation != executable->generation) {
        if (check_kept(executable, tag) || choose_again(r))
            return kwi_last_status();
        const kwg_command *commands = executable->current->plan.commands[r->schedule].at;
        for (*command = 0;
             commands[*command].kind != KWG_DO_HOST || commands[*command].tree->step->tag != tag;)
            ++*command;
    }
    return kwi_executable_ready(executable, r->schedule);
}

/* Sets `ended` if it was the replay's last step, after which the plan may be outdated. */
static kw_status run_host_command(run *r, int *command, kwi_timing *timing, bool *ended)
{
    kwi_executable *executable = r->executable;
    const kwi_compiled *compiled = executable->current;
    const kwg_step *step = compiled->plan.commands[r->schedule].at[*command].tree->step;
    const uint64_t generation = executable->generation;
    int tag = step->tag;
    kw_status status = compiled->plan.scheduling.stops
                           ? check_untils(r, (int)(step - compiled->unit.steps.at))
                           : KW_OK;
    if (status)
        return status;
    status = run_host_step(r->sequence, &executable->steps[tag], timing);
    *ended = tag == executable->step_count - 1;
    if (*ended && (!status || status == KW_STOP))
        r->sequence->completed = r->unchecked = ++r->issued;
    if (!status && r->sequence->hooks.follow && kwi_is_call(&executable->steps[tag]))
        status = r->sequence->hooks.follow(r->sequence, &tag);
    return status || *ended ? status : resume(r, tag, generation, command);
}

/* The launches have followed the swaps themselves; the arrays do so here. */
static void repeat_swaps(const run *r, kwi_pass pass, int first)
{
    const kwg_plan *plan = &r->executable->current->plan;
    for (int64_t replay = 0; replay < pass.depth % plan->scheduling.graph.period; replay++)
        for (int command = first; command < plan->commands[pass.schedule].count; command++)
            kwi_do_command(r->executable, pass, command, NULL);
}

static kw_status run_pass(run *r, int64_t depth, bool followed)
{
    const kwi_executable *executable = r->executable;
    kw_status status = KW_OK;
    bool ended = false;
    for (int command = 0;
         !status && !ended && command < executable->current->plan.commands[r->schedule].count;
         command++) {
        const kwi_compiled *compiled = executable->current;
        const kwg_command_kind kind = compiled->plan.commands[r->schedule].at[command].kind;
        const kwi_pass pass = {
            r->schedule, depth,
            KWG_COUNTDOWN_START - (compiled->plan.scheduling.stops ? r->issued - r->unchecked : 0) *
                                      compiled->unit.steps.count,
            followed};
        if (kind == KWG_DO_REPEAT) {
            repeat_swaps(r, pass, command + 1);
            break;
        }
        kwi_timing *timing = NULL;
        if (r->sequence->timed && kind != KWG_DO_SAVE &&
            !(timing = kwi_profile_row(r->sequence, pass.schedule, command)))
            return kwi_last_status();
        status = kind == KWG_DO_HOST ? run_host_command(r, &command, timing, &ended)
                                     : kwi_do_command(executable, pass, command, timing);
    }
    if (status || ended)
        return status;
    r->issued += depth;
    if (!executable->current->plan.scheduling.stops)
        r->sequence->completed = r->issued;
    return KW_OK;
}

/* Passes are of about equal depths, since a shallow last one would reuse little. Overlapped tiles
 * are quickest at their full depth. They do not store what the next replay overwrites, so a pass
 * that counts on one is followed even if the run is to stop. */
static kw_status issue(run *r, int64_t replays)
{
    kwi_executable *executable = r->executable;
    const bool has_host_steps = executable->current->has_host_steps;
    const int64_t end = r->issued + replays;
    kw_status status = KW_OK;
    for (bool followed = false;
         !status && r->issued < end && (followed || !r->sequence->stopping);) {
        const int64_t left = end - r->issued;
        const kwg_scheduling *plan = &executable->current->plan.scheduling;
        const kwg_schedule *schedule = &plan->schedules.at[r->schedule];
        const int64_t passes = (left - 1) / schedule->depth + 1;
        const uint64_t generation = executable->generation;
        const bool overlaps = kwg_overlaps(plan, schedule);
        followed = overlaps && passes > 1 && !plan->stops && !r->sequence->stopping;
        status = run_pass(r, overlaps ? kwg_min(left, schedule->depth) : (left - 1) / passes + 1,
                          followed);
        if (status || !has_host_steps || r->issued == end)
            continue;
        status = kwi_executable_plan(executable);
        if (!status && generation != executable->generation)
            status = choose_again(r);
        if (!status)
            status = kwi_executable_ready(executable, r->schedule);
    }
    return status;
}

/* How many replays to issue before the next look. `each` is what one took last time, or 0. */
static int64_t stretch(const run *r, int64_t left, kwi_chosen chosen, bool stoppable, double each)
{
    const kwi_compiled *compiled = r->executable->current;
    const kwg_schedule *schedule = &compiled->plan.scheduling.schedules.at[chosen.schedule];
    const kwg_tuning *tuning = compiled->unit.tuning;
    if (!stoppable && !chosen.watched && !compiled->plan.scheduling.stops)
        return left;
    double replays = (chosen.on_trial ? tuning->trial_seconds : tuning->pace_seconds) /
                     (each > 0 ? each : compiled->plan.scheduling.seconds);
    /* Launches past the until cost a little too, and a loop's first trips say little of later ones.
     */
    const double grown = stoppable ? 1 + 3 * (double)r->issued : 16 + (double)r->issued / 4;
    if ((stoppable || (compiled->plan.scheduling.stops && schedule->depth == 1)) && replays > grown)
        replays = grown;
    if (!stoppable && schedule->strategy == KWG_TILED && replays < (double)schedule->depth)
        replays = (double)schedule->depth;
    const int64_t count = replays < (double)left ? kwg_max(1, (int64_t)replays) : left;
    /* Equal stretches, so that the last has no shallow pass. */
    return stoppable || count == left ? count : (left - 1) / kwg_max(1, left / count) + 1;
}

static kw_status replay_all(run *r, int64_t times, bool stoppable)
{
    kwi_executable *executable = r->executable;
    kw_status status = KW_OK;
    double each = 0;
    if (!executable->current->plan.commands->count)
        r->sequence->completed = r->issued = times;
    while (!status && r->issued < times && !r->sequence->stopping) {
        if (kwi_executable_plan(executable))
            return kwi_last_status();
        kwi_chosen chosen = kwi_choose_schedule(r->sequence, times - r->issued, times);
        if (kwi_build_schedule(r->sequence, &chosen) ||
            kwi_executable_ready(executable, chosen.schedule))
            return kwi_last_status();
        r->schedule = chosen.schedule;
        const uint64_t generation = executable->generation;
        const int64_t first = r->issued, count = stretch(r, times - first, chosen, stoppable, each);
        const double start = clock_seconds();
        status = issue(r, count);
        if (!status && executable->current->plan.scheduling.stops)
            status = check_untils(r, 0);
        else if (!status && r->issued < times)
            status = kwi_wait(&executable->context->device);
        else if (!status && chosen.watched)
            kwi_drain(&executable->context->device);
        const int64_t done = r->sequence->completed - first;
        each = (clock_seconds() - start) / (double)kwg_max(1, done);
        if ((!status || status == KW_STOP) && chosen.watched &&
            generation == executable->generation)
            kwi_note_stretch(r->sequence, chosen, done, each);
    }
    return status;
}

kw_status kwi_sequence_replay(kw_sequence *sequence, int64_t times, bool stoppable)
{
    if (sequence->split)
        return sequence->split_hooks->run(sequence, times, false);
    kw_context *context = sequence->executable.context;
    run r = {sequence, &sequence->executable, .issued = 0};
    sequence->replaying = true;
    context->replaying++;
    kw_status status = replay_all(&r, times, stoppable);
    const kwi_compiled *compiled = sequence->executable.current;
    /* A stop must not be left behind for the next run. */
    if (status && status != KW_STOP && r.issued > r.unchecked && compiled &&
        compiled->plan.scheduling.stops)
        check_untils(&r, 0);
    sequence->stopped = status == KW_STOP;
    context->replaying--;
    sequence->replaying = false;
    status =
        kwi_conclude(context, sequence->executable.current, status == KW_STOP ? KW_OK : status);
    const kw_status settled = sequence->hooks.settle ? sequence->hooks.settle(sequence) : KW_OK;
    return status ? status : settled;
}

kw_status kwi_sequence_begin(kw_sequence *sequence, int64_t times)
{
    if (kwi_sequence_enter_idle(sequence))
        return kwi_last_status();
    /* The ranks of a split sequence check its run together, as that starts. */
    if (sequence->split) {
        sequence->completed = 0;
        sequence->stopping = false;
        return KW_OK;
    }
    if (kwi_executable_mistake(&sequence->executable))
        return kwi_last_status();
    if (times < 0)
        return kwi_fail(KW_ERROR_ARGUMENT, "a sequence cannot be replayed %" PRId64 " times",
                        times);
    sequence->completed = 0;
    sequence->stopping = false;
    if (kwi_executable_plan(&sequence->executable))
        return kwi_last_status();
    kwi_chosen chosen = kwi_choose_schedule(sequence, times, times);
    return kwi_build_schedule(sequence, &chosen)
               ? kwi_last_status()
               : kwi_executable_ready(&sequence->executable, chosen.schedule);
}

kw_status kw_sequence_run(kw_sequence *sequence, int64_t times)
{
    const kw_status status = kwi_sequence_begin(sequence, times);
    return status ? status : kwi_sequence_replay(sequence, times, false);
}

int64_t kw_sequence_completed(kw_sequence *sequence)
{
    if (!sequence)
        return kwi_fail_null("sequence"), -1;
    return sequence->completed;
}
