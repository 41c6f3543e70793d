/* A formula that must be refused. A @ marks where the caret belongs, and is taken out. */
#ifndef KW_TEST_MISTAKES_H
#define KW_TEST_MISTAKES_H

#include "support.h"

#include <stdio.h>

typedef struct mistake {
    const char *formula, *words;
} mistake;

/* The kernel is called "test". */
static inline void check_mistake(kw_kernel *kernel, mistake m)
{
    const char *mark = strchr(m.formula, '@');
    char formula[512], place[64];
    int line = 1, column = 1;
    for (const char *at = m.formula; at < mark; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + 1;
    }
    snprintf(formula, sizeof formula, "%.*s%s", (int)(mark - m.formula), m.formula, mark + 1);
    snprintf(place, sizeof place, "kernel 'test': line %d, column %d: ", line, column);
    ck_assert_msg(kw_kernel_formula(kernel, formula) != KW_OK, "accepted: %s", formula);
    ASSERT_ERROR_HAS(place);
    const char *words = strstr(kw_error() + strlen(place), m.words);
    ck_assert_msg(words && words < strchr(kw_error(), '\n'), "no \"%s\" in: %s", m.words,
                  kw_error());
}

#endif
