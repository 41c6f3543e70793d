/* Overlapped tiles, the time tiles of a GPU.
 *
 * A work-group loads a tile with a margin, and takes it through several replays without touching
 * memory; each replay spoils a little more of the margin. It goes along the last axis in a wave.
 * A work-item has a few columns of cells, and keeps a window of their latest rows in registers.
 * Neighbours pass cells through local memory.
 *
 * Every store to a field makes a new version of it, so no order within a tile can go wrong. Tiles
 * read each other's cells, so a launch stores the last versions in second copies, the shadows. A
 * pass is two launches: to the shadows, and back.
 *
 * Tiles that take one replay through a few stages have only temporaries and inputs as fields, and
 * so need no shadows. */
#ifndef KWG_WINDOW_H
#define KWG_WINDOW_H

#include "schedule/schedule.h"

enum { KWG_NO_FIELD = -1, KWG_NO_UPDATE = -1, KWG_ZEROS = -1 };

/* One component of a memory that changes in the tiles, or of an input that they read all over. */
typedef struct kwg_field {
    int memory, component;
    int root; /* an object with its type and shape */
    bool temporary, input;
    int successor; /* the field whose storage it has in the next replay */
    int cover;     /* an update that overwrites its box of it before anything reads it */
    kwg_box box;   /* the cells that may be loaded */
} kwg_field;

/* An access to a field, and its cell's offset from the position. */
typedef struct kwg_tap {
    kwg_value access;
    int field;
    bool writes;
    int64_t offset[3];
} kwg_tap;

/* Where an update runs within the core of the grid. Sources and probes are in spots. */
typedef enum kwg_presence { KWG_SOMEWHERE, KWG_EVERYWHERE, KWG_IN_SPOTS, KWG_NOWHERE } kwg_presence;

/* What a stage stores at one position. A stage that sets two faces has an update for each. */
typedef struct kwg_update {
    const kwg_tree *leaf;
    const bool *runs; /* by value of the stage's body */
    int value_count;
    KWG_LIST(kwg_tap) taps;
    kwg_box box; /* of its positions */
    int64_t
        anchor[3]; /* from a point's coordinates, or its locator's subscripts, to its position */
    kwg_value locator;
    kwg_presence presence;
    bool branches; /* it may not run on a spoilt cell, or is too rare to run on every one */
} kwg_update;

/* What one replay does to the fields. */
typedef struct kwg_stencil {
    int rank;
    bool repeated; /* the tiles run several replays */
    KWG_LIST(kwg_field) fields;
    KWG_LIST(kwg_update) updates;
    kwg_box core; /* away from the boundaries, where few tests are needed; it may be empty */
} kwg_stencil;

/* Something is computed `lag` rows behind the front of the wave, as far as `margin` around a tile.
 */
typedef struct kwg_trail {
    int64_t lag;
    kwg_interval margin[3];
} kwg_trail;

/* The age of a row is the number of steps of the wave since it was computed. */
typedef struct kwg_version {
    int field;
    bool loaded;
    kwg_trail trail;
    int64_t oldest;
    int64_t shared_age; /* at which a row goes to the neighbours; 0 if none does */
} kwg_version;

/* An update at one replay. By tap, the version that it reads or replaces, and the one it makes. */
typedef struct kwg_instance {
    const kwg_update *update;
    int64_t replay;
    kwg_trail trail;
    int *source, *result;
} kwg_instance;

typedef struct kwg_window {
    const kwg_stencil *stencil;
    int64_t depth;                  /* replays in one launch */
    KWG_LIST(kwg_version) versions; /* the first are those of the fields as they are loaded */
    KWG_LIST(kwg_instance) instances;
    int *last; /* versions, by field */
    kwg_interval margin[3];
    kwg_interval fronts; /* of the wave, from a tile's first and last row */

    /* Across the wave: the work-items of a group, and the cells of each. */
    int64_t items[2], cells[2];
    int copies;       /* of a step of the wave, in its loop */
    int lead;         /* steps by which a load runs ahead; it divides the copies */
    int turns;        /* sets of planes in local memory: with two, a step needs only one barrier */
    bool has_core;    /* a step has a second form, for the core */
    int64_t size[3];  /* of a tile, without its margin */
    double seconds;   /* a guess at what it saves in a replay */
    kwg_tree *launch; /* of the one stage that loops/window.c makes of all this */
} kwg_window;

