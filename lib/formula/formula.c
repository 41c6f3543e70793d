/* kw_kernel_formula: one run of the parser, inside a scope of its own. */
#include "formula/parser.h"

#include <string.h>

static void parse_formula(void *parser)
{
    kwi_parser *p = parser;
    p->token = (kwi_token){.line = 1, .start = p->text, .end = p->text};
    kwi_take(p);
    while (p->token.kind != KWI_TOKEN_END)
        kwi_parse_statement(p);
}

static kw_status run_parser(kw_kernel *kernel, const char *formula)
{
    kwi_parser p = {.kernel = kernel, .context = kwi_kernel_context(kernel), .text = formula};
    p.arena.escape = &p.escape;
    const kw_status scope = kw_scope_begin(p.context);
    if (scope)
        return scope;
    const kw_status status = kwg_attempt(&p.escape, parse_formula, &p);
    kwi_kernel_label(kernel, NULL, 0, 0);
    kwg_arena_free(&p.arena);
    const kw_status ended = kw_scope_end(p.context);
    return status ? kwi_report_mistake(&p) : ended;
}

kw_status kw_kernel_formula(kw_kernel *kernel, const char *formula)
{
    kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    if (!formula)
        status = kwi_fail(KW_ERROR_ARGUMENT, "the formula is NULL");
    else if (strnlen(formula, KWI_MAX_FORMULA + 1) > KWI_MAX_FORMULA)
        status = kwi_fail(KW_ERROR_LIMIT, "the formula is longer than the limit of %d MiB",
                          KWI_MAX_FORMULA >> 20);
    else
        status = kwi_kernel_parse(kernel, formula, run_parser);
    return status ? kwi_kernel_fail(kernel, status) : KW_OK;
}
