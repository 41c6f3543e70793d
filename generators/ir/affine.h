/* What is known about an index: coefficient . (i, j, k) + offset, and perhaps an unknown term. */
#ifndef KWG_AFFINE_H
#define KWG_AFFINE_H

#include "ir/unit.h"

typedef enum kwg_unknown {
    KWG_EXACT,
    KWG_SHIFTED, /* by a value that is the same at every point */
    KWG_OPAQUE
} kwg_unknown;

typedef struct kwg_affine {
    int64_t offset;
    int32_t coefficient[3];
    uint8_t unknown; /* a kwg_unknown */
    bool sized;      /* the offset comes from an extent, so generated code must not rely on it */
} kwg_affine;

/* Both ends included; empty if low > high. */
typedef struct kwg_interval {
    int64_t low, high;
} kwg_interval;

/* These give an opaque form when a term grows too large to reason about. */
kwg_affine kwg_affine_constant(int64_t value);
kwg_affine kwg_affine_add(kwg_affine a, kwg_affine b);
kwg_affine kwg_affine_scale(kwg_affine a, int64_t factor);

bool kwg_affine_moves(const kwg_affine *a); /* has a coordinate term */
bool kwg_affine_is_constant(const kwg_affine *a);
bool kwg_affine_equal(const kwg_affine *a, const kwg_affine *b);

/* Whether it is coordinate `axis` plus something that is the same at every point. */
bool kwg_affine_is_shift(const kwg_affine *a, int axis);

/* The values of an exact form over a box that is not empty. */
kwg_interval kwg_affine_range(const kwg_affine *a, const kwg_box *box);

/* Whether an exact form stays on an axis of a shape, halo included. */
bool kwg_affine_inside(const kwg_affine *a, const kwg_box *box, const kw_shape *shape, int axis);
bool kwg_interval_inside(kwg_interval range, const kw_shape *shape, int axis);

#endif
