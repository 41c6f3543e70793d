/* The points of a kernel: from its arrays, or as it states them. */
#ifndef KWG_DOMAIN_H
#define KWG_DOMAIN_H

#include "lower/lower.h"

/* Sets the kernel's rank and box, given its body as lowered without them. */
void kwg_domain_find(const kwg_unit *unit, kwg_kernel *kernel, const kwg_body *body);

/* Sets the box again, after a range changed. */
void kwg_domain_place(kwg_kernel *kernel);

/* The kernel's box, or one point for what runs once. */
const kwg_box *kwg_phase_box(const kwg_kernel *kernel, kwg_phase phase);

bool kwg_same_domain(const kwg_kernel *a, const kwg_kernel *b);

/* The number of points along each axis of the loops over it. A list is one row. */
void kwg_domain_counts(const kwg_unit *unit, const kwg_kernel *kernel, int64_t count[3]);

#endif
