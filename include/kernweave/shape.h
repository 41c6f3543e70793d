/* Shapes: the extents, halo and components of an array. Axis 0 (i) is the contiguous one. */
#ifndef KERNWEAVE_SHAPE_H
#define KERNWEAVE_SHAPE_H

#include "base.h"

KW_BEGIN

/* Make shapes with the functions below; they are checked where they are used. Fields may be read.
 * Axes past the rank have extent 1 and halo 0. */
typedef struct kw_shape {
    int32_t rank;
    int32_t components;
    int64_t extent[3];
    int32_t halo[3];
    int32_t reserved[5]; /* the library's own */
} kw_shape;

KW_API kw_shape kw_1d(int64_t nx);
KW_API kw_shape kw_2d(int64_t nx, int64_t ny);
KW_API kw_shape kw_3d(int64_t nx, int64_t ny, int64_t nz);

/* The shape with `width` halo cells at both ends of every axis, or of one axis. */
KW_API kw_shape kw_halo(kw_shape shape, int width);
KW_API kw_shape kw_axis_halo(kw_shape shape, int axis, int width);

/* The shape with `count` values in each cell, 1 to 256: a velocity, 19 populations. */
KW_API kw_shape kw_components(kw_shape shape, int count);

KW_END

#endif
