#include "context/context.h"

#include "base/error.h"
#include "runtime/guest.h"
#include "runtime/launch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Far above any device, and low enough that the planner's products cannot overflow. */
#define MAX_DESCRIBED_BYTES (INT64_C(1) << 50)
enum { MAX_DESCRIBED_COUNT = 1 << 20, LEAST_ARGUMENT_BYTES = 64 };

const char *kw_version(void)
{
    return KW_VERSION;
}

size_t kw_type_size(kw_type type)
{
    return kwg_type_is_valid(kwg_value_type(type)) ? (size_t)kwg_type_size(type) : 0;
}

static kw_context *new_context(void)
{
    kw_context *context = calloc(1, sizeof *context);
    return context ? context : (kwi_out_of_memory(), kwi_unmade("context"));
}

static void destroy(kw_context *context)
{
    kwi_pool_close(&context->pool);
    kwi_faults_close(&context->faults);
    kwi_slots_close(&context->slots, &context->device);
    kwi_device_close(&context->device);
    free(context);
}

/* Finishes a context whose device was opened with the given status. */
static kw_context *complete(kw_context *context, kw_status opened)
{
    if (!opened && !kwi_slots_open(&context->slots, &context->device) &&
        !kwi_pool_open(&context->pool, context))
        return context;
    destroy(context);
    return kwi_unmade("context");
}

kw_context *kw_open(const char *device)
{
    kw_context *context = new_context();
    return context ? complete(context, kwi_device_open(&context->device, device)) : NULL;
}

kw_context *kw_open_cl(cl_command_queue queue)
{
    kw_context *context = new_context();
    return context ? complete(context, kwi_device_adopt(&context->device, queue)) : NULL;
}

kw_context *kw_open_target(kw_device_type type)
{
    kw_context *context = new_context();
    return context ? complete(context, kwi_device_describe(&context->device, type)) : NULL;
}

void kw_close(kw_context *context)
{
    if (!context)
        return;
    const kwi_hooks *hooks = &context->hooks;
    context->closing = true;
    if (hooks->close_sequences)
        hooks->close_sequences(context);
    kwi_drain(&context->device);
    if (hooks->close_mergers)
        hooks->close_mergers(context);
    if (hooks->forget_array)
        hooks->forget_array(context, NULL);
    if (hooks->close_kernels)
        hooks->close_kernels(context);
    kwi_forget_unmade();
    destroy(context);
}

/* A description makes no OpenCL call, so it survives a fork. */
kw_status kwi_context_enter(kw_context *context)
{
    if (!context)
        return kwi_fail_null("context");
    if (context->device.queue && kwi_forked())
        return kwi_check_fork();
    if (context->started)
        context->hooks.wait(context);
    return KW_OK;
}

void kwi_context_settle(kw_context *context)
{
    if (context->started && !kwi_forked())
        context->hooks.wait(context);
}

kw_status kwi_context_check_real(const kw_context *context, const char *action)
{
    if (context->device.queue)
        return KW_OK;
    return kwi_fail(KW_ERROR_STATE, "a target description cannot %s: open a device with kw_open",
                    action);
}

uint64_t kwi_context_postpone(kw_context *context, kw_status status)
{
    kwi_postponed *postponed = &context->postponed;
    if (!postponed->number) {
        postponed->status = status;
        snprintf(postponed->message, sizeof postponed->message, "%s", kw_error());
        postponed->number = ++postponed->count;
    }
    return postponed->count;
}

kw_status kwi_context_raise_postponed(kw_context *context)
{
    kwi_postponed *postponed = &context->postponed;
    if (!postponed->number)
        return KW_OK;
    postponed->number = 0;
    return kwi_fail(postponed->status, "%s", postponed->message);
}

void kwi_context_drop_postponed(kw_context *context, uint64_t number)
{
    atomic_compare_exchange_strong(&context->postponed.number, &number, 0);
}

kw_status kwi_context_report(kw_context *context)
{
    if (!context->postponed.number)
        return kwi_faults_report(context);
    return kwi_wait(&context->device) ? kwi_last_status() : kwi_context_raise_postponed(context);
}

