#include "runtime/launch.h"

#include "base/error.h"
#include "runtime/guest.h"

#include <string.h>

/* Every so many commands the host waits for the previous milestone. So at most twice as many are
 * pending, and the device never runs dry. */
enum { MILESTONE_INTERVAL = KWI_MAX_PENDING / 2 };

kw_status kwi_launcher_new(kwi_device *device, cl_program program, const char *name,
                           cl_kernel *launcher, size_t *max_group)
{
    cl_int code = CL_SUCCESS;
    *launcher = clCreateKernel(program, name, &code);
    if (code != CL_SUCCESS)
        return kwi_check_cl(code, "clCreateKernel");
    code = clGetKernelWorkGroupInfo(*launcher, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                    sizeof *max_group, max_group, NULL);
    if (code != CL_SUCCESS) {
        clReleaseKernel(*launcher);
        *launcher = NULL;
    }
    return kwi_check_cl(code, "clGetKernelWorkGroupInfo");
}

static kw_status kernel_info(cl_kernel kernel, cl_kernel_info what, void *value, size_t size)
{
    return kwi_check_cl(clGetKernelInfo(kernel, what, size, value, NULL), "clGetKernelInfo");
}

kw_status kwi_launcher_adopt(kwi_device *device, cl_kernel launcher, int *arguments)
{
    if (!launcher)
        return kwi_fail(KW_ERROR_ARGUMENT, "the OpenCL kernel is NULL");
    cl_context context = NULL;
    cl_uint count = 0;
    if (kernel_info(launcher, CL_KERNEL_CONTEXT, &context, sizeof(cl_context)) ||
        kernel_info(launcher, CL_KERNEL_NUM_ARGS, &count, sizeof count))
        return kwi_last_status();
    if (context != device->context)
        return kwi_fail(KW_ERROR_ARGUMENT, "the OpenCL kernel belongs to another cl_context");
    *arguments = (int)count;
    return kwi_check_cl(clRetainKernel(launcher), "clRetainKernel");
}

void kwi_launcher_free(cl_kernel launcher)
{
    if (launcher && !kwi_forked())
        clReleaseKernel(launcher);
}

kw_status kwi_launcher_set(cl_kernel launcher, int argument, const void *value, size_t bytes)
{
    return kwi_check_cl(clSetKernelArg(launcher, (cl_uint)argument, bytes, value),
                        "clSetKernelArg");
}

static void forget_milestone(kwi_device *device)
{
    if (device->milestone)
        clReleaseEvent(device->milestone);
    device->milestone = NULL;
}

/* A launch can fail after it was queued, and clFinish need not say so: only its event does. This
 * looks at the launches that have ended, which after a clFinish are all. */
static void retire_launches(kwi_device *device, bool all)
{
    int count = 0;
    for (; count < device->launch_count; count++) {
        cl_int state = CL_COMPLETE;
        const cl_int code = clGetEventInfo(
            device->launches[count], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        if (code == CL_SUCCESS && state > CL_COMPLETE && !all)
            break;
        if (!device->launch_failure && (code != CL_SUCCESS || state < 0))
            device->launch_failure = code != CL_SUCCESS ? code : state;
        clReleaseEvent(device->launches[count]);
    }
    device->launch_count -= count;
    memmove(device->launches, device->launches + count,
            (size_t)device->launch_count * sizeof(cl_event));
}

static kw_status report_launches(kwi_device *device)
{
    const cl_int code = device->launch_failure;
    device->launch_failure = CL_SUCCESS;
    const kw_status status = kwi_check_cl(code, "a launch, by clGetEventInfo,");
    if (!status)
        return KW_OK;
    return kwi_fail(status, "%s; what the kernel was to write is not there%s", kw_error(),
                    device->target.host_memory
                        ? ". PoCL links a kernel at its first launch, which needs ld in the PATH, "
                          "room in its cache, and a SIGCHLD that is not ignored"
                        : "");
}

static kw_status pass_milestone(kwi_device *device)
{
    const cl_int code = device->milestone ? clWaitForEvents(1, &device->milestone) : CL_SUCCESS;
    forget_milestone(device);
    retire_launches(device, false);
    if (device->launch_failure)
        return report_launches(device);
    if (code != CL_SUCCESS)
        return kwi_check_cl(code, "clWaitForEvents");
    return kwi_check_cl(clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &device->milestone),
                        "clEnqueueMarkerWithWaitList");
}

