/* Arrays of one to three axes. Cells are counted from the first interior one, so halo cells have
 * negative indices or indices past the extent.
 *
 * Host data is dense: i runs fastest, then j, then k, then the component. */
#ifndef KERNWEAVE_ARRAY_H
#define KERNWEAVE_ARRAY_H

#include "base.h"
#include "shape.h"

KW_BEGIN

/* A zero-filled array, halo too. NULL on failure, like every constructor here. */
KW_API kw_array *kw_array_new(kw_context *context, const char *name, kw_type type, kw_shape shape);

/* An array in the caller's memory, which starts at the first halo cell, is dense, and must outlive
 * the array. PoCL's CPU device works on it in place; other devices copy it in and out. Either way
 * it is up to date whenever a call returns, and the caller's writes between calls are seen. */
KW_API kw_array *kw_array_wrap(kw_context *context, const char *name, kw_type type, kw_shape shape,
                               void *memory);

/* A wrap of one member of an array of structs: cells are `stride` bytes apart, a multiple of the
 * element's size, and a cell's components lie side by side. */
KW_API kw_array *kw_array_wrap_strided(kw_context *context, const char *name, kw_type type,
                                       kw_shape shape, void *first_member, size_t stride);

/* An array that only carries values between the kernels of one merger, or within one replay of a
 * sequence, host steps included. It gets memory only if it must. Cells that no earlier kernel wrote
 * read as zero, but it is an error to read a temporary that none wrote at all. The host cannot
 * read, write, view or swap it. */
KW_API kw_array *kw_array_temporary(kw_context *context, const char *name, kw_type type,
                                    kw_shape shape);

/* A view whose cell n along each axis is the parent's cell first + n*step. `first` and `step` have
 * an entry per axis; NULL means zeros and ones. `shape` has the parent's rank and components, and
 * with its halo must lie within the parent and its halo. A view follows its parent's swaps. */
KW_API kw_array *kw_array_view(kw_array *parent, const char *name, kw_shape shape,
                               const int64_t *first, const int64_t *step);

/* A view of one component. */
KW_API kw_array *kw_array_component(kw_array *parent, const char *name, int component);

/* Gives up the handle and the name. Kernels and views that use the storage keep it alive. If swaps
 * have left another array in a wrap's memory, that array is copied to memory of its own, and is
 * unmapped. So free a wrap before you free its memory. */
KW_API void kw_array_free(kw_array *array);

/* For NULL these give a shape of rank 0, KW_NO_TYPE and NULL. A constructor that is given those
 * fails with the reason why the array could not be made. */
KW_API kw_shape kw_array_shape(const kw_array *array);
KW_API kw_type kw_array_type(const kw_array *array);
KW_API kw_context *kw_array_context(const kw_array *array);

/* These copy the interior from or to `host`, and wait. `bytes` must be its exact size. `host` may
 * overlap the array. */
KW_API kw_status kw_array_write(kw_array *array, const void *host, size_t bytes);
KW_API kw_status kw_array_read(kw_array *array, void *host, size_t bytes);

/* The same for a box of cells, with all of their components. `begin` and `end` have an entry per
 * axis. The box includes `begin` but not `end`, and may reach into the halo. */
KW_API kw_status kw_array_write_box(kw_array *array, const int64_t *begin, const int64_t *end,
                                    const void *host, size_t bytes);
KW_API kw_status kw_array_read_box(kw_array *array, const int64_t *begin, const int64_t *end,
                                   void *host, size_t bytes);

/* Waits, and returns the address of the first interior cell, for reading and writing. `strides`
 * gets the distance in elements along i, j, k and the components. Kernels, reads, writes and swaps
 * that use the storage are refused until it is unmapped. NULL on failure. */
KW_API void *kw_array_map(kw_array *array, int64_t strides[4]);
KW_API kw_status kw_array_unmap(kw_array *array);

/* Sets the interior to `value`, which the type must be able to hold. */
KW_API kw_status kw_array_fill(kw_array *array, double value);

/* Copies the interior between arrays of one type, extents and components. Arrays that overlap at
 * different cells are refused. */
KW_API kw_status kw_array_copy(kw_array *to, kw_array *from);

/* Exchanges the storage, halo included, of two arrays of one type and shape. Nothing is copied.
 * As after a swap of pointers, a wrap's memory then holds the other array. Views cannot be swapped.
 */
KW_API kw_status kw_array_swap(kw_array *a, kw_array *b);

KW_END

#endif
