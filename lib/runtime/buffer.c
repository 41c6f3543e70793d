#include "runtime/buffer.h"

#include "base/error.h"
#include "runtime/guest.h"
#include "runtime/launch.h"
#include "runtime/pages.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

enum { WIDEST_PATTERN = 16 };

static kw_status check_size(const kwi_device *device, size_t bytes)
{
    const int64_t limit = device->target.property[KW_PROPERTY_MAX_ALLOCATION];
    if (bytes <= (uint64_t)limit)
        return KW_OK;
    return kwi_fail(KW_ERROR_LIMIT,
                    "%zu bytes is too large: %s takes at most %" PRId64 " bytes in one array",
                    bytes, device->name, limit);
}

/* Gives a finished buffer its serial, or empties one that failed. */
static kw_status conclude(kwi_device *device, kwi_buffer *buffer, kw_status status)
{
    static atomic_uint_fast64_t serials;
    if (status)
        kwi_buffer_free(device, buffer);
    else
        buffer->serial = atomic_fetch_add(&serials, 1) + 1;
    return status;
}

/* OpenCL has no empty buffers, so those get a byte that nothing touches. */
static kw_status create(const kwi_device *device, kwi_buffer *buffer, cl_mem_flags source,
                        void *memory)
{
    cl_int code = CL_SUCCESS;
    buffer->handle = buffer->bytes
                         ? clCreateBuffer(device->context, CL_MEM_READ_WRITE | source,
                                          buffer->bytes, memory, &code)
                         : clCreateBuffer(device->context, CL_MEM_READ_WRITE, 1, NULL, &code);
    return kwi_check_cl(code, "clCreateBuffer");
}

static void CL_CALLBACK free_pages(cl_mem handle, void *memory)
{
    (void)handle;
    kwi_pages_free(memory);
}

/* The pages live as long as the handle, which the queue or the caller may still hold. */
static kw_status create_in_pages(kwi_device *device, kwi_buffer *buffer, const void *data)
{
    char *memory = kwi_pages_new(buffer->bytes, &device->large_buffers);
    if (!memory)
        return kwi_fail(KW_ERROR_MEMORY, "out of host memory for %zu bytes", buffer->bytes);
    if (data)
        memcpy(memory, data, buffer->bytes);
    if (create(device, buffer, CL_MEM_USE_HOST_PTR, memory) ||
        kwi_check_cl(clSetMemObjectDestructorCallback(buffer->handle, free_pages, memory),
                     "clSetMemObjectDestructorCallback")) {
        kwi_buffer_free(device, buffer);
        kwi_pages_free(memory);
        return kwi_last_status();
    }
    buffer->host = memory;
    return KW_OK;
}

static kw_status create_zeroed(kwi_device *device, kwi_buffer *buffer)
{
    if (!device->context)
        return KW_OK;
    if (device->target.host_memory)
        return create_in_pages(device, buffer, NULL);
    const kw_status status = create(device, buffer, 0, NULL);
    return status ? status : kwi_buffer_zero(device, buffer, buffer->bytes);
}

kw_status kwi_buffer_new(kwi_device *device, kwi_buffer *buffer, size_t bytes)
{
    *buffer = (kwi_buffer){.bytes = bytes};
    if (check_size(device, bytes) || create_zeroed(device, buffer))
        return conclude(device, buffer, kwi_last_status());
    buffer->counted = true;
    device->counter[KW_COUNT_BYTES] += (int64_t)bytes;
    return conclude(device, buffer, KW_OK);
}

kw_status kwi_buffer_wrap(kwi_device *device, kwi_buffer *buffer, void *memory, size_t bytes)
{
    *buffer = (kwi_buffer){.bytes = bytes, .host = memory, .window_end = bytes, .wrapped = true};
    kw_status status = check_size(device, bytes);
    if (!status && device->context)
        status = device->target.host_memory ? create(device, buffer, CL_MEM_USE_HOST_PTR, memory)
                                            : create(device, buffer, 0, NULL);
    return conclude(device, buffer, status);
}

static kw_status memory_info(cl_mem handle, cl_mem_info what, void *value, size_t size)
{
    return kwi_check_cl(clGetMemObjectInfo(handle, what, size, value, NULL), "clGetMemObjectInfo");
}

static kw_status check_adoptable(const kwi_device *device, cl_mem handle)
{
    if (!handle)
        return kwi_fail(KW_ERROR_ARGUMENT, "the OpenCL buffer is NULL");
    cl_context context = NULL;
    cl_mem_object_type type = 0;
    if (memory_info(handle, CL_MEM_CONTEXT, &context, sizeof(cl_context)) ||
        memory_info(handle, CL_MEM_TYPE, &type, sizeof type))
        return kwi_last_status();
    if (context != device->context)
        return kwi_fail(KW_ERROR_ARGUMENT, "the OpenCL buffer belongs to another cl_context");
    if (type != CL_MEM_OBJECT_BUFFER)
        return kwi_fail(KW_ERROR_ARGUMENT, "the OpenCL memory object is not a buffer");
    return KW_OK;
}

kw_status kwi_buffer_extent(const kwi_device *device, cl_mem handle, kwi_extent *extent)
{
    cl_mem parent = NULL;
    if (check_adoptable(device, handle) ||
        memory_info(handle, CL_MEM_ASSOCIATED_MEMOBJECT, &parent, sizeof(cl_mem)) ||
        memory_info(handle, CL_MEM_OFFSET, &extent->offset, sizeof extent->offset) ||
        memory_info(handle, CL_MEM_SIZE, &extent->bytes, sizeof extent->bytes))
        return kwi_last_status();
    extent->whole = parent ? parent : handle;
    return KW_OK;
}

