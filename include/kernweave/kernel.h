/* A kernel runs its statements in order at every point of its domain, and the points in any order.
 *
 * The kernel keeps the first mistake made in a call that builds or configures it, and its setup and
 * compute return that until kw_kernel_clear. So those calls need no checks of their own. What setup
 * itself refuses, such as a hazard, is judged anew each time. */
#ifndef KERNWEAVE_KERNEL_H
#define KERNWEAVE_KERNEL_H

#include "base.h"

KW_BEGIN

/* NULL on failure. */
KW_API kw_kernel *kw_kernel_new(kw_context *context, const char *name);

/* Gives up the handle. Mergers and sequences that hold the kernel keep it. */
KW_API void kw_kernel_free(kw_kernel *kernel);

/* Returns the kernel to its state when new: no statements, bindings, domain, options or mistake. */
KW_API kw_status kw_kernel_clear(kw_kernel *kernel);

/* Appends the statements of a formula. Names are resolved now: locals, then bindings, then the
 * context's arrays and scalars, then built-in constants. */
KW_API kw_status kw_kernel_formula(kw_kernel *kernel, const char *formula);

/* Appends a statement made by kw_assign. */
KW_API kw_status kw_kernel_add(kw_kernel *kernel, kw_expr statement);

/* Names an array, scalar or any expression for this kernel's later formulas. After the last
 * formula, it gives the name a new value in the formulas that last used it, from the next setup or
 * run on. Arrays and scalars of the same type and layout need no new build. A kernel that also has
 * statements from builders cannot be rebound. */
KW_API kw_status kw_kernel_bind(kw_kernel *kernel, const char *name, kw_expr value);

/* Hides the context's arrays and scalars from this kernel's later formulas. */
KW_API kw_status kw_kernel_bindings_only(kw_kernel *kernel, bool only);

/* Lanes in a vector: 0 (automatic), 1, 2, 4, 8 or 16. Results do not depend on it. */
KW_API kw_status kw_kernel_width(kw_kernel *kernel, int lanes);

/* Strict mode forms no fused multiply-adds, so + - * / and sqrt give C's bits. */
KW_API kw_status kw_kernel_strict(kw_kernel *kernel, bool strict);

/* A running kernel checks its subscripts, divisors and integer totals unless this turns that off. A
 * bad subscript can then corrupt memory. */
KW_API kw_status kw_kernel_checks(kw_kernel *kernel, bool check);

/* Declares that no point touches what another writes, for a case that setup cannot decide, such as
 * a scatter through a permutation. Setup still refuses a race that it can prove. */
KW_API kw_status kw_kernel_independent(kw_kernel *kernel, bool independent);

/* Enables an OpenCL extension that a function's source needs. Doubles and atomics need no call. */
KW_API kw_status kw_kernel_extension(kw_kernel *kernel, const char *extension);

/* Checks the kernel, generates its source and builds it. A compute does this if it must. */
KW_API kw_status kw_kernel_setup(kw_kernel *kernel);

/* Runs the kernel, after a setup if it needs one. It may return before the device is done, unless
 * the kernel touches wrapped memory. */
KW_API kw_status kw_kernel_compute(kw_kernel *kernel);

/* Launches in one compute, or -1 on failure. */
KW_API int kw_kernel_launches(kw_kernel *kernel);

/* The generated OpenCL C, the plan in words for people to read, and the plan for Graphviz. They
 * need no build, and are valid until the kernel is next changed or set up. NULL on failure. */
KW_API const char *kw_kernel_source(kw_kernel *kernel);
KW_API const char *kw_kernel_explain(kw_kernel *kernel);
KW_API const char *kw_kernel_graphviz(kw_kernel *kernel);

/* The lanes in the source's vectors, or 0 on failure. */
KW_API int kw_kernel_lanes(kw_kernel *kernel);

/* A number, from 1, that no other kernel of the context has had. 0 for NULL. */
KW_API int64_t kw_kernel_id(const kw_kernel *kernel);

KW_END

#endif
