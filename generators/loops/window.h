/* What the files that turn overlapped tiles into one work-group kernel share. */
#ifndef KWG_LOOPS_WINDOW_H
#define KWG_LOOPS_WINDOW_H

#include "schedule/window.h"

/* window.c: gives the window its launch. The stages' literals must have been lifted. */
void kwg_make_wave(const kwg_scheduling *plan, const kwg_tiles *tiles, kwg_arena *scratch);

typedef struct kwg_weaver {
    const kwg_scheduling *plan;
    kwg_wave_unit *own;
    kwg_arena *arena;
    kwg_body *body;
    int literals;
} kwg_weaver;

/* weave.c: instructions. Those without a type are on 32-bit integers, or are conditions. A literal
 * is a parameter, and a constant is in the source. */
kwg_value kwg_weave(kwg_weaver *w, kwg_op op, kw_type type, kwg_value a, kwg_value b);
kwg_value kwg_weave_constant(kwg_weaver *w, kw_type type, int64_t value);
kwg_value kwg_weave_literal(kwg_weaver *w, int64_t value);
kwg_value kwg_weave_plus(kwg_weaver *w, kwg_value a, int64_t constant);
kwg_value kwg_weave_long(kwg_weaver *w, kwg_value value);
kwg_value kwg_weave_both(kwg_weaver *w, kwg_value a, kwg_value b);
kwg_value kwg_weave_select(kwg_weaver *w, kwg_value condition, kwg_value a, kwg_value b);

/* Whether 0 <= value < count. */
kwg_value kwg_weave_within(kwg_weaver *w, kwg_value value, kwg_value count);

/* Adds an instruction where it stands, and keeps track of regions and variables. */
kwg_value kwg_weave_here(kwg_weaver *w, kwg_instruction in);
void kwg_weave_open(kwg_weaver *w, kwg_op op, kwg_value condition);
int kwg_weave_variable(kwg_weaver *w, kw_type type);
kwg_value kwg_weave_read(kwg_weaver *w, int variable);
void kwg_weave_write(kwg_weaver *w, int variable, kwg_value value, kwg_value predicate);

/* Opens a loop from `first` to `last`, and returns its counter. */
kwg_value kwg_weave_loop(kwg_weaver *w, kwg_value first, kwg_value last, int step);

/* An object of the stage's own unit: a scalar, or an array in one of that unit's memories. */
kwg_value kwg_weave_scalar(kwg_weaver *w, kwg_stand_in wanted);
int kwg_weave_array(kwg_weaver *w, int object, int memory);

/* An update at one cell. */
typedef struct kwg_site {
    const kwg_instance *instance;
    kwg_value coordinate[3];
    const kwg_value *loaded; /* by tap */
    const int *stored;       /* by tap: the variable that has the new version of its cell, plus 1 */
    kwg_value inside, owned;
} kwg_site;

/* Copies the update; or for a located one, only what gives its locator's subscripts. */
void kwg_weave_update(kwg_weaver *w, const kwg_site *site);
void kwg_weave_subscripts(kwg_weaver *w, const kwg_site *site, kwg_value subscript[3]);

/* Positions from `begin`, along each axis. */
typedef struct kwg_bounds {
    kwg_value begin[3], count[3];
} kwg_bounds;

/* The rows of a version at one cell across the wave, which counts from the work-item's first. */
typedef struct kwg_column {
    int version;
    int64_t cell[2];
    int64_t youngest;    /* the age at which a row enters */
    kwg_value entering;  /* that row, in this step */
    int *loading;        /* variables that take the rows on their way from memory, in turn */
    int joined;          /* a variable, plus 1, that takes it from either form of the step */
    KWG_LIST(int) older; /* variables */
    int64_t plane;       /* where its rows go in local memory, if neighbours read them; or 0 */
} kwg_column;

/* The rows and the points of a source or probe that lie in a work-item's columns. */
typedef struct kwg_sighting {
    kwg_value first_row, last_row, first_point, last_point;
} kwg_sighting;

typedef struct kwg_update_state {
    kwg_bounds box;
    kwg_value anchor[3];
    kwg_value replays; /* of this launch, in which it runs */
    kwg_value first_point, points;
} kwg_update_state;

typedef struct kwg_wave {
    kwg_weaver *w;
    const kwg_window *window;
    const kwg_stencil *stencil;
    int along; /* the axis of the wave */
    kwg_value item, first[2], front;
    kwg_value zero;           /* which the driver's compiler does not know */
    kwg_bounds tile, *arrays; /* by field */
    kwg_update_state *updates;
    kwg_sighting *seen; /* by instance */
    KWG_LIST(kwg_column *) columns;
    kwg_map column_at;
    int planes[KWG_BOOL]; /* by type: the local array of the first turn, plus 1 */
    int64_t slack;        /* around those planes, for the neighbours that a group's edges lack */
    bool in_core;         /* which form of the step this is */
    int step;             /* among the copies in the loop */
} kwg_wave;

/* window_step.c. A step has two forms if there is a condition for the core. */
kwg_value kwg_wave_is_active(const kwg_wave *v, const kwg_update_state *state, int64_t replay);
kwg_sighting kwg_wave_look(const kwg_wave *v, const kwg_instance *instance);
void kwg_wave_step(kwg_wave *v, kwg_value in_core);

#endif
