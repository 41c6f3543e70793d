/* What the files that write OpenCL C share.
 *
 * Generated names cannot meet the user's or OpenCL's: t5 is an instruction's value, r5 its row,
 * v2_x a variable, a3_u an array, s4_dt a scalar, p0_ starts a part's sizes, and kw_ a function. */
#ifndef KWG_WRITER_H
#define KWG_WRITER_H

#include "opencl/library.h"
#include "plan/stages.h"

/* A block of source that starts by declaring the arguments that it turns out to use. */
typedef struct kwg_scope {
    struct kwg_scope *outer;
    kwg_text *outer_text;
    kwg_text declarations, code;
    kwg_map declared;
} kwg_scope;

typedef struct kwg_writer {
    kwg_plan *plan;
    const kwg_unit *unit;
    const kwg_target *target;
    kwg_arena *arena;
    kwg_text *out;

    /* The program. */
    kwg_library library;
    kwg_text definitions, kernels;
    bool *defined; /* by object: tables and functions */
    bool uses_wide_atomics;
    int parts; /* written so far */

    /* The kernel function. */
    kwg_call *call;
    kwg_scope *scope;
    kwg_map word_numbers;
    KWG_LIST(const char *) word_names;
    bool tiled;

    /* The body. `n` counts points along the row, from the part's first. */
    const kwg_part *part; /* NULL for what runs once */
    const kwg_body *body;
    kwg_map rows; /* for an access, the first one with the same row */
    int lanes;
    int strand;       /* which of several interleaved vectors, or 0 */
    const char *slot; /* the kernel of an accumulator that takes these lanes */
} kwg_writer;

static inline const kwg_instruction *kwg_at(const kwg_writer *w, kwg_value value)
{
    return &w->body->code.at[value];
}

/* arguments.c. Each function that returns a name declares it in the innermost scope. */
void kwg_call_begin(kwg_writer *w, const char *name, kwg_scope *scope);

/* Without a group size, each work-item is a group, and the code has `item` and `items`. */
kwg_call *kwg_call_end(kwg_writer *w, const int64_t *group_size);

void kwg_scope_begin(kwg_writer *w, kwg_scope *scope);
void kwg_scope_end(kwg_writer *w);
const char *kwg_identifier(kwg_writer *w, char kind, int number, const char *name);
const char *kwg_word(kwg_writer *w, const int64_t *source, const char *name);
const char *kwg_part_word(kwg_writer *w, const int64_t *source, const char *name, int axis);
const char *kwg_object_word(kwg_writer *w, int object, const int64_t *source, const char *name,
                            int axis);
const char *kwg_memory_name(kwg_writer *w, int memory);
const char *kwg_object_name(kwg_writer *w, int object);
const char *kwg_cells(kwg_writer *w);
const char *kwg_partials(kwg_writer *w);

/* values.c. A value has the writer's lanes if it varies; any other is held as its first lane. */
int kwg_lanes_of(const kwg_writer *w, kwg_value value);
const char *kwg_literal(kwg_writer *w, kw_type type, uint64_t bits);
const char *kwg_first_lane(kwg_writer *w, kwg_value value);
const char *kwg_one_lane(kwg_writer *w, kwg_value value, int lane);
const char *kwg_all_lanes(kwg_writer *w, kwg_value value);
const char *kwg_lane_numbers(kwg_writer *w, kw_type type, uint64_t stride);
const char *kwg_any_lane(kwg_writer *w, kwg_value condition);
const char *kwg_blend(kwg_writer *w, kwg_value condition, kw_type type, const char *a,
                      const char *b);
const char *kwg_use(kwg_writer *w, const char *function, kw_type type);
const char *kwg_apply(kwg_writer *w, kwg_op op, kw_type type, int lanes, const char *a,
                      const char *b);
const char *kwg_operation(kwg_writer *w, kwg_value value);

/* accesses.c */
void kwg_find_rows(kwg_writer *w);
void kwg_emit_row(kwg_writer *w, kwg_value access, kwg_level level);
const char *kwg_row(kwg_writer *w, kwg_value access);
const char *kwg_load_row(kwg_writer *w, kw_type type, const char *at);
const char *kwg_load(kwg_writer *w, kwg_value load);
void kwg_emit_store(kwg_writer *w, kwg_value store);
void kwg_emit_atomic(kwg_writer *w, kwg_value atomic);

/* body.c */
void kwg_body_begin(kwg_writer *w, const kwg_part *part, const kwg_body *body);
void kwg_emit_instruction(kwg_writer *w, kwg_value value);
void kwg_emit_level(kwg_writer *w, kwg_level level, int lanes);

/* prefetch.c, at the top of a loop that takes `points` a trip. */
void kwg_emit_prefetches(kwg_writer *w, kwg_prefetch kind, int points);

/* strands.c. Where that pays, loops over most of a row from `first`. Returns where the rest starts.
 */
const char *kwg_emit_strands(kwg_writer *w, const char *first);

/* reductions.c */
void kwg_emit_slots(kwg_writer *w, int slots);
void kwg_emit_block_results(kwg_writer *w);
void kwg_emit_group_results(kwg_writer *w);
void kwg_emit_finish(kwg_writer *w, const kwg_group *group, int64_t items);

/* loops.c. Axes of the loops over a part; a list is one row. */
int kwg_loop_rank(const kwg_part *part);
void kwg_part_begin(kwg_writer *w, const kwg_part *part, kwg_scope *scope);
void kwg_part_end(kwg_writer *w);
const char *kwg_count(kwg_writer *w, int axis);

/* Declares from0 and to0, and so on, for the block numbered `block`. */
void kwg_emit_block_bounds(kwg_writer *w);

/* Loops over the points between those. */
void kwg_emit_box(kwg_writer *w);

/* The schedules: chunks.c, grid.c and tiles.c. Each writes the inside of a kernel function. */
void kwg_emit_chunks(kwg_writer *w, const kwg_group *group, bool with_finish);
void kwg_emit_grid(kwg_writer *w, const kwg_group *group);
void kwg_emit_work_groups(kwg_writer *w, const kwg_part *part);
void kwg_emit_tiles(kwg_writer *w);

#endif
