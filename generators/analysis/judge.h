/* What setup refuses in a kernel. */
#ifndef KWG_JUDGE_H
#define KWG_JUDGE_H

#include "analysis/footprint.h"

enum {
    KWG_MAX_PRIVATE_BYTES = 64 << 10,      /* at one point */
    KWG_MAX_GROUP_PRIVATE_BYTES = 1 << 20, /* in one work-group */
    KWG_MAX_STORES = 4096 /* to different cells of arrays at one point; each meets every access */
};

/* Types, memory and group sizes that the target lacks. */
void kwg_judge_resources(const kwg_unit *unit, const kwg_kernel *kernel, const kwg_body *body);

/* A real number from a quotient such as i/64, if the domain has about 64 points, or fewer. */
void kwg_judge_quotients(const kwg_kernel *kernel, const kwg_body *body);

/* Unchecked accesses out of bounds, and hazards. Unless it `rehearses`, it allocates nothing,
 * and proves fewer races. */
void kwg_judge(const kwg_unit *unit, const kwg_footprint *footprint, bool rehearses,
               kwg_escape *escape);

/* Bytes of the private arrays that a body declares, at one point. */
int64_t kwg_private_bytes(const kwg_unit *unit, const kwg_body *body);

/* Bytes of the local arrays that a kernel declares. */
int64_t kwg_local_bytes(const kwg_unit *unit, const kwg_kernel *kernel);

#endif