kw_status kwi_buffer_adopt(kwi_device *device, kwi_buffer *buffer, cl_mem handle)
{
    *buffer = (kwi_buffer){0};
    if (check_adoptable(device, handle) ||
        memory_info(handle, CL_MEM_SIZE, &buffer->bytes, sizeof buffer->bytes) ||
        kwi_check_cl(clRetainMemObject(handle), "clRetainMemObject"))
        return conclude(device, buffer, kwi_last_status());
    buffer->handle = handle;
    return conclude(device, buffer, KW_OK);
}

kw_status kwi_buffer_table(kwi_device *device, kwi_buffer *buffer, const void *data, size_t bytes)
{
    /* clCreateBuffer only reads the data, but does not say so. */
    const union {
        const void *given;
        void *taken;
    } source = {data};
    *buffer = (kwi_buffer){.bytes = bytes};
    kw_status status = check_size(device, bytes);
    if (!status && device->context)
        status = device->target.host_memory
                     ? create_in_pages(device, buffer, data)
                     : create(device, buffer, CL_MEM_COPY_HOST_PTR, source.taken);
    return conclude(device, buffer, status);
}

void kwi_buffer_free(kwi_device *device, kwi_buffer *buffer)
{
    if (buffer->counted) {
        kwi_drain(device);
        device->counter[KW_COUNT_BYTES] -= (int64_t)buffer->bytes;
    }
    if (buffer->handle && !kwi_forked())
        clReleaseMemObject(buffer->handle);
    *buffer = (kwi_buffer){0};
}

static kw_status queued(kwi_device *device, cl_int code, const char *call)
{
    return code == CL_SUCCESS ? kwi_queued(device) : kwi_check_cl(code, call);
}

kw_status kwi_buffer_zero(kwi_device *device, const kwi_buffer *buffer, size_t bytes)
{
    static const char zeros[WIDEST_PATTERN];
    if (!buffer->handle || !bytes)
        return KW_OK;
    size_t pattern = WIDEST_PATTERN;
    while (bytes % pattern)
        pattern /= 2;
    return queued(
        device,
        clEnqueueFillBuffer(device->queue, buffer->handle, zeros, pattern, 0, bytes, 0, NULL, NULL),
        "clEnqueueFillBuffer");
}

kw_status kwi_buffer_set_word(kwi_device *device, const kwi_buffer *buffer, size_t to,
                              int64_t value)
{
    return queued(device,
                  clEnqueueFillBuffer(device->queue, buffer->handle, &value, sizeof value,
                                      to * sizeof value, sizeof value, 0, NULL, NULL),
                  "clEnqueueFillBuffer");
}

kw_status kwi_buffer_copy_word(kwi_device *device, const kwi_buffer *buffer, size_t to, size_t from)
{
    const size_t word = sizeof(int64_t);
    return queued(device,
                  clEnqueueCopyBuffer(device->queue, buffer->handle, buffer->handle, from * word,
                                      to * word, word, 0, NULL, NULL),
                  "clEnqueueCopyBuffer");
}

static bool is_mirror(const kwi_device *device, const kwi_buffer *buffer)
{
    return buffer->wrapped && buffer->handle && buffer->bytes && !device->target.host_memory;
}

kw_status kwi_buffer_upload(kwi_device *device, const kwi_buffer *buffer)
{
    if (!is_mirror(device, buffer))
        return KW_OK;
    const size_t begin = buffer->window_begin;
    return queued(device,
                  clEnqueueWriteBuffer(device->queue, buffer->handle, CL_FALSE, begin,
                                       buffer->window_end - begin, buffer->host + begin, 0, NULL,
                                       NULL),
                  "clEnqueueWriteBuffer");
}

kw_status kwi_buffer_download(kwi_device *device, const kwi_buffer *buffer)
{
    if (!is_mirror(device, buffer))
        return KW_OK;
    const size_t begin = buffer->window_begin;
    return queued(device,
                  clEnqueueReadBuffer(device->queue, buffer->handle, CL_FALSE, begin,
                                      buffer->window_end - begin, buffer->host + begin, 0, NULL,
                                      NULL),
                  "clEnqueueReadBuffer");
}

kw_status kwi_buffer_map(kwi_device *device, const kwi_buffer *buffer, char **memory)
{
    if (!buffer->handle)
        return kwi_fail(KW_ERROR_STATE, "arrays of a target description have no memory");
    const kw_status status = kwi_wait(device);
    *memory = buffer->host;
    if (status || buffer->host || buffer->wrapped)
        return status;
    cl_int code = CL_SUCCESS;
    *memory = clEnqueueMapBuffer(device->queue, buffer->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                 0, buffer->bytes ? buffer->bytes : 1, 0, NULL, NULL, &code);
    return kwi_check_cl(code, "clEnqueueMapBuffer");
}

kw_status kwi_buffer_unmap(kwi_device *device, const kwi_buffer *buffer, char *memory)
{
    if (buffer->host || buffer->wrapped || kwi_forked())
        return KW_OK;
    return queued(device,
                  clEnqueueUnmapMemObject(device->queue, buffer->handle, memory, 0, NULL, NULL),
                  "clEnqueueUnmapMemObject");
}
