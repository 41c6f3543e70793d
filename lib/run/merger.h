/* A merger, as sequences and other mergers hold it. */
#ifndef KWI_MERGER_H
#define KWI_MERGER_H

#include "run/executable.h"

struct kw_merger {
    kwi_executable executable;
    int references;
    kw_merger *next, **link; /* in the context's list */
    kw_merger *next_pending; /* in a list of those still to search or to destroy */
    bool searched;
};

void kwi_merger_release(kw_merger *merger);

#endif
