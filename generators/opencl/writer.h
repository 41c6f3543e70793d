/* What the files that write OpenCL C share. They print loop nests and bodies, and decide nothing.
 *
 * Generated names cannot meet the user's or OpenCL's: t5 is an instruction's value, r5 its row, v2
 * a variable, a3 an array, s4 a scalar, c1 a literal, m0 a buffer, and kw_ starts a function. The
 * user's names follow these between marks, and the source for the driver leaves them out. */
#ifndef KWG_WRITER_H
#define KWG_WRITER_H

#include "loops/commands.h"
#include "opencl/library.h"

#define KWG_NAME_BEGIN "\1"
#define KWG_NAME_END "\2"

/* A routine as text. */
typedef struct kwg_printed {
    const char *code;
    const char *locals; /* declarations that must stand at the top of a kernel function */
    kwg_sections needs; /* definitions, in order */
    bool wide_atomics;
} kwg_printed;

typedef struct kwg_writer {
    const kwg_scheduling *plan;
    const kwg_unit *unit;
    const kwg_target *target;
    kwg_arena *arena;
    kwg_library library;
    kwg_text *out;

    /* The routine. */
    const kwg_routine *routine;
    kwg_printed *printed;
    kwg_text locals;
    const char *parameter_space; /* of the kernel function that calls it */

    /* The body. */
    const kwg_body *body;
    const kwg_nest *at;
    int *numbers; /* by value: that in its name */
    kwg_map rows; /* for an access, the first one with the same row */
    int lanes;
    int copy; /* which of several interleaved vectors, or 0 */
} kwg_writer;

static inline const kwg_instruction *kwg_at(const kwg_writer *w, kwg_value value)
{
    return &w->body->code.at[value];
}

/* names.c */
const char *kwg_identifier(kwg_writer *w, const char *stem, const char *name);
const char *kwg_object_name(kwg_writer *w, int object);
const char *kwg_variable_name(kwg_writer *w, int variable);
const char *kwg_parameter_name(kwg_writer *w, kwg_parameter_kind kind, int object, int axis);
const char *kwg_array_name(kwg_writer *w, int array);

/* Declares the arrays, scalars and literals that the body uses. */
void kwg_declare_objects(kwg_writer *w);

/* The text with the user's names, or without. */
const char *kwg_unmarked(kwg_arena *arena, const char *text, bool named);

/* definitions.c: the name of a table, or of the caller of a user's function, which it defines. */
const char *kwg_define_table(kwg_writer *w, int object);
const char *kwg_define_function(kwg_writer *w, const kwg_instruction *call);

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
const char *kwg_function_for(kwg_writer *w, const char *function, kw_type type);
const char *kwg_apply(kwg_writer *w, kwg_op op, kw_type type, int lanes, const char *a,
                      const char *b);
const char *kwg_operation(kwg_writer *w, kwg_value value);

/* Between a value and the 64 bits in which it travels. */
const char *kwg_packed(kwg_writer *w, kw_type type, const char *value);
const char *kwg_unpacked(kwg_writer *w, kw_type type, const char *bits);

/* accesses.c */
void kwg_find_rows(kwg_writer *w);
void kwg_emit_row(kwg_writer *w, kwg_value access, kwg_level level);
const char *kwg_row(kwg_writer *w, kwg_value access);
const char *kwg_load_row(kwg_writer *w, kw_type type, const char *at);
const char *kwg_load(kwg_writer *w, kwg_value load);
void kwg_emit_store(kwg_writer *w, kwg_value store);
void kwg_emit_atomic(kwg_writer *w, kwg_value atomic);

/* body.c */
void kwg_emit_body(kwg_writer *w, const kwg_nest *at);

/* nest.c */
const char *kwg_term_text(kwg_writer *w, kwg_index term);
void kwg_emit_block(kwg_writer *w, const kwg_nest *block);

/* program.c: the name of a stage's function, for the kernel function in hand. */
const char *kwg_callee_name(kwg_writer *w, const kwg_routine *callee);

#endif
