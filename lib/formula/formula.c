/* One run of the parser, inside a scope of its own; and kw_kernel_formula. */
#include "formula/statements.h"

#include <string.h>

typedef struct parsing {
    kwi_parser *parser;
    void (*parse)(kwi_parser *p);
} parsing;

static void start(void *data)
{
    const parsing *job = data;
    kwi_parser *p = job->parser;
    p->token = (kwi_token){.line = 1, .start = p->text, .end = p->text};
    kwi_take(p);
    job->parse(p);
}

kw_status kwi_check_text(const char *text)
{
    if (!text)
        return kwi_fail(KW_ERROR_ARGUMENT, "the formula is NULL");
    if (strnlen(text, KWI_MAX_FORMULA + 1) > KWI_MAX_FORMULA)
        return kwi_fail(KW_ERROR_LIMIT, "the formula is longer than the limit of %d MiB",
                        KWI_MAX_FORMULA >> 20);
    return KW_OK;
}

kw_status kwi_parse_text(kwi_parser *p, void (*parse)(kwi_parser *p))
{
    p->arena.escape = &p->escape;
    const kw_status scope = kw_scope_begin(p->context);
    if (scope)
        return scope;
    const kw_status status = kwg_attempt(&p->escape, start, &(parsing){p, parse});
    kwg_arena_free(&p->arena);
    const kw_status ended = kw_scope_end(p->context);
    return status ? kwi_report_mistake(p) : ended;
}

static void parse_formula(kwi_parser *p)
{
    while (p->token.kind != KWI_TOKEN_END)
        kwi_parse_statement(p);
    kwi_check_draws(p);
}

static kw_status run_parser(kw_kernel *kernel, const char *formula)
{
    kwi_parser p = {.kernel = kernel, .context = kwi_kernel_context(kernel), .text = formula};
    const kw_status status = kwi_parse_text(&p, parse_formula);
    kwi_kernel_label(kernel, NULL, 0, 0);
    return status;
}

kw_status kw_kernel_formula(kw_kernel *kernel, const char *formula)
{
    kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    status = kwi_check_text(formula);
    if (!status)
        status = kwi_kernel_parse(kernel, formula, run_parser);
    return status ? kwi_kernel_fail(kernel, status) : KW_OK;
}
