/* What formulas and recipes need of a kernel, beyond the public builders. */
#ifndef KWI_BUILD_H
#define KWI_BUILD_H

#include "expr/inspect.h"

/* Checks the handle and its mistake. Every call that edits a kernel starts with this... */
kw_status kwi_kernel_enter(kw_kernel *kernel);

/* ...and passes a failure through this, which makes the thread's last error the kernel's mistake,
 * in place of an earlier one, after "kernel 'name': ". It returns `status`. */
kw_status kwi_kernel_fail(kw_kernel *kernel, kw_status status);

/* The kernel's mistake without that prefix, or NULL. */
const char *kwi_kernel_mistake(const kw_kernel *kernel);

kw_context *kwi_kernel_context(const kw_kernel *kernel);

/* How messages name the statements added from now on: the start of `text`, and its line. NULL
 * goes back to numbering them. */
void kwi_kernel_label(kw_kernel *kernel, const char *text, size_t length, int line);

/* A block without control: its locals end at the kw_kernel_end that closes it. */
kw_status kwi_kernel_block(kw_kernel *kernel);

/* Leaves the innermost loop where `condition` is false: kw_kernel_while(k, c) is
 * kw_kernel_while(k, 1) and then this. */
kw_status kwi_kernel_test(kw_kernel *kernel, kw_expr condition);

/* kw_let for a local that cannot be assigned. A literal, with or without a type, stays one. */
kw_expr kwi_let_const(kw_kernel *kernel, const char *name, kw_expr value);

/* Adds a block copy between a whole array and a local one that stays within each group's own block.
 */
kw_status kwi_kernel_add_distinct(kw_kernel *kernel, kw_expr statement);

/* Runs a formula through `parse`, and keeps both, to do so again when a name is rebound. */
typedef kw_status kwi_parse(kw_kernel *kernel, const char *text);
kw_status kwi_kernel_parse(kw_kernel *kernel, const char *text, kwi_parse *parse);

/* Resolves a name: locals in scope, then bindings, then, unless hidden, arrays and scalars. */
kwi_lookup kwi_kernel_lookup(kw_kernel *kernel, const char *name, kw_expr *value);

/* Visits every name that this or kwi_function_lookup would find, for hints. */
typedef void kwi_name_visitor(const char *name, bool is_function, void *data);
void kwi_kernel_names(kw_kernel *kernel, kwi_name_visitor *visit, void *data);

#endif
