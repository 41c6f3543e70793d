/* What the files that parse step formulas share. */
#ifndef KWI_FORMULA_STEP_H
#define KWI_FORMULA_STEP_H

#include "formula/statements.h"

typedef struct kwi_step_parser {
    kwi_parser parser; /* whose outer kernel holds the sequence's names */
    kw_sequence *sequence;
    kw_kernel *kernel; /* of the latest statement, which the parser has to free */
} kwi_step_parser;

/* What an `over` says of each axis. */
typedef struct kwi_ranges {
    const char *at; /* NULL if there is none */
    struct {
        const char *at; /* likewise */
        bool bounded;
        int64_t begin, end, step;
        int direction;
    } axis[3];
} kwi_ranges;

/* step_clauses.c */
kwi_ranges kwi_parse_ranges(kwi_parser *p);
void kwi_apply_ranges(kwi_parser *p, const kwi_ranges *ranges);
void kwi_parse_swap(kwi_step_parser *s);
void kwi_parse_halo(kwi_step_parser *s);

#endif
