/* Where the cells of an array go. Shapes must have been checked. */
#ifndef KWI_LAYOUT_H
#define KWI_LAYOUT_H

#include "ir/unit.h"

/* For the library's own memory. Each returns the bytes that the array spans. */
int64_t kwi_layout_padded(kwg_layout *layout, const kwg_target *target, kw_type type,
                          const kw_shape *shape);

/* For the caller's: dense, or with cells `cell_stride` elements apart and their components side by
 * side. The second returns -1 if the span is too large. */
int64_t kwi_layout_dense(kwg_layout *layout, kw_type type, const kw_shape *shape);
int64_t kwi_layout_interleaved(kwg_layout *layout, kw_type type, const kw_shape *shape,
                               uint64_t cell_stride);

/* Whether the rows are aligned in a buffer that is, and that ends after `bytes`. */
bool kwi_layout_is_aligned(const kwg_layout *layout, const kwg_target *target, kw_type type,
                           const kw_shape *shape, int64_t bytes);

bool kwi_layout_equal(const kwg_layout *a, const kwg_layout *b);

#endif
