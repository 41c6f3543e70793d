/* Replaying a sequence: group by group, or many replays at a time in tiles. */
#include "data/scalar.h"
#include "run/sequence.h"
#include "runtime/launch.h"

#include <inttypes.h>
#include <time.h>

/* Bytes of traffic that a stoppable run lets the device fall behind by: enough to hide the cost of
 * waiting on a GPU, and a fraction of a second on a CPU. */
#define MAX_BACKLOG 4e9

static double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static kw_status make_ready(kw_sequence *sequence)
{
    const kw_status status = kwi_executable_ready(&sequence->executable);
    return status || !sequence->timed ? status : kwi_profile_follow(sequence);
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

static kw_status call_host(const kw_sequence *sequence, const kwi_step *step)
{
    const kw_status status = step->call(step->data);
    if (!status || status == KW_STOP || status == kwi_last_status())
        return status;
    return kwi_fail(status, "a host call of %s failed with status %d; kw_error_set gives a cause",
                    kwg_describe_name(sequence->executable.name, "sequence").text, (int)status);
}

/* Reads and writes leave faults for the end of the run to report. */
static kw_status do_host_step(const kw_sequence *sequence, const kwi_step *step)
{
    switch (step->kind) {
    case KWI_SWAP:
        return kw_array_swap(step->array, step->other);
    case KWI_UNTIL:
        return kwi_scalar_fetch(step->condition) ? kwi_last_status()
               : step->condition->value          ? KW_STOP
                                                 : KW_OK;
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
static kw_status run_host_step(kw_sequence *sequence, const kwi_step *step, int group)
{
    if (step->kind == KWI_HAND_WRITTEN)
        return kwi_hand_written_launch(sequence->executable.context, step->hand_written,
                                       sequence->timed ? &sequence->profile.rows[group] : NULL);
    kw_status status = prepare_host_step(sequence->executable.current, step);
    if (!status && step->call && sequence->hooks.settle)
        status = sequence->hooks.settle(sequence);
    const double start = sequence->timed ? clock_seconds() : 0;
    if (!status)
        status = do_host_step(sequence, step);
    if (sequence->timed) {
        sequence->profile.rows[group].seconds += clock_seconds() - start;
        sequence->profile.rows[group].bytes += (double)step->bytes;
    }
    return status;
}

/* Brings the plan up to date after a host step, and finds that step's group in it. */
static kw_status resume(kw_sequence *sequence, int tag, uint64_t generation, int *group)
{
    const kw_status status = make_ready(sequence);
    if (status || generation == sequence->executable.generation)
        return status;
    const kwg_group *groups = sequence->executable.current->plan.groups.at;
    *group = 0;
    while (!groups[*group].step || groups[*group].step->tag != tag)
        ++*group;
    return KW_OK;
}

static void exchange(const kwi_executable *executable, const kwg_step *swap)
{
    kwi_array_exchange(executable->steps[swap->tag].array, executable->steps[swap->tag].other);
}

static kw_status replay_once(kw_sequence *sequence)
{
    const kwi_executable *executable = &sequence->executable;
    kw_status status = KW_OK;
    for (int group = 0; !status && group < executable->current->plan.groups.count; group++) {
        const kwg_step *step = executable->current->plan.groups.at[group].step;
        if (!step) {
            status = kwi_launch_group(executable->current, group,
                                      sequence->timed ? &sequence->profile.rows[group] : NULL);
        } else if (step->kind == KWG_STEP_SWAP) {
            exchange(executable, step);
        } else {
            const int tag = step->tag;
            const uint64_t generation = executable->generation;
            status = run_host_step(sequence, &executable->steps[tag], group);
            if (tag == executable->step_count - 1) {
                sequence->completed += !status || status == KW_STOP;
                return status;
            }
            if (!status)
                status = resume(sequence, tag, generation, &group);
        }
    }
    sequence->completed += !status;
    return status;
}

/* The tiled kernel swaps its own pointers; the arrays follow afterwards. */
static kw_status replay_tiled(kw_sequence *sequence, int64_t depth)
{
    const kwi_executable *executable = &sequence->executable;
    const kwg_plan *plan = &executable->current->plan;
    const kw_status status = kwi_launch_tiles(executable->current, depth);
    if (status)
        return status;
    for (int64_t replay = 0; replay < depth % plan->tiling.period; replay++)
        for (int group = 0; group < plan->groups.count; group++)
            if (plan->groups.at[group].step)
                exchange(executable, plan->groups.at[group].step);
    sequence->completed += depth;
    return KW_OK;
}

/* Batches are of about equal depths, since a shallow last one would reuse little. */
static int64_t next_depth(const kwg_tiling *tiling, int64_t replays)
{
    if (tiling->why_not)
        return 1;
    const int64_t batches = (replays - 1) / tiling->max_depth + 1;
    return (replays - 1) / batches + 1;
}

static double bytes_of_replay(const kwg_plan *plan)
{
    double bytes = 0;
    for (int group = 0; group < plan->groups.count; group++)
        bytes += (double)plan->groups.at[group].bytes;
    return bytes;
}

static kw_status replay_all(kw_sequence *sequence, int64_t times, bool stoppable)
{
    const kwi_executable *executable = &sequence->executable;
    const bool has_host_steps = executable->current->has_host_steps;
    const double bytes = bytes_of_replay(&executable->current->plan);
    double backlog = 0;
    kw_status status = KW_OK;
    if (!executable->current->plan.groups.count)
        sequence->completed = times;
    while (!status && sequence->completed < times && !sequence->stopping) {
        if (has_host_steps && make_ready(sequence))
            return kwi_last_status();
        const int64_t depth =
            next_depth(&executable->current->plan.tiling, times - sequence->completed);
        status = depth > 1 ? replay_tiled(sequence, depth) : replay_once(sequence);
        backlog += bytes * (double)depth;
        if (!status && stoppable && backlog > MAX_BACKLOG) {
            status = kwi_wait(&executable->context->device);
            backlog = 0;
        }
    }
    return status == KW_STOP ? KW_OK : status;
}

kw_status kwi_sequence_replay(kw_sequence *sequence, int64_t times, bool stoppable)
{
    kw_context *context = sequence->executable.context;
    sequence->replaying = true;
    context->replaying++;
    const kw_status status = replay_all(sequence, times, stoppable);
    context->replaying--;
    sequence->replaying = false;
    const kw_status ended = kwi_conclude(context, sequence->executable.current, status);
    const kw_status settled = sequence->hooks.settle ? sequence->hooks.settle(sequence) : KW_OK;
    return ended ? ended : settled;
}

kw_status kwi_sequence_begin(kw_sequence *sequence, int64_t times)
{
    const kw_status status = kwi_sequence_enter(sequence);
    if (status)
        return status;
    if (times < 0)
        return kwi_fail(KW_ERROR_ARGUMENT, "a sequence cannot be replayed %" PRId64 " times",
                        times);
    sequence->completed = 0;
    sequence->stopping = false;
    return make_ready(sequence);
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
