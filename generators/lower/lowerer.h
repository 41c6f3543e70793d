/* What the files of this folder share. */
#ifndef KWG_LOWERER_H
#define KWG_LOWERER_H

#include "lower/lower.h"

/* Negative values stand for what a phase cannot know. All that uses one is one itself. */
enum { KWG_PER_POINT = -1, KWG_AFTER_POINTS = -2 };

/* A value, and its fault (see fault.c), or 0 if it can have none. */
typedef struct kwg_result {
    kwg_value value, fault;
} kwg_result;

typedef enum kwg_role {
    KWG_ROLE_OBJECT,  /* a local, a scalar, or a component of a temporary */
    KWG_ROLE_FAULT,   /* beside another variable: one of the values of its fault */
    KWG_ROLE_RUNNING, /* lanes that have not returned */
    KWG_ROLE_LOOPING, /* lanes that have not left a loop */
    KWG_ROLE_TRIP     /* lanes that have not continued in this trip */
} kwg_role;

/* What is known of a variable. Facts only grow; when one comes too late, lowering starts again. */
typedef struct kwg_variable_state {
    bool changes_in_loop, faulty, has_total;
    bool outlives_loop; /* it is read after a loop that steps it */
    kwg_value unavailable;

    /* In this pass. */
    bool declared, was_read;
    kwg_result known; /* for the active lanes; value 0 if it must be read */
    kwg_value declared_under;
    kwg_value stepped_in; /* a loop that steps it in all lanes, also those that have left */
    int loop_depth;
    uint64_t version;
} kwg_variable_state;

typedef struct kwg_frame {
    bool is_loop;
    kwg_value outer_predicate, condition;
    int regions;       /* that it has open */
    int first_write;   /* in the log */
    int looping, trip; /* variables of the innermost loop */
    bool returned, broke, continued;
} kwg_frame;

typedef struct kwg_total {
    int accumulator;
    bool has_coarse; /* the next accumulator */
    int yield;
} kwg_total;

typedef struct kwg_lowerer {
    const kwg_lowering *job;
    const kwg_unit *unit;
    kwg_arena *arena;
    kwg_body *body;
    bool alternating, again;

    int kernel_index;
    const kwg_kernel *kernel;
    const kwg_statement *statement;
    KWG_LIST(kwg_total) totals; /* of the kernel's reductions so far */
    kwg_walk values, unconditional;

    /* Nodes that need their reach: their results, the order in which those came, and the
     * unfinished. */
    kwg_map calling;
    KWG_LIST(kwg_id) called;
    KWG_LIST(struct kwg_visit) visits;
    int branch_visits;

    kwg_value predicate;
    KWG_LIST(kwg_frame) frames; /* the first is the kernel's */
    int loop_depth, running;

    kwg_map variable_ids;
    KWG_LIST(kwg_variable_state) states;
    KWG_LIST(int) write_log;
    uint64_t trip_start; /* what was known before it of variables that loops change is void */

    kwg_map written; /* stores, as kwg_storage_of and the latest kernel that has one */
    kwg_map stored;  /* likewise, and the object of the latest so far */
    kwg_map versions;
    uint64_t clock, oldest_version;
} kwg_lowerer;

/* value.c */
kwg_value kwg_make(kwg_lowerer *l, kwg_instruction instruction);
kwg_value kwg_make_op(kwg_lowerer *l, kwg_op op, kw_type type, kwg_value a, kwg_value b);
kwg_value kwg_make_constant(kwg_lowerer *l, kw_type type, uint64_t bits);
/* Likewise; `asked` if it comes from kw_scalar_constant. */
kwg_value kwg_make_folded(kwg_lowerer *l, kw_type type, uint64_t bits, bool asked);
kwg_value kwg_make_select(kwg_lowerer *l, kwg_value condition, kwg_value a, kwg_value b);
kwg_value kwg_make_convert(kwg_lowerer *l, kw_type type, kwg_value value);
kwg_value kwg_make_truth(kwg_lowerer *l, kwg_value value);
kwg_value kwg_make_and(kwg_lowerer *l, kwg_value a, kwg_value b); /* of predicates */
kwg_value kwg_make_not(kwg_lowerer *l, kwg_value condition);
bool kwg_is_uniform(const kwg_lowerer *l, kwg_value value);

