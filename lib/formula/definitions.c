/* Functions that a formula defines. Either kind is a symbol, which the kernel names "f()".
 *
 * `let f(a) = e` keeps its text, since only a call gives `a` a type, a size and axes. The text is
 * skimmed once, for its syntax and to capture its other names, and read again at each call. What it
 * captures gets a second name in the kernel, which nothing can hide.
 *
 * `double f(double a) { ... }` is read once, into a kernel of its own, which becomes its body. */
#include "formula/parser.h"

#include "kernel/body.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void destroy_text(kwi_symbol *symbol)
{
    free(symbol);
}

static kwi_long_word function_key(const char *name)
{
    kwi_long_word key;
    snprintf(key.text, sizeof key.text, "%.*s()", KWI_MAX_WORD, name);
    return key;
}

kwi_long_word kwi_captured_name(const kw_function *function, const char *name)
{
    kwi_long_word captured;
    snprintf(captured.text, sizeof captured.text, "%" PRIx64 "#%.*s", function->symbol.id,
             KWI_MAX_WORD + 2, name);
    return captured;
}

kw_function *kwi_defined_function(kwi_parser *p, const char *name)
{
    kw_expr value;
    if (kwi_find_name(p, function_key(name).text, &value) == KWI_UNKNOWN)
        return NULL;
    const kwg_node node = kwi_node_of(kwi_built(p, p->previous.start, value));
    return (kw_function *)kwi_symbol_of(&p->context->pool, &node);
}

void kwi_check_not_recursive(kwi_parser *p, kwi_token name)
{
    for (const kwi_definition *d = p->definition; d && !p->frame; d = d->enclosing)
        if (kwi_same_word(name, d->name))
            KWI_REJECT(p, name.start, "'%.*s' calls itself, and a function cannot; write a loop",
                       KWI_TOKEN_TEXT(name));
}

static kwi_token take_name(kwi_parser *p)
{
    if (kwi_token_is_reserved(p->token))
        KWI_REJECT(p, p->token.start, "'%.*s' is a reserved word", KWI_TOKEN_TEXT(p->token));
    if (p->token.kind != KWI_TOKEN_NAME)
        kwi_reject_token(p, "a name");
    return kwi_take(p);
}

/* Takes a parameter's name, and notes it among those before it. */
static kwi_token take_parameter(kwi_parser *p, kwi_token *names, int count)
{
    if (count == KWI_MAX_ARGUMENTS)
        KWI_REJECT_AS(p, KW_ERROR_LIMIT, p->token.start, "a function has at most %d parameters",
                      KWI_MAX_ARGUMENTS);
    names[count] = take_name(p);
    for (int n = 0; n < count; n++)
        if (kwi_same_word(names[n], names[count]))
            KWI_REJECT(p, names[count].start, "two parameters are called '%.*s'",
                       KWI_TOKEN_TEXT(names[n]));
    return names[count];
}

/* The kernel takes over the reference. */
static void name_function(kwi_parser *p, kwi_token name, kw_function *function)
{
    const kw_status status = kwi_kernel_name_local(
        p->kernel, function_key(function->symbol.name).text, kwi_of_symbol(&function->symbol));
    kwi_symbol_release(&function->symbol);
    kwi_added(p, name.start, status);
}

/* Reads "a, b) = e", with the arguments for the parameters, or without any to skim it. */
static kw_expr read_text(kwi_parser *p, const kw_expr *arguments, int *count)
{
    const int outer_names = p->names.count;
    kwi_token names[KWI_MAX_ARGUMENTS];
    *count = 0;
    while (*count ? kwi_take_if(p, ",") : !kwi_token_is(p->token, ")")) {
        const kwi_token name = take_parameter(p, names, *count);
        if (kwi_token_is_type(name) && p->token.kind == KWI_TOKEN_NAME)
            KWI_REJECT(p, name.start,
                       "after let, a function takes expressions of any type; drop the type, or "
                       "write double f(double a) { return ...; }");
        *KWG_PUSH(&p->arena, p->names) =
            (kwi_parameter){name, arguments ? arguments[*count] : kw_int(1), false};
        ++*count;
    }
    kwi_expect(p, ")");
    kwi_expect(p, "=");
    const kw_expr value = kwi_parse_expression(p);
    p->names.count = outer_names;
    return value;
}

