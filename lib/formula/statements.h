/* What kernel formulas and step formulas share. */
#ifndef KWI_FORMULA_STATEMENTS_H
#define KWI_FORMULA_STATEMENTS_H

#include "formula/parser.h"

/* formula.c: refuses NULL and what is too long; calls `parse` at the first token, in a scope. */
kw_status kwi_check_text(const char *text);
kw_status kwi_parse_text(kwi_parser *p, void (*parse)(kwi_parser *p));

/* An assignment, with += and ++ written out. It has labelled the kernel, but is not added to it. */
typedef struct kwi_assignment {
    kw_expr target, value;
    const char *at;
} kwi_assignment;

/* statements.c */
kwi_assignment kwi_parse_assignment(kwi_parser *p);
bool kwi_at_compound_statement(kwi_parser *p);
void kwi_end_statement(kwi_parser *p);

/* effects.c */
bool kwi_at_call_of(kwi_parser *p, const char *name);

#endif
