/* Runs a random program on random machines, by each of its schedules, against the interpreter. */
#ifndef NEST_TRIAL_H
#define NEST_TRIAL_H

#include "device.h"
#include "reference/instance.h"

typedef enum nest_machine { NATIVE_CPU, PORTABLE_CPU, GPU, NATIVE_GPU } nest_machine;

typedef struct nest_trial {
    ref_program *program;
    ref_dice dice;
    int64_t size[3];
    ref_run runs[2]; /* the second goes on from the first */
    ref_state *before, *after;

    kw_context *context;
    ref_instance *instance;
    char message[MESSAGE_BYTES + 64];
} nest_trial;

/* Takes the program, chooses a size and data, and interprets it. */
nest_trial *nest_trial_new(ref_program *program, bool replayed);
void nest_trial_free(nest_trial *trial);

/* Makes the program anew, for a machine whose cores, caches and tuning are small and random. */
void nest_trial_build(nest_trial *trial, nest_machine machine, ref_driver driver);

/* Whether both runs, by that schedule, end as the interpreter's did. If not, the message says how.
 */
bool nest_trial_agrees(nest_trial *trial, int schedule);

/* The program, its runs and its plan. */
void nest_trial_print(const nest_trial *trial);

#endif
