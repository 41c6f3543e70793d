/* A merger runs a list of kernels in few launches, with the result of running them in order.
 *
 * Kernels with one domain that depend on each other only at equal points are fused into one loop.
 * Independent kernels share a launch, whatever their domains. Editing a kernel makes the merger
 * plan again.
 *
 * If a kernel is refused, every later call on the merger returns that error, until kw_merger_clear.
 * So it is enough to check the setup or compute, and not each kw_merger_add. */
#ifndef KERNWEAVE_MERGER_H
#define KERNWEAVE_MERGER_H

#include "base.h"

KW_BEGIN

/* NULL on failure. */
KW_API kw_merger *kw_merger_new(kw_context *context, const char *name);

/* Gives up the handle. Mergers and sequences that hold the merger keep it. */
KW_API void kw_merger_free(kw_merger *merger);

/* These append a kernel or another merger, and keep it. One that has a mistake, or belongs to
 * another context, is refused. */
KW_API kw_status kw_merger_add(kw_merger *merger, kw_kernel *kernel);
KW_API kw_status kw_merger_add_merger(kw_merger *merger, kw_merger *inner);

/* Kernels that are added after a split never share a launch with those before it. */
KW_API kw_status kw_merger_split(kw_merger *merger);

/* Forgets the kernels and the mistake. */
KW_API kw_status kw_merger_clear(kw_merger *merger);

/* Whether `kernel`, if added, would share a loop with an earlier kernel. */
KW_API kw_status kw_merger_would_fuse(kw_merger *merger, kw_kernel *kernel, bool *fuses);

/* As for a kernel. An empty merger does nothing. */
KW_API kw_status kw_merger_setup(kw_merger *merger);
KW_API kw_status kw_merger_compute(kw_merger *merger);

/* Launches in one compute, or -1 on failure. */
KW_API int kw_merger_launches(kw_merger *merger);

/* The generated OpenCL C, the plan in words for people to read, and the plan for Graphviz. They
 * need no build, and are valid until the merger or one of its kernels is next changed or set up.
 * NULL on failure. */
KW_API const char *kw_merger_source(kw_merger *merger);
KW_API const char *kw_merger_explain(kw_merger *merger);
KW_API const char *kw_merger_graphviz(kw_merger *merger);

KW_END

#endif
