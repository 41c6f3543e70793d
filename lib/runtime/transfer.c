/* Copying boxes between a buffer and dense host memory. */
#include "base/error.h"
#include "runtime/buffer.h"
#include "runtime/launch.h"

#include <stdlib.h>
#include <string.h>

enum { AXES = 4, STAGING_BYTES = 4 << 20 };

/* The dense side, which advances as cells are copied. Only one of the two is set. */
typedef struct stream {
    char *to;
    const char *from;
} stream;

static bool has_gaps(const kwi_box *box)
{
    return box->stride[0] != box->element_size;
}

static size_t row_bytes(const kwi_box *box)
{
    return (box->count[0] - 1) * box->stride[0] + box->element_size;
}

/* The same cells, along as few axes as will do. */
static kwi_box simplified(const kwi_box *box)
{
    kwi_box simple = {box->offset, box->element_size, {1, 1, 1, 1}, {box->element_size}};
    int last = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (box->count[axis] == 1)
            continue;
        if (box->stride[axis] == simple.count[last] * simple.stride[last]) {
            simple.count[last] *= box->count[axis];
        } else {
            last += axis > 0;
            simple.count[last] = box->count[axis];
            simple.stride[last] = box->stride[axis];
        }
    }
    return simple;
}

static void copy_row(char *row, const kwi_box *box, stream *dense)
{
    const size_t runs = has_gaps(box) ? box->count[0] : 1;
    const size_t bytes = has_gaps(box) ? box->element_size : row_bytes(box);
    for (size_t run = 0; run < runs; run++) {
        char *cells = row + run * box->stride[0];
        if (dense->to) {
            memmove(dense->to, cells, bytes);
            dense->to += bytes;
        } else if (dense->from) {
            memmove(cells, dense->from, bytes);
            dense->from += bytes;
        }
    }
}

static void copy_box(char *memory, const kwi_box *box, stream *dense)
{
    for (size_t component = 0; component < box->count[3]; component++)
        for (size_t k = 0; k < box->count[2]; k++)
            for (size_t j = 0; j < box->count[1]; j++)
                copy_row(memory + box->offset + component * box->stride[3] + k * box->stride[2] +
                             j * box->stride[1],
                         box, dense);
}

/* A box in host memory may overlap its dense side, which then goes by way of a copy. */
static kw_status copy_in_place(char *memory, const kwi_box *box, stream dense)
{
    size_t bytes = box->element_size, span = box->element_size;
    for (int axis = 0; axis < AXES; axis++) {
        bytes *= box->count[axis];
        span += (box->count[axis] - 1) * box->stride[axis];
    }
    const uintptr_t cells = (uintptr_t)(memory + box->offset);
    const uintptr_t host = (uintptr_t)(dense.to ? dense.to : dense.from);
    const bool one_move = !has_gaps(box) && bytes == row_bytes(box);
    if (one_move || host >= cells + span || cells >= host + bytes) {
        copy_box(memory, box, &dense);
        return KW_OK;
    }
    char *copy = malloc(bytes);
    if (!copy)
        return kwi_out_of_memory();
    if (dense.from) {
        copy_box(memory, box, &(stream){.from = memcpy(copy, dense.from, bytes)});
    } else if (dense.to) {
        copy_box(memory, box, &(stream){.to = copy});
        memcpy(dense.to, copy, bytes);
    }
    free(copy);
    return KW_OK;
}

static kw_status prepare_staging(kwi_device *device)
{
    if (device->staging)
        return KW_OK;
    cl_int code = CL_SUCCESS;
    cl_mem staging = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                    STAGING_BYTES, NULL, &code);
    if (code != CL_SUCCESS)
        return kwi_check_cl(code, "clCreateBuffer");
    device->staging_memory =
        clEnqueueMapBuffer(device->queue, staging, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           STAGING_BYTES, 0, NULL, NULL, &code);
    if (code == CL_SUCCESS)
        device->staging = staging;
    else
        clReleaseMemObject(staging);
    return kwi_check_cl(code, "clEnqueueMapBuffer");
}

