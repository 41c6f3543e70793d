/* Device memory, and moving data in and out of it. All of it is ordered by the device's queue. */
#ifndef KWI_BUFFER_H
#define KWI_BUFFER_H

#include "runtime/device.h"

/* A zeroed buffer is empty, and may be freed. */
typedef struct kwi_buffer {
    cl_mem handle;   /* NULL on a target description */
    uint64_t serial; /* never reused in a process, unlike handles; 0 when empty */
    size_t bytes;
    char *host; /* the buffer's own bytes, where target.host_memory; for a wrap, the caller's */
    size_t window_begin, window_end; /* the bytes of a wrap that are copied in and out */
    bool wrapped;
    bool counted; /* in KW_COUNT_BYTES */
} kwi_buffer;

/* Zero-filled, starting at a multiple of 128 bytes; `bytes` may be 0. Counted in KW_COUNT_BYTES. */
kw_status kwi_buffer_new(kwi_device *device, kwi_buffer *buffer, size_t bytes);

/* The caller's memory, at any alignment: in place where target.host_memory, else a mirror. */
kw_status kwi_buffer_wrap(kwi_device *device, kwi_buffer *buffer, void *memory, size_t bytes);

/* Where a cl_mem lies: in itself, or for a sub-buffer in its parent. */
typedef struct kwi_extent {
    cl_mem whole;
    size_t offset, bytes;
} kwi_extent;

/* Refuses all but a buffer of this device's context. */
kw_status kwi_buffer_extent(const kwi_device *device, cl_mem handle, kwi_extent *extent);

/* The caller's cl_mem, refused likewise. It is retained, and has no `host`. */
kw_status kwi_buffer_adopt(kwi_device *device, kwi_buffer *buffer, cl_mem handle);

/* A small copy of `data`, made without waiting for the queue. Not counted. */
kw_status kwi_buffer_table(kwi_device *device, kwi_buffer *buffer, const void *data, size_t bytes);

/* Safe while queued work uses the buffer, even by its address: freeing one from kwi_buffer_new
 * waits for that work. It must not be mapped. Leaves it empty. */
void kwi_buffer_free(kwi_device *device, kwi_buffer *buffer);

/* Queues a fill of the first `bytes` with zeros. */
kw_status kwi_buffer_zero(kwi_device *device, const kwi_buffer *buffer, size_t bytes);

/* Queue a change of one 64-bit word, counted from the start: to a value, or to another word's. */
kw_status kwi_buffer_set_word(kwi_device *device, const kwi_buffer *buffer, size_t to,
                              int64_t value);
kw_status kwi_buffer_copy_word(kwi_device *device, const kwi_buffer *buffer, size_t to,
                               size_t from);

/* Queue a copy of a wrap's memory to its mirror, or back; the caller then waits. They do nothing
 * for other buffers. */
kw_status kwi_buffer_upload(kwi_device *device, const kwi_buffer *buffer);
kw_status kwi_buffer_download(kwi_device *device, const kwi_buffer *buffer);

/* The whole buffer in host memory, after a wait. For a wrap that is the caller's memory. */
kw_status kwi_buffer_map(kwi_device *device, const kwi_buffer *buffer, char **memory);
kw_status kwi_buffer_unmap(kwi_device *device, const kwi_buffer *buffer, char *memory);

/* Cells of a buffer, along i, j, k and the components. Offset and strides are in bytes. */
typedef struct kwi_box {
    size_t offset, element_size;
    size_t count[4], stride[4];
} kwi_box;

/* Copy a box to or from dense host memory, after earlier work, and wait. Bytes between the cells
 * stay as they are. A wrap is accessed in the caller's memory. */
kw_status kwi_buffer_read(kwi_device *device, const kwi_buffer *buffer, const kwi_box *box,
                          void *host);
kw_status kwi_buffer_write(kwi_device *device, const kwi_buffer *buffer, const kwi_box *box,
                           const void *host);

#endif
