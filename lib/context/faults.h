/* Reporting the accesses out of bounds that kernels find while they run. */
#ifndef KWI_FAULTS_H
#define KWI_FAULTS_H

#include "plan/plan.h"

typedef struct kwi_faults {
    bool possible; /* to be set with each launch that may fault */

    struct kwi_fault_table *tables;
    uint32_t last_id;
    int dropped;                    /* tables that are kept only for a fault not yet collected */
    char message[KWG_MESSAGE_SIZE]; /* of a fault that was collected and not yet reported */
} kwi_faults;

/* Copies the names that the plan's faults would need, and sets its fault_id: 0 if it has none. */
kw_status kwi_faults_add(kw_context *context, kwg_plan *plan);

/* Says that the plan is gone. A fault that it has made is still reported. Accepts 0. */
void kwi_faults_drop(kw_context *context, int64_t fault_id);

/* The last thing that a waiting call does: KW_ERROR_BOUNDS, once, if there was a fault. */
kw_status kwi_faults_report(kw_context *context);

void kwi_faults_close(kwi_faults *faults);

#endif
