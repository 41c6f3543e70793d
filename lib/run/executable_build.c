/* What a plan needs in order to run: its programs, its kernel functions and its own buffers. Each
 * schedule gets them only when it is to run. */
#include "base/error.h"
#include "run/executable_compiled.h"
#include "runtime/launch.h"
#include "runtime/program.h"

#include <inttypes.h>
#include <stdlib.h>

/* The scratch of a temporary that lasts across a host step, which may end the plan. */
typedef struct kwi_kept {
    struct kwi_kept *next;
    uint64_t symbol;
    kwi_buffer buffer;
} kwi_kept;

static kwi_launcher new_launcher(kwg_arena *arena, const kwg_command *command)
{
    kwi_launcher launcher = {.serials = KWG_NEW(arena, uint64_t, command->buffers.count + 1)};
    for (int n = 0; command->in_buffer && n < KWI_KEPT_TABLES; n++)
        launcher.tables[n].inputs = KWG_NEW(arena, int64_t, command->inputs.count + 1);
    return launcher;
}

void kwi_link_plan(kwi_compiled *compiled)
{
    const kwg_plan *plan = &compiled->plan;
    kwg_arena *arena = &compiled->arena;
    kwi_runner *runners = KWG_NEW(arena, kwi_runner, plan->scheduling.schedules.count);
    for (int index = 0; index < plan->scheduling.schedules.count; index++) {
        const kwg_commands *commands = &plan->commands[index];
        runners[index].launchers = KWG_NEW(arena, kwi_launcher, commands->count + 1);
        for (int n = 0; n < commands->count; n++)
            runners[index].launchers[n] = new_launcher(arena, &commands->at[n]);
    }
    /* The compiler's own temporaries have no array. */
    while (compiled->memories.count < compiled->unit.memories.count)
        *KWG_PUSH(arena, compiled->memories) = (kwi_memory){0};
    while (compiled->symbols.count < compiled->unit.objects.count)
        *KWG_PUSH(arena, compiled->symbols) = NULL;
    for (int n = 0; n < compiled->memories.count; n++)
        compiled->memories.at[n].written = plan->scheduling.graph.storages[n].changes;
    compiled->programs = KWG_NEW(arena, cl_program, plan->functions.count + 1);
    compiled->versions = KWG_NEW(arena, int, plan->versions + 1);
    compiled->own = KWG_NEW(arena, kwi_buffer, plan->buffers.count);
    compiled->buffers = KWG_NEW(arena, kwi_buffer *, plan->buffers.count);
    for (int n = 0; n < plan->buffers.count; n++)
        compiled->buffers[n] =
            n == KWG_BUFFER_SLOTS ? &compiled->context->slots.buffer : &compiled->own[n];
    compiled->runners = runners;
}

static kwi_kept *find_kept(const kwi_executable *executable, const kwi_symbol *temporary)
{
    kwi_kept *kept = executable->kept;
    while (kept && kept->symbol != temporary->id)
        kept = kept->next;
    return kept;
}

bool kwi_has_kept(const kwi_executable *executable, const kwi_symbol *temporary)
{
    return find_kept(executable, temporary);
}

void kwi_free_kept(kwi_executable *executable)
{
    for (kwi_kept *kept; (kept = executable->kept); free(kept)) {
        executable->kept = kept->next;
        kwi_buffer_free(&executable->context->device, &kept->buffer);
    }
}

static kw_status ensure_buffer(kwi_executable *executable, int buffer)
{
    kwi_compiled *compiled = executable->current;
    const int own = buffer - compiled->memories.count;
    if (own <= KWG_BUFFER_SLOTS)
        return KW_OK;
    const kwg_buffer *planned = &compiled->plan.buffers.at[own];
    if (planned->kept) {
        const kwi_symbol *temporary = compiled->symbols.at[planned->kept - 1];
        kwi_kept *kept = find_kept(executable, temporary);
        if (!kept && !(kept = malloc(sizeof *kept)))
            return kwi_out_of_memory();
        if (!kwi_has_kept(executable, temporary)) {
            *kept = (kwi_kept){executable->kept, temporary->id, .buffer.bytes = 0};
            executable->kept = kept;
        }
        compiled->buffers[own] = &kept->buffer;
    }
    kwi_buffer *live = compiled->buffers[own];
    if (live->serial && live->bytes >= (size_t)planned->bytes)
        return KW_OK;
    kwi_buffer_free(&compiled->context->device, live);
    return kwi_buffer_new(&compiled->context->device, live, (size_t)planned->bytes);
}

static kw_status ensure_resources(kwi_executable *executable, const kwg_command *command)
{
    kwi_compiled *compiled = executable->current;
    kw_context *context = compiled->context;
    kw_status status =
        command->kind == KWG_DO_CLEAR ? ensure_buffer(executable, command->index) : KW_OK;
    for (int n = 0; n < command->buffers.count && !status; n++)
        status = ensure_buffer(executable, command->buffers.at[n]);
    for (int n = 0; n < command->inputs.count && !status; n++)
        if (command->inputs.at[n].source == KWG_ADDRESS_OF)
            status = ensure_buffer(executable, command->inputs.at[n].index);
    while (command->kind == KWG_DO_SAVE && command->index >= 0 && !status &&
           compiled->version_count < compiled->plan.versions) {
        status = kwi_slots_take(&context->slots, &context->device,
                                &compiled->versions[compiled->version_count]);
        compiled->version_count += !status;
    }
    return status;
}