/* Looking for a fault waits too. */
kw_status kwi_context_wait(kw_context *context)
{
    if (!context->faults.possible && kwi_wait(&context->device))
        return kwi_last_status();
    return kwi_context_report(context);
}

kw_status kw_finish(kw_context *context)
{
    const kw_status status = kwi_context_enter(context);
    return status ? status : kwi_context_wait(context);
}

const char *kw_context_name(kw_context *context)
{
    return kwi_context_enter(context) ? NULL : context->device.name;
}

static kw_status check_property(kw_property property)
{
    if ((unsigned)property < KWG_PROPERTY_COUNT)
        return KW_OK;
    return kwi_fail(KW_ERROR_ARGUMENT, "%d is not a kw_property", (int)property);
}

int64_t kw_context_property(kw_context *context, kw_property property)
{
    if (kwi_context_enter(context) || check_property(property))
        return -1;
    return context->device.target.property[property];
}

static kw_status check_range(int64_t value, int64_t least, int64_t most)
{
    if (value >= least && value <= most)
        return KW_OK;
    return kwi_fail(KW_ERROR_ARGUMENT,
                    "this property takes %" PRId64 " to %" PRId64 ", not %" PRId64, least, most,
                    value);
}

static kw_status check_described(kw_property property, int64_t value)
{
    switch (property) {
    case KW_PROPERTY_TYPE:
        return kwi_fail(KW_ERROR_ARGUMENT,
                        "a description's type is the one given to kw_open_target");
    case KW_PROPERTY_F32_WIDTH:
    case KW_PROPERTY_F64_WIDTH:
        if (value < 1 || value > 16 || (value & (value - 1)))
            return kwi_fail(KW_ERROR_ARGUMENT, "a width is 1, 2, 4, 8 or 16, not %" PRId64, value);
        return KW_OK;
    case KW_PROPERTY_FP64:
    case KW_PROPERTY_NATIVE:
    case KW_PROPERTY_FMA:
        return check_range(value, 0, 1);
    case KW_PROPERTY_CORES:
    case KW_PROPERTY_MAX_GROUP_SIZE:
        return check_range(value, 1, MAX_DESCRIBED_COUNT);
    case KW_PROPERTY_MAX_ARGUMENTS:
        return check_range(value, LEAST_ARGUMENT_BYTES, MAX_DESCRIBED_COUNT);
    default:
        return check_range(value, 0, MAX_DESCRIBED_BYTES);
    }
}

kw_status kw_target_set(kw_context *context, kw_property property, int64_t value)
{
    if (kwi_context_enter(context))
        return kwi_last_status();
    if (context->device.queue)
        return kwi_fail(KW_ERROR_STATE, "only a context from kw_open_target takes properties");
    if (check_property(property) || check_described(property, value))
        return kwi_last_status();
    kwi_device_set(&context->device, property, value);
    kwi_context_stamp(context, &context->changed);
    return KW_OK;
}

kw_status kw_context_flush_denormals(kw_context *context, bool flush)
{
    if (kwi_context_enter(context))
        return kwi_last_status();
    if (context->flush_denormals != flush)
        kwi_context_stamp(context, &context->changed);
    context->flush_denormals = flush;
    return KW_OK;
}

int64_t kw_context_count(kw_context *context, kw_counter counter)
{
    if (kwi_context_enter(context))
        return -1;
    if ((unsigned)counter >= KWI_COUNTER_COUNT) {
        kwi_fail(KW_ERROR_ARGUMENT, "%d is not a kw_counter", (int)counter);
        return -1;
    }
    return context->device.queue ? context->device.counter[counter] : 0;
}

static bool has_opencl(kw_context *context)
{
    return !kwi_context_enter(context) && !kwi_context_check_real(context, "give OpenCL objects");
}

cl_context kw_context_cl(kw_context *context)
{
    return has_opencl(context) ? context->device.context : NULL;
}

cl_device_id kw_context_cl_device(kw_context *context)
{
    return has_opencl(context) ? context->device.id : NULL;
}

cl_command_queue kw_context_cl_queue(kw_context *context)
{
    return has_opencl(context) ? context->device.queue : NULL;
}
