/* Checking shapes. */
#ifndef KWI_SHAPE_H
#define KWI_SHAPE_H

#include <kernweave/shape.h>

/* Cells in one shape, halo and components included, so that byte counts cannot overflow. */
#define KWI_MAX_CELLS (INT64_C(1) << 50)

/* Where a shape says, in its spare room, which grid it is a block of, or that all ranks share it.
 */
enum { KWI_GRID_MARK = 3, KWI_EXTENTS_MARK = 4, KWI_SHARED_MARK = -1 };
kw_shape kwi_shared_shape(kw_shape shape);

/* `owner` starts the message: "array 'u'". */
kw_status kwi_shape_check(const kw_shape *shape, const char *owner);

/* Of rank 0. Checking it keeps the message of the failure that gave the NULL. */
kw_shape kwi_shape_of_null(void);

#endif
