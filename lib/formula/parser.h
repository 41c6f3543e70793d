/* The formula parser. It calls the builders as it reads, and leaves types and folding to them.
 * A mistake jumps out through the parser's escape, so no function here returns one. */
#ifndef KWI_FORMULA_PARSER_H
#define KWI_FORMULA_PARSER_H

#include "kernel/build.h"

enum {
    KWI_MAX_FORMULA = 16 << 20,  /* bytes */
    KWI_MAX_BRACKETS = 256,      /* open at once; the only thing that the stack grows with */
    KWI_MAX_EXPANSION = 1 << 21, /* tokens and operations that calls and counters repeat */
    KWI_MAX_WORD = 255           /* characters of a name or number */
};

typedef enum kwi_token_kind {
    KWI_TOKEN_END,
    KWI_TOKEN_NAME,
    KWI_TOKEN_NUMBER,
    KWI_TOKEN_STRING,
    KWI_TOKEN_SYMBOL
} kwi_token_kind;

typedef struct kwi_token {
    kwi_token_kind kind;
    int line;
    const char *start, *end;
} kwi_token;

/* The arguments of a "%.*s" that prints a token. */
#define KWI_TOKEN_TEXT(token) (int)((token).end - (token).start), (token).start

typedef struct kwi_word {
    char text[KWI_MAX_WORD + 1];
} kwi_word;

/* A word with the marks that keep it from the names that users write. */
typedef struct kwi_long_word {
    char text[KWI_MAX_WORD + 32];
} kwi_long_word;

/* Where the parser is, to come back to. */
typedef struct kwi_place {
    kwi_token previous, token;
    int brackets;
} kwi_place;

/* A parameter of a let function, or a counter, while the expression that sees it is read. */
typedef struct kwi_parameter {
    kwi_token name;
    kw_expr value;
    bool is_counter;
} kwi_parameter;

typedef struct kwi_capture {
    const char *name;
    kw_expr value;
} kwi_capture;

/* A call of a let function, whose text is being read. */
typedef struct kwi_frame {
    const kw_function *function;
    int first_name;
    const char *call; /* the outermost one, which is in the formula */
} kwi_frame;

/* A function that is being defined. The last three are for C's form. */
typedef struct kwi_definition {
    struct kwi_definition *enclosing;
    kwi_token name;
    kw_type type;
    kw_expr result;
    kw_function *function;
} kwi_definition;

/* Where the random draws from a serial number on were written, and those of the arms of a ?:. */
typedef struct kwi_drawing {
    uint64_t first;
    const char *at;
} kwi_drawing;

typedef struct kwi_choice {
    uint64_t question, colon, end;
} kwi_choice;

typedef struct kwi_parser {
    kw_kernel *kernel;
    const kw_sequence *sequence; /* of a step formula; else NULL */
    kw_kernel *outer;     /* whose locals and bindings are seen after the kernel's own, or NULL */
    kw_kernel *enclosing; /* likewise, and first: the kernel round a function's body */
    kw_context *context;
    const char *text;
    kwi_token token, previous; /* the next token to read, and the last one read */
    kwi_token statement;       /* the first token of the statement */
    int brackets;
    KWG_LIST(struct kwi_pending) pending; /* operators that wait for their last operand */
    KWG_LIST(kw_expr) values;             /* the items of the lists that are open */

    KWG_LIST(kwi_parameter) names;
    const kwi_frame *frame;
    kwi_definition *definition;
    bool skims;    /* an expression is read for its syntax and names alone, and has any value */
    bool captures; /* the names that are found go to `captured` */
    KWG_LIST(kwi_capture) captured;
    int expansions;   /* open calls and counters */
    int64_t expanded; /* towards KWI_MAX_EXPANSION */
    int64_t requests; /* those of the context's graph that have been counted */

    KWG_LIST(kwi_drawing) draws;
    KWG_LIST(kwi_choice) choices;
    const char *blame; /* where the caret goes */
    kwg_arena arena;
    kwg_escape escape;
} kwi_parser;

/* Expressions that were separated by commas. */
typedef struct kwi_items {
    kw_expr *at; /* valid until the next list is parsed */
    int count;
    const char *decimal_comma; /* a separator that has a digit on both sides, as in 0,5 */
} kwi_items;

/* lexer.c */
kwi_token kwi_token_after(kwi_parser *p, kwi_token token);
const char *kwi_end_of_name(const char *at);
const char *kwi_end_of_number(const char *at);
bool kwi_token_is(kwi_token token, const char *text);
const char *kwi_token_word(kwi_token token, kwi_word *word);
bool kwi_same_word(kwi_token a, kwi_token b);
kwi_place kwi_here(const kwi_parser *p);
void kwi_go_to(kwi_parser *p, kwi_place to);
void kwi_begin_expansion(kwi_parser *p);
void kwi_spend(kwi_parser *p, const char *at, int64_t expansion);
kwi_token kwi_take(kwi_parser *p);
bool kwi_take_if(kwi_parser *p, const char *text);
void kwi_expect(kwi_parser *p, const char *symbol);

/* characters.c. Decoding gives the length in bytes; a byte that is not UTF-8 is U+FFFD. */
int kwi_decode_utf8(const char *at, uint32_t *code);
int kwi_blank_length(const char *at);
int kwi_newline_length(const char *at);
int kwi_display_width(uint32_t code);
_Noreturn void kwi_reject_character(kwi_parser *p, const char *at);

/* literals.c */
kw_expr kwi_parse_number(kwi_parser *p);
const char *kwi_parse_string(kwi_parser *p);

