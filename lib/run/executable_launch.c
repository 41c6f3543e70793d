/* Launching a built plan's calls. Only the arguments that have changed are set again. */
#include "base/error.h"
#include "data/scalar.h"
#include "run/executable_compiled.h"
#include "runtime/launch.h"

enum { TILE_PHASES = 8 };

static void refresh_addresses(const kwi_compiled *compiled)
{
    for (int n = 0; n < compiled->memories.count; n++)
        compiled->unit.memories.at[n].address =
            (int64_t)(uintptr_t)kwi_memory_buffer(&compiled->memories.at[n])->host;
}

static kw_status set_words(kwi_device *device, kwi_launcher *launcher)
{
    const kwg_call *call = launcher->call;
    bool same = launcher->primed;
    for (int n = 0; n < call->words.count; n++) {
        same &= launcher->words[n] == *call->words.at[n];
        launcher->words[n] = *call->words.at[n];
    }
    if (same)
        return KW_OK;
    const size_t bytes = (size_t)call->words.count * sizeof *launcher->words;
    if (!call->words_in_buffer)
        return kwi_launcher_set(launcher->kernel, 0, launcher->words, bytes);
    /* Queued launches still read the old table, so it cannot be overwritten. */
    kwi_buffer_free(device, &launcher->table);
    const kw_status status = kwi_buffer_table(device, &launcher->table, launcher->words, bytes);
    return status ? status
                  : kwi_launcher_set(launcher->kernel, 0, &launcher->table.handle, sizeof(cl_mem));
}

/* Sets the next buffer argument; `slot` counts them. */
static kw_status set_buffer(const kwi_launcher *launcher, int *slot, const kwi_buffer *buffer)
{
    const int argument = *slot + (launcher->call->words.count > 0);
    uint64_t *serial = &launcher->serials[(*slot)++];
    if (launcher->primed && *serial == buffer->serial)
        return KW_OK;
    *serial = buffer->serial;
    return kwi_launcher_set(launcher->kernel, argument, &buffer->handle, sizeof(cl_mem));
}

kw_status kwi_set_arguments(kwi_compiled *compiled, kwi_launcher *launcher)
{
    const kwg_call *call = launcher->call;
    kw_context *context = compiled->context;
    int slot = 0;
    if (launcher->takes_addresses)
        refresh_addresses(compiled);
    kw_status status = call->words.count ? set_words(&context->device, launcher) : KW_OK;
    if (!status && call->uses_cells)
        status = set_buffer(launcher, &slot, &context->slots.buffer);
    if (!status && call->uses_partials)
        status = set_buffer(launcher, &slot, &compiled->partials);
    for (int n = 0; n < call->memories.count && !status; n++)
        status = set_buffer(launcher, &slot,
                            kwi_memory_buffer(&compiled->memories.at[call->memories.at[n]]));
    launcher->primed = !status;
    return status;
}

static kw_status upload_wraps(kwi_compiled *compiled)
{
    kw_status status = KW_OK;
    for (int n = 0; n < compiled->memories.count && !status; n++)
        status = kwi_buffer_upload(&compiled->context->device,
                                   kwi_memory_buffer(&compiled->memories.at[n]));
    compiled->uploaded = !status;
    return status;
}

kw_status kwi_download_wraps(kwi_compiled *compiled)
{
    kw_status status = KW_OK;
    for (int n = 0; compiled->uploaded && n < compiled->memories.count && !status; n++)
        if (compiled->memories.at[n].written)
            status = kwi_buffer_download(&compiled->context->device,
                                         kwi_memory_buffer(&compiled->memories.at[n]));
    compiled->uploaded = false;
    return status;
}

kw_status kwi_conclude(kw_context *context, kwi_compiled *compiled, kw_status status)
{
    const kw_status downloaded = compiled ? kwi_download_wraps(compiled) : KW_OK;
    if (!status && !downloaded)
        return kwi_context_wait(context);
    /* The caller may free wrapped memory as soon as it has the error. */
    kwi_drain(&context->device);
    return downloaded ? downloaded : status;
}

static kw_status launch(kwi_compiled *compiled, kwi_launcher *launcher, kwi_timing *timing)
{
    const kwg_call *call = launcher->call;
    if (!call)
        return KW_OK;
    kwi_grid grid = {.rank = call->rank};
    for (int axis = 0; axis < call->rank; axis++) {
        if (!call->global[axis])
            return KW_OK;
        grid.global[axis] = (size_t)call->global[axis];
        grid.local[axis] = (size_t)call->local[axis];
    }
    kw_context *context = compiled->context;
    context->faults.possible |= call->may_fault;
    if ((compiled->has_wraps && !compiled->uploaded && upload_wraps(compiled)) ||
        kwi_set_arguments(compiled, launcher) ||
        kwi_launch(&context->device, launcher->kernel, &grid, timing ? &timing->seconds : NULL))
        return kwi_last_status();
    for (int n = 0; n < call->assigned.count; n++)
        kwi_scalar_assigned((kw_scalar *)compiled->symbols.at[call->assigned.at[n]]);
    if (timing)
        timing->launches++;
    return KW_OK;
}

kw_status kwi_launch_group(kwi_compiled *compiled, int group, kwi_timing *timing)
{
    const kwg_group *planned = &compiled->plan.groups.at[group];
    kw_status status = KW_OK;
    for (int n = 0; n < planned->zeroed.count && !status; n++) {
        const int memory = planned->zeroed.at[n];
        const kwi_buffer *scratch = compiled->memories.at[memory].scratch;
        status = kwi_buffer_zero(&compiled->context->device, scratch,
                                 (size_t)compiled->unit.memories.at[memory].bytes);
    }
    for (int n = 2 * group; n < 2 * group + 2 && !status; n++)
        status = launch(compiled, &compiled->launchers[n], timing);
    if (timing)
        timing->bytes += (double)planned->bytes;
    return status;
}

kw_status kwi_launch_tiles(kwi_compiled *compiled, int64_t depth)
{
    kwi_launcher *launcher = &compiled->launchers[kwi_launcher_count(compiled) - 1];
    kw_status status = KW_OK;
    for (int phase = 0; phase < TILE_PHASES && !status; phase++)
        if (kwg_plan_tile_phase(&compiled->plan, depth, phase))
            status = launch(compiled, launcher, NULL);
    return status;
}
