/* A merger runs a list of kernels in few launches, with the result of running them in order.
 *
 * It fuses members of one domain whose dependences are point to point, and batches independent
 * members of any domains. Editing a member makes it plan again.
 *
 * A member that is refused is the merger's mistake: every later call returns it, until
 * kw_merger_clear. So it is enough to check kw_merger_setup. */
#ifndef KERNWEAVE_MERGER_H
#define KERNWEAVE_MERGER_H

#include "base.h"

KW_BEGIN

/* NULL on failure. */
KW_API kw_merger *kw_merger_new(kw_context *context, const char *name);

/* Gives up the handle. Mergers and sequences that hold the merger keep it. */
KW_API void kw_merger_free(kw_merger *merger);

/* Append a member, and keep it. One that has a mistake, or is of another context, is refused. */
KW_API kw_status kw_merger_add(kw_merger *merger, kw_kernel *kernel);
KW_API kw_status kw_merger_add_merger(kw_merger *merger, kw_merger *inner);

/* No launch holds members from both sides of a split. */
KW_API kw_status kw_merger_split(kw_merger *merger);

/* Forgets the members and the mistake. */
KW_API kw_status kw_merger_clear(kw_merger *merger);

/* Whether `kernel`, if added, would share a loop with an earlier member. */
KW_API kw_status kw_merger_would_fuse(kw_merger *merger, kw_kernel *kernel, bool *fuses);

/* As for a kernel. An empty merger does nothing. */
KW_API kw_status kw_merger_setup(kw_merger *merger);
KW_API kw_status kw_merger_compute(kw_merger *merger);

/* Launches in one compute, or -1 on failure. */
KW_API int kw_merger_launches(kw_merger *merger);

/* The OpenCL C, the plan in words, and the plan for Graphviz. They need no build, and are valid
 * until the merger or a member is next changed or set up. NULL on failure. */
KW_API const char *kw_merger_source(kw_merger *merger);
KW_API const char *kw_merger_explain(kw_merger *merger);
KW_API const char *kw_merger_graphviz(kw_merger *merger);

KW_END

#endif
