/* The lowered form of statements: a list of typed instructions in nested regions.
 *
 * Control that differs from point to point is carried by predicates, so a body can run on any
 * number of neighbouring points at once, its lanes, without knowing how many. */
#ifndef KWG_BODY_H
#define KWG_BODY_H

#include "ir/affine.h"

/* An instruction's index. 0 is none, or as a predicate, true. */
typedef int32_t kwg_value;

enum { KWG_OPERANDS = 5, KWG_STORED = 4 };

/* The aux of a KWG_IF or KWG_EXIT that only a fault takes. */
enum { KWG_SELDOM = 1 };

typedef enum kwg_variation {
    KWG_UNIFORM, /* the same in every lane */
    KWG_LINEAR,  /* an integer that grows by `stride` from lane to lane */
    KWG_VARYING
} kwg_variation;

/* How far out of the loops over points a value can be computed. */
typedef enum kwg_level { KWG_AT_START, KWG_AT_ROW, KWG_AT_POINT } kwg_level;

typedef struct kwg_instruction {
    /* These decide whether two instructions are the same. */
    uint8_t op, type, aux;
    kwg_value operand[KWG_OPERANDS];
    kwg_value predicate; /* where it is false, a load or call gives 0, and no effect happens */
    int object;
    uint64_t bits; /* for a load or a read, the version of what it reads */

    uint8_t variation, level;
    bool live;
    bool cold;      /* live only to describe a fault */
    bool has_total; /* computed from the total of a reduction */
    int64_t stride;
    kwg_affine affine;
    kwg_value region; /* the KWG_IF or KWG_LOOP around it; for a KWG_END, the one it closes */
    kwg_value link;   /* the previous write of a variable, or exit of a loop; a loop's last exit */
    bool closed;      /* a region whose end has been reached */

    /* Accesses. A conversion has a statement if it is KWG_OF_QUOTIENT. */
    const kwg_statement *statement;
    bool conditional;
    uint8_t guarded;     /* a bit for each axis that is checked while running */
    kwg_value forwarded; /* a load that a store has answered */
} kwg_instruction;

typedef struct kwg_variable {
    kw_type type;
    const char *name;
    bool varying, live;
    kwg_value last_write;
} kwg_variable;

typedef struct kwg_accumulator {
    kwg_op op;
    kw_type type;
} kwg_accumulator;

typedef struct kwg_body {
    kwg_arena *arena;
    KWG_LIST(kwg_instruction) code;
    KWG_LIST(kwg_variable) variables;
    KWG_LIST(kwg_accumulator) accumulators;
    kwg_map known;    /* instructions by their hash */
    kwg_value region; /* the innermost open one */

    /* Unless this is 0, neighbouring lanes are two points apart, and only every second point of a
     * row does anything: those with an even i if this value of the row is true, else the others. */
    kwg_value even_points;
    bool single_lane; /* it cannot run as a vector */
} kwg_body;

/* Makes room in a new body for about `count` instructions, which spares growth its copies. */
void kwg_body_reserve(kwg_body *body, int count);

/* Empties the code, and keeps the variables. */
void kwg_body_restart(kwg_body *body);

/* Adds an instruction as it is. */
kwg_value kwg_body_append(kwg_body *body, kwg_instruction instruction);

/* Ends the innermost open region. */
void kwg_body_close_region(kwg_body *body);

/* Adds an instruction without effects, unless an equal one is in reach. Its variation and level
 * are the greatest of its own and its operands'. */
kwg_value kwg_body_value(kwg_body *body, kwg_instruction instruction);

/* Marks the effects, and all that they need, as live. */
void kwg_body_prune(kwg_body *body);

bool kwg_is_effect(kwg_op op);

static inline bool kwg_is_access(const kwg_instruction *instruction)
{
    return instruction->op == KWG_LOAD || instruction->op == KWG_STORE ||
           instruction->op == KWG_ATOMIC;
}

static inline bool kwg_is_real_operation(const kwg_instruction *in)
{
    return in->op < KWG_OPERATOR_END && in->variation == KWG_VARYING && kwg_is_float(in->type);
}

/* A key that the accesses to one component of one object share. */
static inline uint64_t kwg_stream_of(const kwg_instruction *access)
{
    return (uint64_t)access->object << 32 | (uint32_t)access->operand[KWG_COMPONENT_AXIS];
}

/* The price of the live instructions at one point, in additions; 0 only if there are none. */
int64_t kwg_body_cost(const kwg_body *body);

#endif
