/* Doing a built plan's commands. Only the arguments that have changed are set again. */
#include "base/error.h"
#include "data/scalar.h"
#include "run/executable_block.h"
#include "runtime/launch.h"

static kw_scalar *scalar_at(const kwi_compiled *compiled, int object)
{
    return (kw_scalar *)compiled->symbols.at[object];
}

static int64_t slot_of(const kw_scalar *scalar)
{
    return scalar->slot < 0 ? ~scalar->slot : scalar->slot;
}

static kwg_layout layout_now(const kwi_compiled *compiled, const kwg_input *input)
{
    return kwg_view_layout(compiled->unit.target,
                           kwi_unit_layout(compiled, compiled->memories.at[input->index].root),
                           &compiled->unit.objects.at[input->object]);
}

static int64_t value_of(const kwi_compiled *compiled, kwi_pass pass, const kwg_input *input)
{
    switch (input->source) {
    case KWG_ADDRESS_OF:
        return (int64_t)(uintptr_t)kwi_buffer_at(compiled, input->index)->host;
    case KWG_ORIGIN_IN:
        return layout_now(compiled, input).origin;
    case KWG_STRIDE_IN:
        return layout_now(compiled, input).stride[input->axis];
    case KWG_VALUE_OF:
        return scalar_at(compiled, input->object)->value;
    case KWG_SLOT_IF_SET:
        return scalar_at(compiled, input->object)->slot;
    case KWG_SLOT_OF:
        return slot_of(scalar_at(compiled, input->object));
    case KWG_VERSION_SLOT:
        return compiled->versions[input->index];
    case KWG_PASS_DEPTH:
        return pass.depth;
    case KWG_PASS_REACH:
        return pass.depth + pass.followed;
    case KWG_PASS_COUNTDOWN:
        return pass.countdown;
    default:
        return compiled->fault_id;
    }
}

static bool holds_inputs(const kwi_table *table, const kwg_command *command)
{
    for (int n = 0; n < command->inputs.count; n++)
        if (table->inputs[n] != command->parameters.at[command->inputs.at[n].at])
            return false;
    return table->buffer.serial;
}

/* Queued launches still read the old tables, so none can be overwritten. */
static kw_status set_table(kwi_device *device, const kwg_command *command, kwi_launcher *launcher)
{
    kwi_table *table = NULL;
    for (int n = 0; n < KWI_KEPT_TABLES; n++) {
        if (!launcher->primed)
            kwi_buffer_free(device, &launcher->tables[n].buffer);
        table = holds_inputs(&launcher->tables[n], command) ? &launcher->tables[n] : table;
    }
    if (!table) {
        table = &launcher->tables[launcher->next_table];
        launcher->next_table = (launcher->next_table + 1) % KWI_KEPT_TABLES;
        kwi_buffer_free(device, &table->buffer);
        for (int n = 0; n < command->inputs.count; n++)
            table->inputs[n] = command->parameters.at[command->inputs.at[n].at];
        if (kwi_buffer_table(device, &table->buffer, command->parameters.at,
                             (size_t)command->parameters.count * sizeof(int64_t)))
            return kwi_last_status();
    }
    return kwi_launcher_set(launcher->kernel, 0, &table->buffer.handle, sizeof(cl_mem));
}

kw_status kwi_set_arguments(kwi_compiled *compiled, kwi_pass pass, int command)
{
    const kwg_command *planned = &compiled->plan.commands[pass.schedule].at[command];
    kwi_launcher *launcher = &compiled->runners[pass.schedule].launchers[command];
    bool same = launcher->primed;
    for (int n = 0; n < planned->inputs.count; n++) {
        int64_t *parameter = &planned->parameters.at[planned->inputs.at[n].at];
        const int64_t value = value_of(compiled, pass, &planned->inputs.at[n]);
        same &= *parameter == value;
        *parameter = value;
    }
    kw_status status = KW_OK;
    if (!same && planned->in_buffer)
        status = set_table(&compiled->context->device, planned, launcher);
    else if (!same)
        status = kwi_launcher_set(launcher->kernel, 0, planned->parameters.at,
                                  (size_t)planned->parameters.count * sizeof(int64_t));
    for (int n = 0; n < planned->buffers.count && !status; n++) {
        const kwi_buffer *buffer = kwi_buffer_at(compiled, planned->buffers.at[n]);
        if (!launcher->primed || launcher->serials[n] != buffer->serial)
            status = kwi_launcher_set(launcher->kernel, n + 1, &buffer->handle, sizeof(cl_mem));
        launcher->serials[n] = buffer->serial;
    }
    launcher->primed = !status;
    return status;
}

