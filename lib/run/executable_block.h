/* Compiling for one block of a partition. Such a unit is in global coordinates: a part has the
 * whole field's shape, and a layout whose origin is where the field's cell 0 would be. So faces,
 * extents and random numbers need no translation. Only the block and a margin have memory, and
 * lib/split keeps the kernels within that. */
#ifndef KWI_EXECUTABLE_BLOCK_H
#define KWI_EXECUTABLE_BLOCK_H

#include "context/partition.h"
#include "ir/affine.h"
#include "run/executable_compiled.h"

/* The cells of a temporary that have memory. */
typedef struct kwi_window {
    const kw_array *temporary;
    kwg_interval cells[3];
} kwi_window;

typedef struct kwi_windows {
    KWG_LIST(kwi_window) list;
    int32_t images[3]; /* cells past the halo of a periodic axis, where kernels compute images */
} kwi_windows;

/* Turns a domain that was stated with the block's shape into the whole grid's. */
void kwi_whole_domain(const kwi_compiled *compiled, const kw_kernel *kernel, kwg_domain *domain);

/* Gives a gathered unit its global shapes and its windows, which may be NULL. Like the above, it
 * refuses a shape that is neither surely a part nor surely shared. */
void kwi_whole_unit(kwi_compiled *compiled, const kwi_windows *windows);

/* A root's present layout, in the coordinates of the unit. */
kwg_layout kwi_unit_layout(const kwi_compiled *compiled, const kw_array *root);

/* For a kernel outside a split sequence: what to add to the points of its draws, or NULL. */
kw_scalar *kwi_first_point_of(const kw_kernel *kernel);

#endif
