/* Running a split sequence. Exchanges involve only neighbours, so a rank that fails cannot simply
 * leave: the others would wait for it. It stops computing, but goes through the same messages as
 * they do, up to the next meeting of all. One is held after each stretch of replays. */
#include "split/split.h"

#include <inttypes.h>

enum { LONGEST_STRETCH = 1024 };
#define CELLS_IN_A_STRETCH (INT64_C(1) << 29)

static kw_status settle(kw_sequence *sequence)
{
    return sequence->hooks.settle ? sequence->hooks.settle(sequence) : KW_OK;
}

static void call_host(kwi_split *split, const kwi_step *step)
{
    kw_status status = split->ended ? KW_OK : settle(split->sequence);
    if (!status && !split->ended)
        status = step->call(step->data);
    const char *name = split->sequence->executable.name;
    if (status && status != KW_STOP && status != kwi_last_status())
        kwi_fail(status, "a host call of %s failed with status %d; kw_error_set gives a cause",
                 kwg_describe_name(name, "sequence").text, (int)status);
    kwi_split_fail(split, status == KW_STOP ? KW_OK : status);
    if (!split->ended && !kwi_split_is_current(split))
        kwi_split_fail(split, kwi_fail(KW_ERROR_STATE,
                                       "a host call changed a kernel of %s, which is split over "
                                       "ranks; change it between runs",
                                       kwg_describe_name(name, "sequence").text));
    if (!split->ended)
        kwi_split_fail(split, kwi_make_room(split));
    kwi_meet_ranks(split, 0, status == KW_STOP);
}

kw_status kwi_split_act(void *action)
{
    const kwi_action *a = action;
    kwi_split *split = a->split;
    split->reached++;
    if (split->local->replaying)
        split->sequence->completed = split->earlier + split->local->completed;
    if (a->kind == KWI_SEND)
        kwi_exchange_send(split, a->exchange);
    else if (a->kind == KWI_RECEIVE)
        kwi_exchange_receive(split, a->exchange);
    else if (a->kind == KWI_COMBINE)
        kwi_combine_stage(split, a->stage, a->record);
    else
        call_host(split, &a->stage->step);
    return split->ended || split->over ? KW_STOP : KW_OK;
}

static void exchange_now(kwi_split *split, const kwi_exchange *exchange)
{
    if (exchange && !split->over)
        kwi_exchange_send(split, exchange);
    if (exchange && !split->over)
        kwi_exchange_receive(split, exchange);
}

static void replay_locally(kwi_split *split, int64_t times)
{
    kw_sequence *local = split->local;
    if (split->ended || split->over)
        return;
    local->completed = 0;
    split->earlier = split->sequence->completed;
    kwi_split_fail(split, kw_sequence_run(local, times));
    split->sequence->completed = split->earlier + local->completed;
    if (local->stopped && !split->ended) {
        split->ended = true;
        split->ending = (uint64_t)split->sequence->completed;
    }
}

static void run_stretch(kwi_split *split, int64_t times, bool first)
{
    const kwi_split_plan *plan = split->plan;
    split->reached = 0;
    if (first)
        exchange_now(split, plan->opening);
    if (!plan->depth)
        replay_locally(split, times);
    while (!split->over && split->reached < times * plan->actions.count)
        kwi_split_act(plan->actions.at[split->reached % plan->actions.count]);
    /* Passes are of about equal depths. */
    for (int64_t left = times, depth; plan->depth && left; left -= depth) {
        depth = kwg_divide_up(left, kwg_divide_up(left, plan->depth));
        if (!first || left < times)
            exchange_now(split, plan->deep);
        replay_locally(split, depth);
    }
}

static int64_t stretch_length(const kwi_split *split)
{
    const int64_t *extent = split->partition->blocks.global.extent;
    const double cells =
        (double)extent[0] * (double)extent[1] * (double)extent[2] / split->partition->size;
    const int64_t depth = kwg_max(1, split->plan->depth);
    const int64_t replays = kwg_min(LONGEST_STRETCH, (int64_t)((double)CELLS_IN_A_STRETCH / cells));
    return kwg_max(1, replays / depth) * depth;
}

/* An array that is built from the extents of uneven blocks counts as shared, and then does not fit.
 */
