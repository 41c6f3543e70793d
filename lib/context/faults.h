/* Reporting what kernels find while they run: accesses out of bounds, integer divisions by zero,
 * and totals that overflow. */
#ifndef KWI_FAULTS_H
#define KWI_FAULTS_H

#include "lower/lower.h"

typedef struct kwi_faults {
    bool possible; /* to be set with each launch that may fault */

    struct kwi_fault_table *tables;
    uint32_t last_id;
    int dropped;                    /* tables that are kept only for a fault not yet collected */
    char message[KWG_MESSAGE_SIZE]; /* of a fault that was collected and not yet reported */
} kwi_faults;

/* Copies the names that reports of these sites need. `fault_id` is what their kernels write to say
 * that a fault is theirs: 0 if there are no sites. */
kw_status kwi_faults_add(kw_context *context, const kwg_unit *unit, const kwg_fault_site *sites,
                         int count, int64_t *fault_id);

/* Says that the plan is gone. A fault that it has made is still reported. Accepts 0. */
void kwi_faults_drop(kw_context *context, int64_t fault_id);

/* The last thing that a waiting call does: KW_ERROR_BOUNDS, once, if there was a fault. */
kw_status kwi_faults_report(kw_context *context);

void kwi_faults_close(kwi_faults *faults);

#endif
