/* A merger, as sequences and other mergers hold it. */
#ifndef KWI_MERGER_H
#define KWI_MERGER_H

#include "run/executable.h"

struct kw_merger {
    kwi_executable executable;
    int references;
    kw_merger *next, **link; /* in the context's list */
    kw_merger *next_pending; /* in a list of those still to destroy */
};

void kwi_merger_release(kw_merger *merger);

/* Unless `status` is KW_OK, makes the thread's last error the merger's mistake. Accepts NULL. */
kw_status kwi_merger_fail(kw_merger *merger, kw_status status);

#endif
