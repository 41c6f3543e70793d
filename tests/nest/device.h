/* A device without a driver. The linker puts device.c in the place of the library's lowest calls,
 * so that a target description gets memory and runs launches on the host. All above them is the
 * library's own: plans, commands, tables, swaps, slots, mirrors and the reports of faults. */
#ifndef NEST_DEVICE_H
#define NEST_DEVICE_H

#include "loops/commands.h"
#include "reference/dice.h"

typedef struct nest_device {
    ref_dice dice;
    kwg_tuning tuning;
    int64_t property[KWG_PROPERTY_COUNT]; /* for kw_open_target; 0 leaves the usual one */
    bool distant_cache;
    int schedule; /* that sequences take, if they have so many; a negative one changes at random */

    /* Called between the compiler's check of the schedules and the making of their loops. */
    void (*tamper)(kwg_scheduling *plan, kwg_arena *scratch);
    /* Called for each launch that has run. */
    void (*observe)(const kwg_plan *plan, int schedule, const kwg_command *command);

    int schedules; /* of the plan that a sequence chose from last */
} nest_device;

extern nest_device nest;

#endif
