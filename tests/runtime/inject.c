#include "runtime/inject.h"

#include <errno.h>
#include <kernweave/opencl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 5000 };

static fault_kind failing_kind;
static atomic_long countdown = -1;
static const char *_Atomic failed_call;
static atomic_long held;

void inject_fault(fault_kind kind, long skipped)
{
    failing_kind = kind;
    failed_call = NULL;
    held = 0;
    countdown = skipped;
}

const char *injected_call(void)
{
    return failed_call;
}

/* A driver may run the callbacks that free a buffer's pages a little later, on its own thread. */
long end_injection(void)
{
    countdown = -1;
    for (int waited = 0; held && waited < PATIENCE_MILLISECONDS; waited++)
        usleep(1000);
    return held;
}

static bool fails(fault_kind kind, const char *call)
{
    if (kind != failing_kind || countdown-- != 0)
        return false;
    failed_call = call;
    errno = ENOMEM;
    return true;
}

static void *taken(void *object)
{
    held += object != NULL;
    return object;
}

static void *refused(cl_int *code)
{
    if (code)
        *code = CL_OUT_OF_RESOURCES;
    return NULL;
}

static cl_int counted(cl_int code, bool takes)
{
    held += code == CL_SUCCESS && takes;
    return code;
}

/* clang-format off */
#define WRAP(type, name, parameters) \
    __typeof__(name) real_##name __asm__("__real_" #name); \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name); \
    type wrap_##name parameters

