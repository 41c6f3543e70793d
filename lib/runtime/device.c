#include "runtime/device.h"

#include "base/error.h"
#include "runtime/guest.h"
#include "runtime/launch.h"
#include "runtime/platform.h"
#include "runtime/program.h"
#include "runtime/settings.h"
#include "support/text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_GRID_RANK = 16, PLATFORM_TEXT_SIZE = 1024, MAX_UNUSED_PROGRAMS = 64 };

enum { KIB = 1024, MIB = KIB * KIB };
#define GIB ((int64_t)MIB * KIB)

static const kwg_target typical_cpu = {
    .property = {[KW_PROPERTY_TYPE] = KW_CPU,
                 [KW_PROPERTY_CORES] = 8,
                 [KW_PROPERTY_MEMORY] = 256 * GIB,
                 [KW_PROPERTY_MAX_ALLOCATION] = 128 * GIB,
                 [KW_PROPERTY_CACHE] = INT64_C(32) * MIB,
                 [KW_PROPERTY_LOCAL_MEMORY] = INT64_C(512) * KIB,
                 [KW_PROPERTY_F32_WIDTH] = 8,
                 [KW_PROPERTY_F64_WIDTH] = 4,
                 [KW_PROPERTY_FP64] = 1,
                 [KW_PROPERTY_MAX_GROUP_SIZE] = 4096,
                 [KW_PROPERTY_MAX_ARGUMENTS] = 1024,
                 [KW_PROPERTY_CORE_CACHE] = INT64_C(512) * KIB,
                 [KW_PROPERTY_FMA] = 1},
    .max_group_extent = {4096, 4096, 4096},
};

static const kwg_target typical_gpu = {
    .property = {[KW_PROPERTY_TYPE] = KW_GPU,
                 [KW_PROPERTY_CORES] = 128,
                 [KW_PROPERTY_MEMORY] = 80 * GIB,
                 [KW_PROPERTY_MAX_ALLOCATION] = 40 * GIB,
                 [KW_PROPERTY_CACHE] = INT64_C(48) * MIB,
                 [KW_PROPERTY_LOCAL_MEMORY] = INT64_C(48) * KIB,
                 [KW_PROPERTY_F32_WIDTH] = 1,
                 [KW_PROPERTY_F64_WIDTH] = 1,
                 [KW_PROPERTY_FP64] = 1,
                 [KW_PROPERTY_MAX_GROUP_SIZE] = 1024,
                 [KW_PROPERTY_MAX_ARGUMENTS] = 4096,
                 [KW_PROPERTY_CORE_CACHE] = INT64_C(48) * KIB,
                 [KW_PROPERTY_FMA] = 1},
    .max_group_extent = {1024, 1024, 64},
};

static kw_status choose_schedule(kwg_target *target)
{
    const kwi_word word = kwi_setting("KW_SCHEDULE");
    if (!word.length)
        target->schedule = target->property[KW_PROPERTY_TYPE] == KW_CPU ? KWG_CHUNKS : KWG_GRID;
    else if (kwi_word_is(word, "chunks"))
        target->schedule = KWG_CHUNKS;
    else if (kwi_word_is(word, "grid"))
        target->schedule = KWG_GRID;
    else
        return kwi_fail(KW_ERROR_ARGUMENT, "KW_SCHEDULE is '%.*s'; it takes 'grid' or 'chunks'",
                        word.length, word.chars);
    return KW_OK;
}

static void follow_properties(kwg_target *target)
{
    target->clang = target->host_memory = target->property[KW_PROPERTY_NATIVE];
    target->fast_fma = target->property[KW_PROPERTY_FMA];
    target->core_cache = target->property[KW_PROPERTY_CORE_CACHE];
}

void kwi_device_set(kwi_device *device, kw_property property, int64_t value)
{
    device->target.property[property] = value;
    follow_properties(&device->target);
}

static kw_status read_limits(kwi_device *device)
{
    kwg_target *target = &device->target;
    if (kwi_device_properties(device->id, target->property, &device->pocl))
        return kwi_last_status();
    follow_properties(target);
    size_t extents[MAX_GRID_RANK] = {1, 1, 1};
    cl_device_fp_config single = 0;
    if (kwi_device_info(device->id, CL_DEVICE_MAX_WORK_ITEM_SIZES, extents, sizeof extents) ||
        kwi_device_info(device->id, CL_DEVICE_SINGLE_FP_CONFIG, &single, sizeof single))
        return kwi_last_status();
    for (int axis = 0; axis < 3; axis++)
        target->max_group_extent[axis] = (int64_t)extents[axis];
    device->exact_division = single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return KW_OK;
}

