/* A context, and what its objects share. */
#ifndef KWI_CONTEXT_H
#define KWI_CONTEXT_H

#include "base/error.h"
#include "context/faults.h"
#include "context/pool.h"
#include "context/slots.h"

#include <stdatomic.h>

/* How a context reaches what the layers above it keep there. A layer sets its hooks when it makes
 * its first object, so each may be NULL. */
typedef struct kwi_hooks {
    /* Waits for the started runs, except on their own thread. */
    void (*wait)(kw_context *context);
    /* If another thread is making started runs, queues a kwi_scalar_store behind them. */
    kw_status (*set_after_runs)(kw_context *context, kw_scalar *scalar, int64_t value,
                                bool *queued);
    /* Frees the kept fills and copies that hold the array alive, or for NULL all. */
    void (*forget_array)(kw_context *context, const kw_array *array);
    /* Frees what kw_evaluate keeps that uses a symbol whose name is being given up. */
    void (*forget_name)(kw_context *context, const kwi_symbol *symbol);
    /* These free what is left. The first stops a started run. */
    void (*close_sequences)(kw_context *context);
    void (*close_mergers)(kw_context *context);
    void (*close_kernels)(kw_context *context);
} kwi_hooks;

/* A failure that no call could return, for the next that waits. */
typedef struct kwi_postponed {
    _Atomic uint64_t number; /* 0 if there is none */
    uint64_t count;
    kw_status status;
    char message[KWI_ERROR_SIZE];
} kwi_postponed;

struct kw_context {
    kwi_hooks hooks;
    kwi_device device;
    kwi_pool pool;
    kwi_slots slots;
    kwi_faults faults;
    kwi_postponed postponed;
    bool flush_denormals;
    atomic_bool closing; /* so the caller's memory may be gone */

    /* Grows with every change that a plan may depend on, and stamps the `changed` field of the
     * context, array or scalar concerned. A plan made at some epoch holds while no stamp of the
     * context or of its symbols is later; while the epoch stands, none needs a look. */
    uint64_t epoch;
    uint64_t changed; /* flush_denormals, a property of a description, or a crowded storage */

    struct kwi_span *wrapped, *handles; /* the storages, by host address and by OpenCL handle */
    int maps;                           /* arrays that are mapped now */
    struct kwi_bulk *bulk;

    struct kwi_worker *worker;
    bool started;  /* the worker has a thread, which calls must wait for */
    int replaying; /* sequences, one within a host call of another */
    kw_sequence *sequences;
    kw_merger *mergers;
    struct kw_partition *partitions;
};

/* Every public call starts with this: it refuses NULL and a forked child, and waits for a started
 * sequence. */
kw_status kwi_context_enter(kw_context *context);

/* The same for a _free function, which cannot fail: it only waits. */
void kwi_context_settle(kw_context *context);

/* Refuses a target description; `action` completes "a target description cannot ". */
kw_status kwi_context_check_real(const kw_context *context, const char *action);

/* Keeps the thread's last error, unless one is kept already, and returns the number of the kept
 * one. The second raises it, once. Any thread may call the third, if it reports that error itself.
 */
uint64_t kwi_context_postpone(kw_context *context, kw_status status);
kw_status kwi_context_raise_postponed(kw_context *context);
void kwi_context_drop_postponed(kw_context *context, uint64_t number);

/* How every call that waits ends: it raises a postponed failure, or else a kernel's fault. */
kw_status kwi_context_report(kw_context *context);

/* Waits for the device, and then reports. */
kw_status kwi_context_wait(kw_context *context);

static inline void kwi_context_stamp(kw_context *context, uint64_t *changed)
{
    *changed = ++context->epoch;
}

#endif
