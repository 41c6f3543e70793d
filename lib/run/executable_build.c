/* What a plan needs in order to run: its program, its kernel functions and its own buffers. */
#include "base/error.h"
#include "data/scalar.h"
#include "run/executable_compiled.h"
#include "runtime/launch.h"
#include "runtime/program.h"

#include <inttypes.h>

enum { SHARED_BUFFERS = 2 }; /* the cells and the partial results */

/* The words that live objects hold, by their address in the unit: the object's index, or -1 for the
 * address of a memory. */
static kwg_map live_words(const kwg_unit *unit, kwg_arena *scratch)
{
    kwg_map words = {.arena = scratch};
    for (int n = 0; n < unit->memories.count; n++)
        kwg_map_put(&words, (uintptr_t)&unit->memories.at[n].address, -1);
    for (int n = 0; n < unit->objects.count; n++) {
        if (unit->objects.at[n].kind != KWG_SCALAR)
            continue;
        kwg_map_put(&words, (uintptr_t)&unit->objects.at[n].value, n);
        kwg_map_put(&words, (uintptr_t)&unit->objects.at[n].slot, n);
    }
    return words;
}

/* Points the call's words at the scalars themselves, so that there is no copy to keep fresh. */
static kwi_launcher link_call(kwi_compiled *compiled, kwg_call *call, const kwg_map *live)
{
    kwi_launcher launcher = {.call = call};
    if (!call)
        return launcher;
    launcher.words = KWG_NEW(&compiled->arena, int64_t, call->words.count);
    launcher.serials = KWG_NEW(&compiled->arena, uint64_t, SHARED_BUFFERS + call->memories.count);
    for (int n = 0; n < call->words.count; n++) {
        const int64_t **word = &call->words.at[n];
        const int64_t *object = kwg_map_find(live, (uintptr_t)*word);
        if (object && *object < 0) {
            launcher.takes_addresses = true;
        } else if (object) {
            const kw_scalar *scalar = (const kw_scalar *)compiled->symbols.at[*object];
            *word =
                *word == &compiled->unit.objects.at[*object].value ? &scalar->value : &scalar->slot;
        }
    }
    return launcher;
}

static void mark_written(const kwi_compiled *compiled, int object)
{
    if (compiled->unit.objects.at[object].kind == KWG_ARRAY)
        compiled->memories.at[compiled->unit.objects.at[object].memory].written = true;
}

/* A swap can bring what was written under either of its arrays. */
static void find_written_memories(const kwi_compiled *compiled)
{
    const kwg_unit *unit = &compiled->unit;
    for (int member = 0; member < unit->kernels.count; member++) {
        const kwg_footprint *footprint = &compiled->plan.footprints[member];
        for (int n = 0; n < footprint->accesses.count; n++)
            if (footprint->accesses.at[n].writes)
                mark_written(compiled, footprint->accesses.at[n].object);
    }
    for (int n = 0; n < unit->steps.count; n++)
        for (int side = 0; side < 2 && unit->steps.at[n].kind == KWG_STEP_SWAP; side++)
            mark_written(compiled, unit->steps.at[n].swapped[side]);
}

static void link_temporaries(kwi_compiled *compiled)
{
    static const kwi_buffer none;
    const kwg_plan *plan = &compiled->plan;
    compiled->scratch = KWG_NEW(&compiled->arena, kwi_buffer, plan->scratch.count);
    for (int n = 0; n < plan->temporaries.count; n++) {
        const kwg_temporary *temporary = &plan->temporaries.at[n];
        compiled->memories.at[compiled->unit.objects.at[temporary->object].memory].scratch =
            temporary->home == KWG_IN_SCRATCH ? &compiled->scratch[temporary->scratch] : &none;
    }
}