static void require(const kwi_device *device, kw_status status)
{
    if (status)
        kwg_refuse(device->strings.escape, status, "%s", kw_error());
}

static const char *device_text(kwi_device *device, cl_device_info what)
{
    size_t size = 0;
    require(device,
            kwi_check_cl(clGetDeviceInfo(device->id, what, 0, NULL, &size), "clGetDeviceInfo"));
    char *text = KWG_NEW(&device->strings, char, size + 1);
    require(device, kwi_device_info(device->id, what, text, size));
    return text;
}

static const char *platform_text(kwi_device *device, cl_platform_info what)
{
    cl_platform_id platform = NULL;
    require(device,
            kwi_device_info(device->id, CL_DEVICE_PLATFORM, &platform, sizeof(cl_platform_id)));
    char text[PLATFORM_TEXT_SIZE];
    require(device, kwi_check_cl(clGetPlatformInfo(platform, what, sizeof text, text, NULL),
                                 "clGetPlatformInfo"));
    return kwg_copy_string(&device->strings, text);
}

static void read_texts(void *data)
{
    kwi_device *device = data;
    device->name = device_text(device, CL_DEVICE_NAME);
    device->target.extensions = device_text(device, CL_DEVICE_EXTENSIONS);
    const char *platform = platform_text(device, CL_PLATFORM_VERSION);
    const char *version = device_text(device, CL_DEVICE_VERSION);
    const char *release = device_text(device, CL_DRIVER_VERSION);
    device->release = (int)strtol(release, NULL, 10);
    const char *added_flags = getenv("POCL_EXTRA_BUILD_FLAGS");
    device->driver = kwg_format(&device->strings, "%s\n%s\n%s\n%s\n%s\n", platform, device->name,
                                version, release, added_flags ? added_flags : "");
}

static kw_status read_identity(kwi_device *device)
{
    kwg_escape escape;
    device->strings.escape = &escape;
    const kw_status status = kwg_attempt(&escape, read_texts, device);
    device->strings.escape = NULL;
    if (status == KW_ERROR_MEMORY)
        return kwi_out_of_memory();
    return status;
}

static kw_status examine(kwi_device *device)
{
    kwg_target *target = &device->target;
    if (read_limits(device) || read_identity(device) || choose_schedule(target) ||
        kwi_cache_open(&device->cache))
        return kwi_last_status();
    target->distant_cache = target->clang && kwi_word_within(kwi_word_of("Intel"), device->name);
    device->max_unused_programs = MAX_UNUSED_PROGRAMS;
    return KW_OK;
}

static kw_status create_queue(kwi_device *device)
{
    cl_platform_id platform = NULL;
    if (kwi_device_info(device->id, CL_DEVICE_PLATFORM, &platform, sizeof(cl_platform_id)))
        return kwi_last_status();
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    cl_int code = CL_SUCCESS;
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    if (code != CL_SUCCESS)
        return kwi_check_cl(code, "clCreateContext");
    device->queue = clCreateCommandQueue(device->context, device->id, 0, &code);
    return kwi_check_cl(code, "clCreateCommandQueue");
}

static kw_status connect_to(kwi_device *device)
{
    kwi_visit visit;
    kwi_visit_begin(&visit);
    const kw_status status = create_queue(device);
    kwi_visit_end(&visit);
    return status;
}

/* The load orders this after the caller's store, for tools that cannot see into the driver. */
static void CL_CALLBACK note_stack(void *arguments)
{
    _Atomic size_t *bytes = *(_Atomic size_t **)arguments;
    if (!*bytes)
        *bytes = kwi_stack_bytes();
}

/* The program may have started the driver's threads, with any stack, so one of them is asked. The
 * caller's queue may be waiting for something, so this has its own. */