/* The first of an instruction's operands and predicate that the phase cannot know, or 0. */
kwg_value kwg_unavailable(const kwg_instruction *instruction);

/* Appends an effect under the current predicate, or refuses it. */
kwg_value kwg_make_effect(kwg_lowerer *l, kwg_instruction instruction);

/* fault.c. A fault or a subscript of 0 is none. */
typedef struct kwg_fault {
    kwg_value lanes, code, subscript;
} kwg_fault;

kwg_value kwg_make_fault(kwg_lowerer *l, kwg_fault fault);
kwg_fault kwg_fault_of(const kwg_lowerer *l, kwg_value fault);

/* A fault of the current statement, or none if the kernel has no checks. */
kwg_value kwg_fault_at(kwg_lowerer *l, kwg_value lanes, kwg_fault_site site, kwg_value subscript);
kwg_value kwg_fault_where(kwg_lowerer *l, kwg_value condition, kwg_value fault);

/* Where a lane has both, the first is the cause. */
kwg_value kwg_join_faults(kwg_lowerer *l, kwg_value a, kwg_value b);
void kwg_report(kwg_lowerer *l, kwg_value fault);

/* total.c. The checks return a fault, and pass values that hold no integer total. */
void kwg_lower_reduction(kwg_lowerer *l);
kwg_result kwg_lower_total(kwg_lowerer *l, int reduction, kw_type type);
kwg_value kwg_check_running_total(kwg_lowerer *l, kwg_op op, kwg_value a, kwg_value b,
                                  kwg_value result); /* of a + b, a - b or a*b */
kwg_value kwg_check_assigned_total(kwg_lowerer *l, kwg_value value);
kwg_value kwg_check_real_total(kwg_lowerer *l, kwg_value real, kw_type type); /* of an integer */

/* expression.c */
void kwg_expressions_start(kwg_lowerer *l);
void kwg_expressions_next_statement(kwg_lowerer *l);
kwg_result kwg_lower_expression(kwg_lowerer *l, kwg_id id);
kwg_value kwg_make_scalar(kwg_lowerer *l, int object);
kwg_value kwg_make_extent(kwg_lowerer *l, int object, int axis);

/* variable.c */
int kwg_variable_for(kwg_lowerer *l, kwg_role role, int owner, int part, kw_type type,
                     const char *name);
int kwg_object_variable(kwg_lowerer *l, int object, int component);
void kwg_variables_restart(kwg_lowerer *l);
void kwg_declare(kwg_lowerer *l, int variable, kwg_result value);
void kwg_write(kwg_lowerer *l, int variable, kwg_result value);
kwg_result kwg_read(kwg_lowerer *l, int variable);
void kwg_mark_unavailable(kwg_lowerer *l, int variable, kwg_value why);
void kwg_forget_writes(kwg_lowerer *l, int first_write);
void kwg_forget_loop_variables(kwg_lowerer *l);

/* memory.c */
typedef struct kwg_cell {
    int object;
    kwg_result index[4];
    bool conditional;
    kwg_value reach; /* in a rehearsal, the lanes whose branches lead to a load */
} kwg_cell;

/* Objects that may share cells have the same key. */
uint64_t kwg_storage_of(const kwg_unit *unit, int object);
kwg_result kwg_lower_load(kwg_lowerer *l, const kwg_cell *cell);
void kwg_lower_store(kwg_lowerer *l, const kwg_cell *cell, kwg_result value);
kwg_value kwg_lower_atomic(kwg_lowerer *l, const kwg_cell *cell, kwg_result value);
void kwg_forget_memory(kwg_lowerer *l);

/* colours.c: the condition of a body that is a red-black sweep, or 0; and the value that
 * such a condition has where i is 0. */
kwg_value kwg_find_colour(const kwg_body *body);
kwg_value kwg_at_row_origin(kwg_lowerer *l, kwg_value value);

/* control.c */
void kwg_control_start(kwg_lowerer *l);
void kwg_lower_control(kwg_lowerer *l);
bool kwg_is_conditional(const kwg_lowerer *l);

#endif