void kwi_link_plan(kwi_compiled *compiled, kwg_arena *scratch)
{
    const kwg_plan *plan = &compiled->plan;
    const kwg_map live = live_words(&compiled->unit, scratch);
    const int last = kwi_launcher_count(compiled) - 1;
    kwi_launcher *launchers = KWG_NEW(&compiled->arena, kwi_launcher, last + 1);
    for (int n = 0; n < last; n++)
        launchers[n] = link_call(compiled, plan->groups.at[n / 2].calls[n % 2], &live);
    launchers[last] = link_call(compiled, plan->tiling.call, &live);
    find_written_memories(compiled);
    link_temporaries(compiled);
    compiled->launchers = launchers;
}

static kw_status ensure_buffer(kwi_device *device, kwi_buffer *buffer, int64_t bytes)
{
    if (buffer->serial && buffer->bytes >= (size_t)bytes)
        return KW_OK;
    kwi_buffer_free(device, buffer);
    return kwi_buffer_new(device, buffer, (size_t)bytes);
}

static kw_status ensure_buffers(kwi_compiled *compiled)
{
    kwi_device *device = &compiled->context->device;
    const kwg_plan *plan = &compiled->plan;
    kw_status status = KW_OK;
    for (int n = 0; n < plan->scratch.count && !status; n++)
        status = ensure_buffer(device, &compiled->scratch[n], plan->scratch.at[n]);
    if (status || !plan->partials)
        return status;
    return ensure_buffer(device, &compiled->partials, plan->partials * (int64_t)sizeof(int64_t));
}

static kw_status make_kernel(const kwi_compiled *compiled, kwi_launcher *launcher)
{
    const kwg_call *call = launcher->call;
    cl_kernel kernel = NULL;
    size_t max_group = 0;
    const kw_status status = kwi_launcher_new(&compiled->context->device, compiled->program,
                                              call->name, &kernel, &max_group);
    if (status)
        return status;
    int64_t items = 1;
    for (int axis = 0; axis < call->rank; axis++)
        items *= call->local[axis];
    if ((size_t)items <= max_group) {
        launcher->kernel = kernel;
        return KW_OK;
    }
    kwi_launcher_free(kernel);
    return kwi_fail(KW_ERROR_LIMIT,
                    "%s needs work-groups of %" PRId64 " items, but the device can run its code "
                    "in groups of at most %zu",
                    kwg_describe_name(compiled->unit.name, "kernel").text, items, max_group);
}

static kw_status make_launchers(kwi_compiled *compiled)
{
    kw_status status = KW_OK;
    for (int n = 0; n < kwi_launcher_count(compiled) && !status; n++) {
        kwi_launcher *launcher = &compiled->launchers[n];
        if (launcher->call && !launcher->kernel)
            status = make_kernel(compiled, launcher);
        if (launcher->call && !status)
            status = kwi_set_arguments(compiled, launcher);
    }
    return status;
}

/* What a failed build has made is kept for the next try. */
kw_status kwi_build(kwi_compiled *compiled)
{
    kw_context *context = compiled->context;
    if (context->device.context && compiled->plan.calls.count &&
        ((!compiled->program && kwi_program_get(&context->device, compiled->plan.source,
                                                context->flush_denormals, &compiled->program)) ||
         (!compiled->plan.fault_id &&
          kwi_faults_add(context, &compiled->unit, compiled->plan.faults.list.at,
                         compiled->plan.faults.list.count, &compiled->plan.fault_id)) ||
         ensure_buffers(compiled) || make_launchers(compiled)))
        return kwi_last_status();
    compiled->built = true;
    return KW_OK;
}

void kwi_unbuild(kwi_compiled *compiled)
{
    kwi_device *device = &compiled->context->device;
    if (!compiled->program)
        return;
    for (int n = 0; n < kwi_launcher_count(compiled); n++) {
        kwi_launcher_free(compiled->launchers[n].kernel);
        kwi_buffer_free(device, &compiled->launchers[n].table);
    }
    for (int n = 0; n < compiled->plan.scratch.count; n++)
        kwi_buffer_free(device, &compiled->scratch[n]);
    kwi_buffer_free(device, &compiled->partials);
    kwi_faults_drop(compiled->context, compiled->plan.fault_id);
    kwi_program_release(compiled->program);
}
