#ifndef KWI_HALO_H
#define KWI_HALO_H

#include <kernweave.h>

/* kw_halo_kernel for an array that stands for one of another shape, as a block does for a grid. */
kw_kernel *kwi_halo_kernel(kw_array *array, kw_shape shape, kw_face face, kw_boundary rule,
                           kw_expr value);

#endif