/* What an object of that stage stands for, if its unit has it and the plan's does not. */
typedef enum kwg_stand_in_kind {
    KWG_FOR_OBJECT,
    KWG_FOR_DEPTH,     /* the replays of the pass, and one more if that is certain to follow */
    KWG_FOR_EARLIER,   /* those of them before this launch */
    KWG_FOR_COUNTDOWN, /* as the pass begins */
    KWG_FOR_STOP       /* the stop slot */
} kwg_stand_in_kind;

typedef struct kwg_stand_in {
    kwg_stand_in_kind kind;
    int object;
    const kwg_tree *leaf; /* a scalar has the value ahead of this, */
    int64_t replay;       /* in this replay of the launch */
} kwg_stand_in;

/* The unit of that stage. After the plan's memories it has them all again, as a launch's outputs.
 */
typedef struct kwg_wave_unit {
    kwg_unit unit;
    const kwg_window *window;
    KWG_LIST(kwg_stand_in) stand_ins; /* by object, from the first that is its own */
} kwg_wave_unit;

/* stencil.c: fills in what the stages under a tile node do, or says why tiles cannot hold them. */
const char *kwg_find_stencil(const kwg_scheduling *plan, kwg_tree *tile, kwg_stencil *stencil,
                             kwg_arena *scratch);

/* core.c: completes a stencil with its fields' covers and boxes, and its core. `points` are those
 * of the largest stage. */
void kwg_find_core(const kwg_unit *unit, kwg_stencil *stencil, double points);

/* stencil.c: whether tiles keep a dependence between two of their stages. */
bool kwg_stencil_keeps(const kwg_scheduling *plan, const kwg_stencil *stencil,
                       const kwg_dependence *edge);

/* windows.c: the tiles to offer, the best guess first; or why there are none. */
typedef KWG_LIST(kwg_tiles) kwg_tilings;
const char *kwg_overlap_tiles(kwg_scheduling *plan, kwg_tree *tile, kwg_tilings *found,
                              kwg_arena *scratch);

/* The field whose storage another has, so many replays later. */
static inline int kwg_field_after(const kwg_stencil *stencil, int field, int64_t replays)
{
    for (; replays; replays--)
        field = stencil->fields.at[field].successor;
    return field;
}

static inline int64_t kwg_age_at(const kwg_window *window, const kwg_instance *instance, int tap)
{
    return instance->trail.lag - instance->update->taps.at[tap].offset[window->stencil->rank - 1] -
           window->versions.at[instance->source[tap]].trail.lag;
}

/* How far apart, at most, two work-items are that pass cells. */
int64_t kwg_farthest_neighbour(const kwg_window *window);

/* Whether a tap's cell may be another work-item's. */
static inline bool kwg_is_across(const kwg_stencil *stencil, const kwg_tap *tap)
{
    return tap->offset[0] || (stencil->rank > 2 && tap->offset[1]);
}

/* Whether a box is as small as a source's or a face's, beside a grid of so many points. */
static inline bool kwg_is_sparse(const kwg_tuning *tuning, const kwg_box *box, double points)
{
    return (double)kwg_box_points(box) * (double)tuning->located_share < points;
}

/* Whether a launch stores it, in a shadow or back from one. */
static inline bool kwg_is_stored(const kwg_field *field)
{
    return !field->temporary && !field->input;
}

/* The window of a launch that has one. */
static inline kwg_window *kwg_window_of(kwg_tree *launch)
{
    const kwg_tree *tile = kwg_tree_find(launch, KWG_TILE);
    return tile ? tile->tiles->window : NULL;
}

#endif