static kw_status measure_stack(kwi_device *device)
{
    if (!device->pocl)
        return KW_OK;
    cl_int code = CL_SUCCESS;
    cl_command_queue queue = clCreateCommandQueue(device->context, device->id, 0, &code);
    if (code != CL_SUCCESS)
        return kwi_check_cl(code, "clCreateCommandQueue");
    _Atomic size_t bytes, *place = &bytes;
    bytes = 0;
    code = clEnqueueNativeKernel(queue, note_stack, (void *)&place, sizeof place, 0, NULL, NULL, 0,
                                 NULL, NULL);
    if (clFinish(queue) != CL_SUCCESS) /* it writes to this frame */
        clFinish(queue);
    clReleaseCommandQueue(queue);
    device->target.stack_bytes = (int64_t)bytes;
    return kwi_check_cl(code, "clEnqueueNativeKernel");
}

static kw_status abandon(kwi_device *device)
{
    kwi_device_close(device);
    return kwi_last_status();
}

kw_status kwi_device_open(kwi_device *device, const char *selector)
{
    if (kwi_select_device(selector, &device->id) || examine(device) || connect_to(device) ||
        measure_stack(device))
        return abandon(device);
    return KW_OK;
}

static kw_status queue_info(cl_command_queue queue, cl_command_queue_info what, void *value,
                            size_t size)
{
    return kwi_check_cl(clGetCommandQueueInfo(queue, what, size, value, NULL),
                        "clGetCommandQueueInfo");
}

static kw_status share_queue(kwi_device *device, cl_command_queue queue)
{
    cl_command_queue_properties properties = 0;
    cl_context context = NULL;
    if (queue_info(queue, CL_QUEUE_PROPERTIES, &properties, sizeof properties) ||
        queue_info(queue, CL_QUEUE_DEVICE, &device->id, sizeof(cl_device_id)) ||
        queue_info(queue, CL_QUEUE_CONTEXT, &context, sizeof(cl_context)))
        return kwi_last_status();
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return kwi_fail(KW_ERROR_ARGUMENT, "the queue is out of order; an in-order one is needed");
    if (kwi_check_cl(clRetainContext(context), "clRetainContext"))
        return kwi_last_status();
    device->context = context;
    device->adopted = true;
    if (kwi_check_cl(clRetainCommandQueue(queue), "clRetainCommandQueue"))
        return kwi_last_status();
    device->queue = queue;
    return KW_OK;
}

kw_status kwi_device_adopt(kwi_device *device, cl_command_queue queue)
{
    if (!queue)
        return kwi_fail(KW_ERROR_ARGUMENT, "the OpenCL queue is NULL");
    if (kwi_watch_forks() || share_queue(device, queue) || examine(device) || measure_stack(device))
        return abandon(device);
    return KW_OK;
}

kw_status kwi_device_describe(kwi_device *device, kw_device_type type)
{
    if (type != KW_CPU && type != KW_GPU)
        return kwi_fail(KW_ERROR_ARGUMENT, "a target is KW_CPU or KW_GPU, not %d", (int)type);
    device->name = type == KW_CPU ? "a typical CPU" : "a typical GPU";
    device->target = type == KW_CPU ? typical_cpu : typical_gpu;
    follow_properties(&device->target);
    return choose_schedule(&device->target);
}

/* PoCL takes half a second to read its library of built-ins, and a tenth to drop it with its last
 * context. So one context, which holds nothing else by then, stays for the life of the process. */
static bool keep_context(const kwi_device *device)
{
    static _Atomic(cl_context) kept;
    cl_context none = NULL;
    return device->pocl && !device->adopted &&
           atomic_compare_exchange_strong(&kept, &none, device->context);
}

static void release_queues(kwi_device *device)
{
    if (device->staging) {
        clEnqueueUnmapMemObject(device->queue, device->staging, device->staging_memory, 0, NULL,
                                NULL);
        clFinish(device->queue);
        clReleaseMemObject(device->staging);
    }
    if (device->timed_queue)
        clReleaseCommandQueue(device->timed_queue);
    if (device->queue)
        clReleaseCommandQueue(device->queue);
    if (device->context && !keep_context(device))
        clReleaseContext(device->context);
}

void kwi_device_close(kwi_device *device)
{
    kwi_drain(device);
    kwi_programs_close(device);
    if (!kwi_forked())
        release_queues(device);
    kwi_cache_close(&device->cache);
    kwg_arena_free(&device->strings);
    memset(device, 0, sizeof *device);
}