/* The symbol's source is the text from the first parameter on. */
static void define_text(kwi_parser *p, kwi_definition *d)
{
    const char *start = p->token.start;
    int count;
    p->skims = p->captures = true;
    read_text(p, NULL, &count);
    p->skims = p->captures = false;

    const size_t length = (size_t)(p->previous.end - start);
    kw_function *function = calloc(1, sizeof *function + length + 1);
    if (!function)
        KWI_REJECT_AS(p, KW_ERROR_MEMORY, start, "out of host memory");
    *function = (kw_function){.symbol = {.context = p->context,
                                         .kind = KWG_FUNCTION,
                                         .source = memcpy(function + 1, start, length),
                                         .destroy = destroy_text},
                              .count = count};
    kwi_word word;
    if (kwi_symbol_add(&function->symbol, kwi_token_word(d->name, &word), false)) {
        free(function);
        KWI_REJECT_AS(p, KW_ERROR_MEMORY, start, "out of host memory");
    }
    name_function(p, d->name, function);
    for (int n = 0; n < p->captured.count; n++) {
        const kwi_capture *capture = &p->captured.at[n];
        kwi_added(p, d->name.start,
                  kwi_kernel_name_local(p->kernel, kwi_captured_name(function, capture->name).text,
                                        kwi_own_table(p, capture->value)));
    }
    p->captured.count = 0;
}

static kw_expr expand(kwi_parser *p, const kw_function *function, kwi_token name,
                      const kwi_items *items)
{
    kw_expr arguments[KWI_MAX_ARGUMENTS];
    for (int n = 0; n < items->count; n++)
        arguments[n] = items->at[n];
    const kwi_place after = kwi_here(p);
    const kwi_frame *caller = p->frame;
    const kwi_frame frame = {function, p->names.count, caller ? caller->call : name.start};
    const char *text = function->symbol.source;
    kwi_begin_expansion(p);
    p->frame = &frame;
    p->token = (kwi_token){.line = 1, .start = text, .end = text};
    p->brackets += 2; /* the text starts inside one, and ends outside: calls nest as brackets do */
    kwi_take(p);
    int count;
    const kw_expr value = read_text(p, arguments, &count);
    p->frame = caller;
    kwi_go_to(p, after);
    p->expansions--;
    return value;
}

kw_expr kwi_call_defined(kwi_parser *p, kw_function *function, kwi_token name, kwi_items arguments)
{
    if (!function->body)
        return expand(p, function, name, &arguments);
    if (function->draws)
        kwi_note_draws(p, name.start);
    const kw_expr value =
        kwi_built(p, name.start, kw_call(function, arguments.at, arguments.count));
    kwi_spend(p, name.start, (int64_t)function->size * kwi_size_of(value));
    return value;
}

/* Whether a point can reach the end of a block of statements without a return. It reads up to the
 * block's ELSE or END, and notes whether a point can leave the loop round it. */
static bool falls_through(const kw_kernel *kernel, int *at, bool *leaves)
{
    bool reaches = true;
    for (; *at < kernel->ir.statement_count; ++*at) {
        const kwg_statement *s = &kernel->ir.statements[*at];
        if (s->verb == KWG_DO_ELSE || s->verb == KWG_DO_END)
            break;
        if (s->verb == KWG_DO_TEST) {
            const kwg_node *condition = &kernel->graph.nodes.at[s->value];
            *leaves |= condition->op != KWG_CONSTANT || !condition->bits;
        }
        *leaves |= s->verb == KWG_DO_BREAK;
        reaches &= s->verb != KWG_DO_RETURN;
        if (s->verb != KWG_DO_IF && s->verb != KWG_DO_LOOP)
            continue;
        bool ends = false;
        ++*at;
        const bool passes = falls_through(kernel, at, s->verb == KWG_DO_LOOP ? &ends : leaves);
        if (s->verb == KWG_DO_LOOP) {
            reaches &= ends;
        } else if (kernel->ir.statements[*at].verb == KWG_DO_ELSE) {
            ++*at;
            reaches &= falls_through(kernel, at, leaves) || passes;
        }
    }
    return reaches;
}

void kwi_parse_result(kwi_parser *p)
{
    const char *at = p->previous.start;
    if (kwi_token_is(p->token, ";") || kwi_token_is(p->token, "}"))
        KWI_REJECT(p, at, "in a function, return takes a value");
    const kw_expr value = kwi_parse_expression(p), result = p->definition->result;
    if (kwi_size_of(value) != 1)
        KWI_REJECT_AS(p, KW_ERROR_SHAPE, at,
                      "a function in C's form returns a single value; for a vector write let f(a) "
                      "= {...}");
    kwi_label_statement(p);
    kwi_added(
        p, at,
        kw_kernel_add(p->kernel, kw_assign(result, kwi_coerce(kwi_expr_type(result), value))));
    kwi_added(p, at, kw_kernel_return(p->kernel));
}