kw_status kwi_queued(kwi_device *device)
{
    return ++device->queued % MILESTONE_INTERVAL ? KW_OK : pass_milestone(device);
}

static kw_status enqueue(kwi_device *device, cl_command_queue queue, cl_kernel launcher,
                         const kwi_grid *grid, cl_event *event)
{
    const cl_int code =
        clEnqueueNDRangeKernel(queue, launcher, (cl_uint)grid->rank, NULL, grid->global,
                               grid->local[0] ? grid->local : NULL, 0, NULL, event);
    if (code != CL_SUCCESS)
        return kwi_check_cl(code, "clEnqueueNDRangeKernel");
    device->counter[KW_COUNT_LAUNCHES]++;
    return KW_OK;
}

static kw_status timestamp(cl_event event, cl_profiling_info what, cl_ulong *nanoseconds)
{
    return kwi_check_cl(
        clGetEventProfilingInfo(event, what, sizeof *nanoseconds, nanoseconds, NULL),
        "clGetEventProfilingInfo");
}

static kw_status add_duration(cl_event event, double *seconds)
{
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (kwi_check_cl(clWaitForEvents(1, &event), "clWaitForEvents") ||
        timestamp(event, CL_PROFILING_COMMAND_START, &start) ||
        timestamp(event, CL_PROFILING_COMMAND_END, &end))
        return kwi_last_status();
    *seconds += 1e-9 * (double)(end - start);
    return KW_OK;
}

/* Profiling slows every launch of a queue, so timed launches have their own. */
static kw_status launch_timed(kwi_device *device, cl_kernel launcher, const kwi_grid *grid,
                              double *seconds)
{
    cl_int code = CL_SUCCESS;
    if (!device->timed_queue)
        device->timed_queue =
            clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
    cl_event event = NULL;
    if (kwi_check_cl(code, "clCreateCommandQueue") || kwi_wait(device) ||
        enqueue(device, device->timed_queue, launcher, grid, &event))
        return kwi_last_status();
    const kw_status status = add_duration(event, seconds);
    if (status)
        clFinish(device->timed_queue);
    clReleaseEvent(event);
    return status;
}

kw_status kwi_launch(kwi_device *device, cl_kernel launcher, const kwi_grid *grid, double *seconds)
{
    if (seconds)
        return launch_timed(device, launcher, grid, seconds);
    /* On a GPU an event nearly doubles the cost of a launch, and a failure fails the next wait. */
    if (!device->pocl)
        return enqueue(device, device->queue, launcher, grid, NULL) ? kwi_last_status()
                                                                    : kwi_queued(device);
    if ((device->launch_count == KWI_MAX_PENDING && kwi_wait(device)) ||
        enqueue(device, device->queue, launcher, grid, &device->launches[device->launch_count]))
        return kwi_last_status();
    device->launch_count++;
    return kwi_queued(device);
}

kw_status kwi_flush(kwi_device *device)
{
    return device->queue ? kwi_check_cl(clFlush(device->queue), "clFlush") : KW_OK;
}

static cl_int finish(kwi_device *device)
{
    const cl_int code = clFinish(device->queue);
    forget_milestone(device);
    retire_launches(device, true);
    if (code == CL_SUCCESS)
        device->queued = 0;
    return code;
}

kw_status kwi_wait(kwi_device *device)
{
    if (!device->queue)
        return KW_OK;
    device->counter[KW_COUNT_WAITS]++;
    const cl_int code = finish(device);
    /* The caller may free memory that the work uses once it has the error, so try again. */
    if (code != CL_SUCCESS)
        kwi_drain(device);
    const kw_status launched = report_launches(device);
    return code != CL_SUCCESS ? kwi_check_cl(code, "clFinish") : launched;
}

void kwi_drain(kwi_device *device)
{
    if (device->queued && !kwi_forked() && finish(device) != CL_SUCCESS)
        finish(device);
}