static kw_status add_shape_hint(const kwi_split *split, kw_status status)
{
    const kwi_symbol_table *table = &split->partition->context->pool.symbols;
    for (int slot = 0; slot < table->slots.count && split->partition->size > 1; slot++) {
        const kwi_symbol *symbol = kwi_symbol_in_slot(table, slot);
        if (symbol && symbol->kind == KWG_ARRAY &&
            kwi_looks_like_part(split->partition, &symbol->shape) &&
            !kwi_shape_doubt(split->partition, &symbol->shape))
            return kwi_fail(status, "%s. If %s is a part of a field, make it from kw_mpi_shape",
                            kw_error(), kwi_symbol_phrase(symbol).text);
    }
    return status;
}

static kw_status get_ready(kwi_split *split, int64_t times, bool only_setup)
{
    if (times < 0)
        return kwi_fail(KW_ERROR_ARGUMENT, "a sequence cannot be replayed %" PRId64 " times",
                        times);
    const kw_status status = kwi_split_prepare(split);
    if (status)
        return status == KW_ERROR_SHAPE || status == KW_ERROR_BOUNDS ? add_shape_hint(split, status)
                                                                     : status;
    const int64_t pass = split->plan->depth ? split->plan->depth : stretch_length(split);
    if ((only_setup && kw_sequence_setup(split->local)) ||
        kwi_sequence_begin(split->local, only_setup ? pass : kwg_min(times, pass)))
        return kwi_last_status();
    for (int n = 0; n < split->plan->inputs.count; n++)
        if (kwi_scalar_fetch(split->plan->inputs.at[n]))
            return kwi_last_status();
    return KW_OK;
}

/* Finds out together what the ranks differ in. */
static kw_status name_difference(kwi_split *split, int64_t times)
{
    const kwi_split_plan *plan = split->plan;
    if (!kwi_meet_ranks(split, plan->hash, false))
        return add_shape_hint(
            split,
            kwi_fail(KW_ERROR_ARGUMENT,
                     "every rank must record the same steps, with the same options, on arrays "
                     "that are made from kw_mpi_shape or have the same extents everywhere"));
    if (!kwi_meet_ranks(split, (uint64_t)times, false))
        return kwi_fail(KW_ERROR_ARGUMENT, "every rank must ask for the same number of replays");
    int n = 0;
    while (n < plan->inputs.count - 1 &&
           kwi_meet_ranks(split, (uint64_t)plan->inputs.at[n]->value, false))
        n++;
    return kwi_fail(KW_ERROR_ARGUMENT,
                    "%s differs between ranks, and a split sequence needs one value; its "
                    "coordinates are global already",
                    plan->inputs.count ? kwi_symbol_phrase(&plan->inputs.at[n]->symbol).text
                                       : "a scalar");
}

static void open_run(kwi_split *split, int64_t times, bool only_setup)
{
    split->ended = split->over = false;
    split->ending = 0;
    split->status = KW_OK;
    kwi_split_fail(split, get_ready(split, times, only_setup));
    uint64_t hash = split->ended ? 0 : kwg_mix(split->plan->hash, (uint64_t)times);
    for (int n = 0; !split->ended && !only_setup && n < split->plan->inputs.count; n++)
        hash = kwg_mix(hash, (uint64_t)split->plan->inputs.at[n]->value);
    if (!kwi_meet_ranks(split, hash, split->sequence->stopping) && !split->over)
        kwi_split_abandon(split, name_difference(split, times));
}

kw_status kwi_split_run(kw_sequence *sequence, int64_t times, bool only_setup)
{
    kwi_split *split = sequence->split;
    if (split->partition->freed)
        return kwi_fail(KW_ERROR_STATE, "%s is split over a grid that has been freed",
                        kwg_describe_name(sequence->executable.name, "sequence").text);
    open_run(split, times, only_setup);
    sequence->replaying = true;
    for (int64_t left = times; left && !split->over;) {
        const int64_t replays = kwg_min(left, stretch_length(split));
        run_stretch(split, replays, left == times);
        left -= replays;
        if (!left)
            kwi_split_fail(split, settle(sequence));
        kwi_meet_ranks(split, 0, sequence->stopping);
    }
    sequence->replaying = false;
    const kw_status settled = settle(sequence);
    return split->status ? kwi_fail(split->status, "%s", split->message) : settled;
}
