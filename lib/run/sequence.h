/* What the parts of a sequence share. */
#ifndef KWI_SEQUENCE_H
#define KWI_SEQUENCE_H

#include "base/error.h"
#include "run/executable_compiled.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct kwi_profile {
    kwg_arena arena, text;
    KWG_LIST(struct kwi_row *) rows;
    const char *table;
} kwi_profile;

/* How a sequence's started runs stand. The worker's lock guards it. */
typedef struct kwi_outcome {
    bool has_started;
    int runs;           /* queued or going */
    kw_status status;   /* of the last that ended */
    uint64_t postponed; /* the number of its failure in the context */
    char message[KWI_ERROR_SIZE];
} kwi_outcome;

/* What step formulas keep with a sequence. The layer that records them sets the hooks. */
typedef struct kwi_sequence_hooks {
    struct kwi_step_state *state;
    /* Runs before the host can look at wrapped memory: ahead of a host step that could, and as a
     * run ends. It may compute kernels and exchange arrays. */
    kw_status (*settle)(kw_sequence *sequence);
    /* Runs after each host call, which may have given arrays other storage. It may replace the
     * steps, and then sets `step` to the call's new place among them. */
    kw_status (*follow)(kw_sequence *sequence, int *step);
    /* Runs when the steps are forgotten. */
    void (*forget)(kw_sequence *sequence);
} kwi_sequence_hooks;

/* A sequence that is split over ranks leaves these to lib/split. */
typedef struct kwi_split_hooks {
    kw_status (*run)(kw_sequence *sequence, int64_t times, bool only_setup);
    const char *(*text)(kw_sequence *sequence, kwi_text text);
    void (*forget)(kw_sequence *sequence, bool for_good);
} kwi_split_hooks;

struct kw_sequence {
    kwi_sequence_hooks hooks;
    const kwi_split_hooks *split_hooks;
    struct kwi_split *split; /* NULL unless it is split */
    kw_sequence *local;      /* what then runs on this rank */
    kwi_executable executable;
    kw_sequence *next, **link; /* in the context's list */
    bool tuned, timed;
    bool replaying; /* so any call on it comes from one of its host calls */
    bool stopped;   /* an until or a host call ended its latest run */
    atomic_bool stopping;
    atomic_uint stops; /* calls of kw_sequence_stop so far */
    _Atomic int64_t completed;
    kwi_profile profile;
    kwi_outcome outcome;
};

static inline bool kwi_is_call(const kwi_step *step)
{
    return step->kind == KWI_CALL || step->kind == KWI_OVERLAP;
}

/* sequence.c: every call that changes or runs a sequence starts with this. It raises the sequence's
 * mistake. */
kw_status kwi_sequence_enter(kw_sequence *sequence);

/* The same without the mistake. */
kw_status kwi_sequence_enter_idle(const kw_sequence *sequence);

/* Appends a step that has been admitted, and keeps what it names; forgets all steps. */
kw_status kwi_sequence_record(kw_sequence *sequence, kwi_step step);
void kwi_sequence_forget(kw_sequence *sequence);

/* As kwi_sequence_enter, for a step that names an array or a scalar. Its refusal becomes the
 * mistake. */
kw_status kwi_sequence_enter_with(kw_sequence *sequence, const kwi_symbol *symbol,
                                  const char *kind);

/* Unless `status` is KW_OK, makes the thread's last error the sequence's mistake, if it has none
 * yet, and raises that. A sequence that is NULL, or in its own host call, passes `status` on. */
kw_status kwi_sequence_fail(kw_sequence *sequence, kw_status status);

/* Gives up what a recorded step keeps. */
void kwi_step_release(const kwi_step *step);

/* Records a step that ends the run there if the scalar, a KW_I32, is not 0. */
kw_status kwi_sequence_until(kw_sequence *sequence, kw_scalar *condition);

/* sequence_replay.c: checks and sets up a run; and makes it. One that is `stoppable` keeps the
 * device's queue short. */
kw_status kwi_sequence_begin(kw_sequence *sequence, int64_t times);
kw_status kwi_sequence_replay(kw_sequence *sequence, int64_t times, bool stoppable);

/* sequence_worker.c: gives the context its worker, unless it has one; stops the started runs, and
 * frees that. */
kw_status kwi_worker_open(kw_context *context);
void kwi_worker_close(kw_context *context);

/* sequence_choice.c: the schedule for the `left` replays that remain of a run of `times`. If it is
 * watched, the caller says afterwards how many it ran, and how long each took. */
typedef struct kwi_chosen {
    int schedule;
    bool watched, on_trial;
} kwi_chosen;

kwi_chosen kwi_choose_schedule(kw_sequence *sequence, int64_t left, int64_t times);

/* Builds it; or the plain one in its place, if the device has no room for overlapped tiles. */
kw_status kwi_build_schedule(kw_sequence *sequence, kwi_chosen *chosen);
void kwi_note_stretch(kw_sequence *sequence, kwi_chosen chosen, int64_t replays, double each);

/* sequence_profile.c: where the time of a command of the current plan goes; NULL on failure. */
kwi_timing *kwi_profile_row(kw_sequence *sequence, int schedule, int command);
void kwi_profile_clear(kwi_profile *profile);

/* sequence_opencl.c. `timing` may be NULL. */
kw_status kwi_hand_written_launch(kw_context *context, const struct kwi_hand_written *launch,
                                  kwi_timing *timing);
void kwi_hand_written_free(struct kwi_hand_written *launch);

#endif