bool kwi_has_programs(const kwi_compiled *compiled, int schedule)
{
    const kwg_commands *commands = &compiled->plan.commands[schedule];
    for (int n = 0; n < commands->count; n++)
        if (commands->at[n].kind == KWG_DO_LAUNCH && !compiled->programs[commands->at[n].function])
            return false;
    return true;
}

static bool uses_function(const kwg_commands *commands, int function)
{
    for (int n = 0; n < commands->count; n++)
        if (commands->at[n].kind == KWG_DO_LAUNCH && commands->at[n].function == function)
            return true;
    return false;
}

/* All in one request, since the driver has a cost for each. */
static kw_status get_programs(kwi_compiled *compiled, int schedule)
{
    const kwg_plan *plan = &compiled->plan;
    kwi_device *device = &compiled->context->device;
    if (kwi_has_programs(compiled, schedule))
        return KW_OK;
    kwi_function_request *requests = calloc((size_t)plan->functions.count, sizeof *requests);
    if (!requests)
        return kwi_out_of_memory();
    int count = 0;
    for (int n = 0; n < plan->functions.count; n++) {
        const kwg_function *function = &plan->functions.at[n];
        if (!compiled->programs[n] && uses_function(&plan->commands[schedule], n))
            requests[count++] =
                (kwi_function_request){function->name, function->sections.at,
                                       function->sections.count, .groups = function->groups};
    }
    const int64_t before = device->counter[KW_COUNT_BUILD_MICROSECONDS];
    const kw_status status =
        kwi_functions_get(device, requests, count, compiled->context->flush_denormals);
    compiled->build_seconds +=
        1e-6 * (double)(device->counter[KW_COUNT_BUILD_MICROSECONDS] - before);
    compiled->texts[KWI_EXPLANATION] = NULL;
    for (int n = 0, next = 0; next < count && !status; n++)
        if (requests[next].name == plan->functions.at[n].name)
            compiled->programs[n] = requests[next++].program;
    free(requests);
    return status;
}

static kw_status make_kernel(const kwi_compiled *compiled, const kwg_command *command,
                             kwi_launcher *launcher)
{
    cl_kernel kernel = NULL;
    size_t max_group = 0;
    const kw_status status =
        kwi_launcher_new(&compiled->context->device, compiled->programs[command->function],
                         compiled->plan.functions.at[command->function].name, &kernel, &max_group);
    if (status)
        return status;
    const int64_t items = command->local[0] * command->local[1] * command->local[2];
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

static kw_status make_launchers(kwi_executable *executable, int schedule)
{
    kwi_compiled *compiled = executable->current;
    const kwg_commands *commands = &compiled->plan.commands[schedule];
    kw_status status = KW_OK;
    for (int n = 0; n < commands->count && !status; n++) {
        kwi_launcher *launcher = &compiled->runners[schedule].launchers[n];
        status = ensure_resources(executable, &commands->at[n]);
        if (status || commands->at[n].kind != KWG_DO_LAUNCH)
            continue;
        status = launcher->kernel ? KW_OK : make_kernel(compiled, &commands->at[n], launcher);
        if (!status)
            status = kwi_set_arguments(
                compiled, (kwi_pass){schedule, 1, .countdown = KWG_COUNTDOWN_START}, n);
    }
    return status;
}

/* What a failed build has made is kept for the next try. */
kw_status kwi_build(kwi_executable *executable, int schedule)
{
    kwi_compiled *compiled = executable->current;
    kw_context *context = compiled->context;
    const kwg_fault_sites *faults = &compiled->plan.scheduling.faults;
    if (compiled->runners[schedule].built)
        return KW_OK;
    if (compiled->passes) {
        kwi_dump(executable->name ? executable->name : "", compiled->plan.source, compiled->passes);
        compiled->passes = NULL;
    }
    if (context->device.context &&
        (get_programs(compiled, schedule) ||
         (!compiled->fault_id && kwi_faults_add(context, &compiled->unit, faults->list.at,
                                                faults->list.count, &compiled->fault_id)) ||
         make_launchers(executable, schedule)))
        return kwi_last_status();
    compiled->runners[schedule].built = true;
    return KW_OK;
}

void kwi_free_shadows(kwi_compiled *compiled)
{
    const kwg_scheduling *plan = &compiled->plan.scheduling;
    const kwg_shadow *shadows = plan->shadows;
    for (int n = 0; n < plan->schedules.count; n++)
        compiled->runners[n].barred |= kwg_overlaps(plan, &plan->schedules.at[n]);
    for (int n = 0; shadows && n < compiled->memories.count; n++)
        kwi_buffer_free(&compiled->context->device, &compiled->own[shadows[n].buffer]);
}

void kwi_unbuild(kwi_compiled *compiled)
{
    kw_context *context = compiled->context;
    const kwg_plan *plan = &compiled->plan;
    if (!compiled->runners)
        return;
    for (int index = 0; index < plan->scheduling.schedules.count; index++) {
        for (int n = 0; n < plan->commands[index].count; n++) {
            kwi_launcher *launcher = &compiled->runners[index].launchers[n];
            kwi_launcher_free(launcher->kernel);
            for (int table = 0; table < KWI_KEPT_TABLES; table++)
                kwi_buffer_free(&context->device, &launcher->tables[table].buffer);
        }
    }
    for (int n = 0; n < plan->buffers.count; n++)
        kwi_buffer_free(&context->device, &compiled->own[n]);
    for (int n = 0; n < compiled->version_count; n++)
        kwi_slots_give_back(&context->slots, compiled->versions[n]);
    kwi_faults_drop(context, compiled->fault_id);
    for (int n = 0; n < plan->functions.count; n++)
        kwi_program_release(compiled->programs[n]);
}