#define ALLOCATES(type, name, parameters, arguments) \
    WRAP(type, name, parameters) \
    { return fails(ALLOCATION, #name) ? NULL : taken(real_##name arguments); }

/* A call that returns a code, and if `takes`, a reference to be released. */
#define CALL(name, takes, parameters, arguments) \
    WRAP(cl_int, name, parameters) \
    { return fails(OPENCL_CALL, #name) ? CL_OUT_OF_RESOURCES : counted(real_##name arguments, takes); }

#define CREATES(type, name, parameters, arguments) \
    WRAP(type, name, parameters) \
    { return fails(OPENCL_CALL, #name) ? refused(code) : taken(real_##name arguments); }

#define INFO(name, type) \
    CALL(name, false, (type a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
#define DEVICE_INFO(name, type) \
    CALL(name, false, (type a, cl_device_id b, cl_uint c, size_t d, void *e, size_t *f), \
         (a, b, c, d, e, f))

#define LIST(...) __VA_ARGS__
#define ENQUEUE(name, parameters, arguments) \
    CALL(name, event, \
         (cl_command_queue queue, LIST parameters, cl_uint n, const cl_event *list, cl_event *event), \
         (queue, LIST arguments, n, list, event))
#define LINEAR(name, pointer) \
    ENQUEUE(name, (cl_mem a, cl_bool b, size_t c, size_t d, pointer e), (a, b, c, d, e))
#define RECT(name, pointer) \
    ENQUEUE(name, (cl_mem a, cl_bool b, const size_t *c, const size_t *d, const size_t *e, \
                   size_t f, size_t g, size_t h, size_t i, pointer j), (a, b, c, d, e, f, g, h, i, j))

/* A release is only counted: nothing could be done about its failure. */
#define RELEASE(name, type) WRAP(cl_int, name, (type a)) { held--; return real_##name(a); }
#define RETAIN(name, type) CALL(name, true, (type a), (a))

ALLOCATES(void *, malloc, (size_t a), (a))
ALLOCATES(void *, calloc, (size_t a, size_t b), (a, b))
ALLOCATES(char *, strdup, (const char *a), (a))
ALLOCATES(char *, strndup, (const char *a, size_t b), (a, b))

WRAP(void *, realloc, (void *block, size_t size))
{
    if (fails(ALLOCATION, "realloc"))
        return NULL;
    return block ? real_realloc(block, size) : taken(real_realloc(block, size));
}

WRAP(void, free, (void *block))
{
    held -= block != NULL;
    real_free(block);
}

WRAP(void *, mmap, (void *a, size_t b, int c, int d, int e, off_t f))
{
    return fails(ALLOCATION, "mmap") ? MAP_FAILED : taken(real_mmap(a, b, c, d, e, f));
}

WRAP(int, munmap, (void *a, size_t b))
{
    held--;
    return real_munmap(a, b);
}

WRAP(int, pthread_create, (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d))
{
    return fails(ALLOCATION, "pthread_create") ? EAGAIN : real_pthread_create(a, b, c, d);
}

CALL(clGetPlatformIDs, false, (cl_uint a, cl_platform_id *b, cl_uint *c), (a, b, c))
CALL(clGetDeviceIDs, false,
     (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e), (a, b, c, d, e))
INFO(clGetPlatformInfo, cl_platform_id)
INFO(clGetDeviceInfo, cl_device_id)
INFO(clGetCommandQueueInfo, cl_command_queue)
INFO(clGetMemObjectInfo, cl_mem)
INFO(clGetProgramInfo, cl_program)
INFO(clGetKernelInfo, cl_kernel)
INFO(clGetEventInfo, cl_event)
INFO(clGetEventProfilingInfo, cl_event)
DEVICE_INFO(clGetProgramBuildInfo, cl_program)
DEVICE_INFO(clGetKernelWorkGroupInfo, cl_kernel)

CREATES(cl_context, clCreateContext,
        (const cl_context_properties *a, cl_uint b, const cl_device_id *c,
         void (*d)(const char *, const void *, size_t, void *), void *e, cl_int *code),
        (a, b, c, d, e, code))
CREATES(cl_command_queue, clCreateCommandQueue,
        (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *code), (a, b, c, code))
CREATES(cl_mem, clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *code),
        (a, b, c, d, code))
CREATES(cl_program, clCreateProgramWithSource,
        (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *code), (a, b, c, d, code))
CREATES(cl_program, clCreateProgramWithBinary,
        (cl_context a, cl_uint b, const cl_device_id *c, const size_t *d, const unsigned char **e,
         cl_int *f, cl_int *code), (a, b, c, d, e, f, code))
CREATES(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *code), (a, b, code))

RETAIN(clRetainContext, cl_context)
RETAIN(clRetainCommandQueue, cl_command_queue)
RETAIN(clRetainMemObject, cl_mem)
RETAIN(clRetainProgram, cl_program)
RETAIN(clRetainKernel, cl_kernel)
RELEASE(clReleaseContext, cl_context)
RELEASE(clReleaseCommandQueue, cl_command_queue)
RELEASE(clReleaseMemObject, cl_mem)
RELEASE(clReleaseProgram, cl_program)
RELEASE(clReleaseKernel, cl_kernel)
RELEASE(clReleaseEvent, cl_event)

CALL(clSetMemObjectDestructorCallback, false, (cl_mem a, void (*b)(cl_mem, void *), void *c),
     (a, b, c))
CALL(clBuildProgram, false,
     (cl_program a, cl_uint b, const cl_device_id *c, const char *d, void (*e)(cl_program, void *),
      void *f), (a, b, c, d, e, f))
CALL(clSetKernelArg, false, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d))
CALL(clWaitForEvents, false, (cl_uint a, const cl_event *b), (a, b))
CALL(clFlush, false, (cl_command_queue a), (a))
CALL(clFinish, false, (cl_command_queue a), (a))
CALL(clEnqueueMarkerWithWaitList, true,
     (cl_command_queue a, cl_uint b, const cl_event *c, cl_event *d), (a, b, c, d))
ENQUEUE(clEnqueueNDRangeKernel,
        (cl_kernel a, cl_uint b, const size_t *c, const size_t *d, const size_t *e), (a, b, c, d, e))
ENQUEUE(clEnqueueNativeKernel,
        (void (*a)(void *), void *b, size_t c, cl_uint d, const cl_mem *e, const void **f),
        (a, b, c, d, e, f))
ENQUEUE(clEnqueueFillBuffer, (cl_mem a, const void *b, size_t c, size_t d, size_t e),
        (a, b, c, d, e))
ENQUEUE(clEnqueueCopyBuffer, (cl_mem a, cl_mem b, size_t c, size_t d, size_t e), (a, b, c, d, e))
ENQUEUE(clEnqueueUnmapMemObject, (cl_mem a, void *b), (a, b))
LINEAR(clEnqueueReadBuffer, void *)
LINEAR(clEnqueueWriteBuffer, const void *)
RECT(clEnqueueReadBufferRect, void *)
RECT(clEnqueueWriteBufferRect, const void *)

WRAP(void *, clEnqueueMapBuffer,
     (cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d, size_t e, size_t f, cl_uint g,
      const cl_event *h, cl_event *i, cl_int *code))
{
    return fails(OPENCL_CALL, "clEnqueueMapBuffer")
               ? refused(code) : real_clEnqueueMapBuffer(a, b, c, d, e, f, g, h, i, code);
}
/* clang-format on */