/* Moves a piece's whole rows, gaps included, to or from the staging memory, where they abut. */
static kw_status move_rows(const kwi_device *device, cl_mem handle, const kwi_box *piece, bool read)
{
    const size_t start[3] = {piece->offset, 0, 0};
    const size_t zero[3] = {0, 0, 0};
    const size_t region[3] = {row_bytes(piece), piece->count[1], piece->count[2]};
    const size_t row_pitch = region[1] * region[2] > 1 ? piece->stride[1] : 0;
    const size_t plane_pitch = region[2] > 1 ? piece->stride[2] : 0;
    if (read)
        return kwi_check_cl(clEnqueueReadBufferRect(device->queue, handle, CL_TRUE, start, zero,
                                                    region, row_pitch, plane_pitch, 0, 0,
                                                    device->staging_memory, 0, NULL, NULL),
                            "clEnqueueReadBufferRect");
    return kwi_check_cl(clEnqueueWriteBufferRect(device->queue, handle, CL_TRUE, start, zero,
                                                 region, row_pitch, plane_pitch, 0, 0,
                                                 device->staging_memory, 0, NULL, NULL),
                        "clEnqueueWriteBufferRect");
}

static kw_status stage_piece(const kwi_device *device, cl_mem handle, const kwi_box *piece,
                             stream *dense)
{
    if ((dense->to || has_gaps(piece)) && move_rows(device, handle, piece, true))
        return kwi_last_status();
    kwi_box staged = *piece;
    staged.offset = 0;
    staged.stride[1] = row_bytes(piece);
    staged.stride[2] = staged.stride[1] * piece->count[1];
    copy_box(device->staging_memory, &staged, dense);
    return dense->to ? KW_OK : move_rows(device, handle, piece, false);
}

/* How many steps along `axis` one Rect call can take, with all of the axes below it: 0 if not even
 * one. OpenCL wants rows that do not overlap, and planes a whole number of rows apart. */
static size_t steps_at_once(const kwi_box *box, int axis)
{
    const size_t row = row_bytes(box);
    const bool rows_apart = box->stride[1] >= row;
    if (axis == 0)
        return (STAGING_BYTES - box->element_size) / box->stride[0] + 1;
    if (axis == 1)
        return rows_apart ? STAGING_BYTES / row : 0;
    if (axis == 2 && rows_apart && box->stride[2] % box->stride[1] == 0 &&
        box->stride[2] / box->stride[1] >= box->count[1])
        return STAGING_BYTES / row / box->count[1];
    return 0;
}

/* NVIDIA's driver wants the whole pitch of the last row or plane to lie in the buffer, and pitches
 * that fit in 32 bits. */
static size_t steps_in_buffer(const kwi_buffer *buffer, const kwi_box *box, int axis)
{
    if (axis == 0)
        return SIZE_MAX;
    const size_t pitch = box->stride[axis];
    return pitch && pitch <= INT32_MAX ? (buffer->bytes - box->offset) / pitch : 0;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static kw_status stage_box(const kwi_device *device, const kwi_buffer *buffer, const kwi_box *box,
                           int axis, stream *dense)
{
    kw_status status = KW_OK;
    kwi_box part = *box;
    for (size_t done = 0; !status && done < box->count[axis]; done += part.count[axis]) {
        part.offset = box->offset + done * box->stride[axis];
        const size_t at_once =
            least(steps_at_once(box, axis), steps_in_buffer(buffer, &part, axis));
        part.count[axis] = least(box->count[axis] - done, at_once ? at_once : 1);
        status = at_once || axis == 0 ? stage_piece(device, buffer->handle, &part, dense)
                                      : stage_box(device, buffer, &part, axis - 1, dense);
    }
    return status;
}

static kw_status transfer(kwi_device *device, const kwi_buffer *buffer, const kwi_box *box,
                          stream dense)
{
    if (!buffer->handle)
        return kwi_fail(KW_ERROR_STATE, "arrays of a target description have no memory");
    const kw_status status = kwi_wait(device);
    if (status || !box->count[0] || !box->count[1] || !box->count[2] || !box->count[3])
        return status;
    const kwi_box simple = simplified(box);
    if (buffer->host)
        return copy_in_place(buffer->host, &simple, dense);
    if (prepare_staging(device))
        return kwi_last_status();
    return stage_box(device, buffer, &simple, AXES - 1, &dense);
}

kw_status kwi_buffer_read(kwi_device *device, const kwi_buffer *buffer, const kwi_box *box,
                          void *host)
{
    return transfer(device, buffer, box, (stream){.to = host});
}

kw_status kwi_buffer_write(kwi_device *device, const kwi_buffer *buffer, const kwi_box *box,
                           const void *host)
{
    return transfer(device, buffer, box, (stream){.from = host});
}