/* names.c */
kwi_lookup kwi_find_name(kwi_parser *p, const char *name, kw_expr *value);
const kwi_parameter *kwi_find_parameter(const kwi_parser *p, const char *name);
kw_expr kwi_own_table(kwi_parser *p, kw_expr e); /* a copy of another kernel's table, or else `e` */
bool kwi_name_is_visible(kwi_parser *p, const char *name);
bool kwi_token_is_reserved(kwi_token token);
const char *kwi_builtin_name(int index); /* to list them: NULL past the last */
bool kwi_is_builtin_name(const char *name);
kw_expr kwi_parse_name(kwi_parser *p);

/* types.c */
bool kwi_type_named(const char *name, kw_type *type);
bool kwi_token_is_type(kwi_token token);
kw_type kwi_parse_type(kwi_parser *p);

/* expressions.c */
kw_expr kwi_parse_expression(kwi_parser *p);

/* operands.c. A list starts at its opening bracket. */
kw_expr kwi_parse_operand(kwi_parser *p);
kwi_items kwi_parse_items(kwi_parser *p, const char *closing);
int64_t kwi_whole_literal(kwi_parser *p, const char *at, kw_expr e, const char *what);

/* functions.c */
kw_expr kwi_parse_call(kwi_parser *p);
bool kwi_is_callable(kwi_parser *p, const char *name);
const char *kwi_builtin_function_name(int index);
kwi_items kwi_parse_arguments(kwi_parser *p, kwi_token name, int count);
kw_expr kwi_position(kwi_parser *p, kwi_items arguments, int first);

/* definitions.c. A definition is read with its ; or }, and names the function in p->kernel. */
bool kwi_at_definition(kwi_parser *p);
bool kwi_parse_definition(kwi_parser *p);
void kwi_parse_result(kwi_parser *p); /* after a return, while p->enclosing is set */
kw_function *kwi_defined_function(kwi_parser *p, const char *name);
kw_expr kwi_call_defined(kwi_parser *p, kw_function *function, kwi_token name, kwi_items arguments);
void kwi_check_not_recursive(kwi_parser *p, kwi_token name);
kwi_long_word kwi_captured_name(const kw_function *function, const char *name);

/* counters.c. At the bracket after a name; false, with nothing read, for any other call. */
bool kwi_parse_counted(kwi_parser *p, kwi_token name, kw_expr *value);

/* effects.c: the calls that are statements. A value is an expression or an atomic update. */
bool kwi_is_effect(const char *name);
const char *kwi_effect_name(int index);
bool kwi_parse_effect(kwi_parser *p);
kw_expr kwi_parse_value(kwi_parser *p);

/* declarations.c */
bool kwi_parse_declaration(kwi_parser *p);

/* statements.c. Labelling names what is added next after the text read of this statement. */
void kwi_parse_statement(kwi_parser *p);
void kwi_label_statement(kwi_parser *p);

/* diagnostics.c. A failure of a builder or of a kernel call is blamed on the text at `at`. */
_Noreturn void kwi_reject(kwi_parser *p, kw_status status, const char *at, const char *format, ...)
    KWG_PRINTF(4, 5);
#define KWI_REJECT_AS(p, status, at, ...) kwi_reject(p, status, at, __VA_ARGS__)
#define KWI_REJECT(p, at, ...) KWI_REJECT_AS(p, KW_ERROR_EXPRESSION, at, __VA_ARGS__)
kw_expr kwi_built(kwi_parser *p, const char *at, kw_expr e);
void kwi_added(kwi_parser *p, const char *at, kw_status status);
kw_status kwi_report_mistake(const kwi_parser *p);

/* hints.c */
bool kwi_at_decimal_comma(const kwi_parser *p);
_Noreturn void kwi_reject_decimal_comma(kwi_parser *p, const char *at);
_Noreturn void kwi_reject_token(kwi_parser *p, const char *expected);
_Noreturn void kwi_reject_name(kwi_parser *p, kwi_token before, kwi_token name);
_Noreturn void kwi_reject_function(kwi_parser *p, kwi_token name);

/* foreign.c. The first four give a hint, or NULL. */
const char *kwi_foreign_symbol(const char *at);
const char *kwi_foreign_word(kwi_token token);
const char *kwi_foreign_function(kwi_token token);
const char *kwi_foreign_token(const kwi_parser *p, const char *expected);
void kwi_check_not_comment(kwi_parser *p);
void kwi_check_statement_word(kwi_parser *p, kwi_token name);
void kwi_check_foreign_name(kwi_parser *p, kwi_token before, kwi_token name);

/* slips.c. The left operand of a ^ starts at `first`, which follows `before`. */
const char *kwi_comment_after(kwi_token token); /* on its line, or NULL */
void kwi_check_not_floor_division(kwi_parser *p);
void kwi_check_not_power(kwi_parser *p, kwi_token before, kwi_token first);
void kwi_check_not_continuation(kwi_parser *p);
void kwi_check_not_negation(kwi_parser *p, const char *at, kw_expr operand);
void kwi_check_condition_first(kwi_parser *p, const char *at, const kw_expr arguments[3]);

/* draws.c. The check comes after the text's last statement for a kernel. */
uint64_t kwi_next_serial(const kwi_parser *p);
void kwi_note_draws(kwi_parser *p, const char *at);
void kwi_note_choice(kwi_parser *p, uint64_t question, uint64_t colon);
void kwi_check_draws(kwi_parser *p);

/* ASCII alone, whatever the locale. */
static inline bool kwi_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char kwi_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool kwi_is_letter(char c)
{
    return (kwi_lower(c) >= 'a' && kwi_lower(c) <= 'z') || c == '_';
}

#endif