static int parse_parameters(kwi_parser *p, kw_expr parameters[KWI_MAX_ARGUMENTS])
{
    kwi_token names[KWI_MAX_ARGUMENTS];
    int count = 0;
    const bool is_void = kwi_take_if(p, "void");
    while (!is_void && (count ? kwi_take_if(p, ",") : !kwi_token_is(p->token, ")"))) {
        const bool is_const = kwi_take_if(p, "const");
        const kw_expr zero = kw_convert(kwi_parse_type(p), 0);
        if (kwi_token_is(p->token, "*") || kwi_token_is(kwi_token_after(p, p->token), "["))
            KWI_REJECT(p, p->token.start,
                       "a function in C's form takes single values; for an array or a vector "
                       "write let f(a) = ...");
        kwi_word word;
        const kwi_token name = take_parameter(p, names, count);
        const kw_expr parameter =
            kwi_built(p, name.start, kw_let(p->kernel, kwi_token_word(name, &word), zero));
        const kwg_node node = kwi_node_of(parameter);
        kwi_symbol_of(&p->context->pool, &node)->read_only = is_const;
        parameters[count++] = parameter;
    }
    kwi_expect(p, ")");
    return count;
}

static void parse_body(void *parser)
{
    kwi_parser *p = parser;
    kwi_definition *d = p->definition;
    kw_expr parameters[KWI_MAX_ARGUMENTS];
    const int count = parse_parameters(p, parameters);
    d->result = kwi_built(p, d->name.start, kw_let(p->kernel, NULL, kw_convert(d->type, 0)));
    if (!kwi_token_is(p->token, "{"))
        kwi_reject_token(p, "the function's body in braces");
    const char *opening = kwi_take(p).start;
    while (!kwi_token_is(p->token, "}")) {
        if (p->token.kind == KWI_TOKEN_END)
            KWI_REJECT(p, opening, "this '{' has no closing '}'");
        kwi_parse_statement(p);
    }
    int at = 0;
    bool leaves = false;
    if (falls_through(p->kernel, &at, &leaves))
        KWI_REJECT(p, p->token.start, "'%.*s' can reach its end without a return",
                   KWI_TOKEN_TEXT(d->name));
    kwi_take(p);
    kwi_check_draws(p);
    kwi_word word;
    d->function = kwi_function_of_kernel(p->kernel, kwi_token_word(d->name, &word), parameters,
                                         count, d->result, false);
    kwi_added(p, d->name.start, d->function ? KW_OK : kwi_last_status());
}

/* A mistake lands here first, so that the body's kernel is freed. */
static void define_statements(kwi_parser *p, kwi_definition *d)
{
    if (p->enclosing)
        KWI_REJECT(p, d->name.start, "define '%.*s' before the function that it stands in",
                   KWI_TOKEN_TEXT(d->name));
    kw_kernel *body = kw_kernel_new(p->context, NULL);
    kwi_added(p, d->name.start, body ? KW_OK : kwi_last_status());
    p->enclosing = p->kernel;
    p->kernel = body;
    jmp_buf landing;
    memcpy(landing, p->escape.landing, sizeof landing);
    const kw_status status = kwg_attempt(&p->escape, parse_body, p);
    memcpy(p->escape.landing, landing, sizeof landing);
    p->kernel = p->enclosing;
    p->enclosing = NULL;
    kwi_kernel_release(body);
    if (status)
        longjmp(p->escape.landing, 1);
    name_function(p, d->name, d->function);
}

bool kwi_at_definition(kwi_parser *p)
{
    kwi_token token = p->token;
    while (kwi_token_is(token, "static") || kwi_token_is(token, "inline"))
        token = kwi_token_after(p, token);
    if (!kwi_token_is(token, "let") && !kwi_token_is_type(token))
        return false;
    const char *first = token.start;
    kwi_token next = kwi_token_after(p, token);
    for (; next.kind == KWI_TOKEN_NAME; next = kwi_token_after(p, next))
        token = next;
    return token.start != first && kwi_token_is(next, "(");
}

bool kwi_parse_definition(kwi_parser *p)
{
    if (!kwi_at_definition(p))
        return false;
    kwi_definition d = {.enclosing = p->definition};
    while (kwi_take_if(p, "static") || kwi_take_if(p, "inline"))
        continue;
    const bool is_text = kwi_take_if(p, "let");
    if (!is_text)
        d.type = kwi_parse_type(p);
    d.name = take_name(p);
    kwi_expect(p, "(");
    p->definition = &d;
    if (is_text)
        define_text(p, &d);
    else
        define_statements(p, &d);
    p->definition = d.enclosing;
    if (is_text && p->token.kind != KWI_TOKEN_END && !kwi_token_is(p->token, "}"))
        kwi_expect(p, ";");
    return true;
}