static kw_status upload_wraps(kwi_compiled *compiled)
{
    kw_status status = KW_OK;
    for (int n = 0; n < compiled->memories.count && !status; n++)
        if (compiled->memories.at[n].root)
            status = kwi_buffer_upload(&compiled->context->device, kwi_buffer_at(compiled, n));
    compiled->uploaded = !status;
    return status;
}

kw_status kwi_download_wraps(kwi_compiled *compiled)
{
    kw_status status = KW_OK;
    for (int n = 0; compiled->uploaded && n < compiled->memories.count && !status; n++)
        if (compiled->memories.at[n].written && compiled->memories.at[n].root)
            status = kwi_buffer_download(&compiled->context->device, kwi_buffer_at(compiled, n));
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

static kw_status launch(kwi_compiled *compiled, kwi_pass pass, int command, kwi_timing *timing)
{
    const kwg_command *planned = &compiled->plan.commands[pass.schedule].at[command];
    kwi_grid grid = {.rank = planned->rank};
    for (int axis = 0; axis < planned->rank; axis++) {
        if (!planned->global[axis])
            return KW_OK;
        grid.global[axis] = (size_t)planned->global[axis];
        grid.local[axis] = (size_t)planned->local[axis];
    }
    kw_context *context = compiled->context;
    context->faults.possible |= planned->may_fault;
    if ((compiled->has_wraps && !compiled->uploaded && upload_wraps(compiled)) ||
        kwi_set_arguments(compiled, pass, command) ||
        kwi_launch(&context->device, compiled->runners[pass.schedule].launchers[command].kernel,
                   &grid, timing ? &timing->seconds : NULL))
        return kwi_last_status();
    for (int n = 0; n < planned->assigned.count; n++)
        kwi_scalar_assigned(scalar_at(compiled, planned->assigned.at[n]));
    if (timing) {
        timing->launches++;
        timing->bytes +=
            (double)planned->bytes * (double)(planned->tree->partners ? pass.depth : 1);
    }
    return KW_OK;
}

static kw_status save(kwi_compiled *compiled, const kwg_command *command)
{
    kw_context *context = compiled->context;
    kw_scalar *scalar = scalar_at(compiled, command->object);
    const size_t to =
        (size_t)(command->index < 0 ? slot_of(scalar) : compiled->versions[command->index]);
    if (scalar->slot >= 0)
        return command->index < 0 ? KW_OK
                                  : kwi_buffer_copy_word(&context->device, &context->slots.buffer,
                                                         to, (size_t)scalar->slot);
    const kw_status status =
        kwi_buffer_set_word(&context->device, &context->slots.buffer, to, scalar->value);
    if (!status && command->index < 0)
        kwi_scalar_assigned(scalar);
    return status;
}

kw_status kwi_do_command(const kwi_executable *executable, kwi_pass pass, int command,
                         kwi_timing *timing)
{
    kwi_compiled *compiled = executable->current;
    const kwg_command *planned = &compiled->plan.commands[pass.schedule].at[command];
    if (planned->kind == KWG_DO_LAUNCH)
        return launch(compiled, pass, command, timing);
    if (planned->kind == KWG_DO_SAVE)
        return save(compiled, planned);
    if (planned->kind == KWG_DO_CLEAR)
        return kwi_buffer_zero(&compiled->context->device, kwi_buffer_at(compiled, planned->index),
                               (size_t)planned->bytes);
    const kwi_step *swap = &executable->steps[planned->tree->step->tag];
    kwi_array_exchange(swap->array, swap->other);
    return KW_OK;
}
