/* What the suites share. Each tests/test_*.c is one program, which defines kw_test_suite. */
#ifndef KW_TEST_SUPPORT_H
#define KW_TEST_SUPPORT_H

#include <check.h>
#include <kernweave.h>
#include <string.h>

Suite *kw_test_suite(void);

/* Open during each test of a case made by device_case. A child forked after OpenCL is opened
 * cannot use it, so it is opened inside the test. */
extern kw_context *ctx;

/* A suite that stands in for the driver defines it as true. */
extern bool driver_is_replaced;

/* Adds a case to the suite, with a time-out that allows for kernel builds. */
TCase *plain_case(Suite *suite, const char *name);
TCase *device_case(Suite *suite, const char *name);

#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        const kw_status status_ = (call);                                                          \
        ck_assert_msg(status_ == KW_OK, "%s: status %d: %.1500s", #call, status_, kw_error());     \
    } while (0)

#define ASSERT_ERROR_HAS(words)                                                                    \
    ck_assert_msg(strstr(kw_error(), words), "expected \"%s\" in: %.1500s", words, kw_error())

#define ASSERT_FAILS(call, expected, words)                                                        \
    do {                                                                                           \
        const kw_status status_ = (call);                                                          \
        ck_assert_msg(status_ == (expected), "%s: status %d: %.1500s", #call, status_,             \
                      kw_error());                                                                 \
        ASSERT_ERROR_HAS(words);                                                                   \
    } while (0)

/* A step is refused, and so is the sequence until it is cleared, which this does. */
#define ASSERT_STICKS(sequence, call, expected, words)                                             \
    do {                                                                                           \
        ASSERT_FAILS(call, expected, words);                                                       \
        kw_error_set(KW_ERROR_DEVICE, "something else");                                           \
        ASSERT_FAILS(kw_sequence_setup(sequence), expected, words);                                \
        ASSERT_OK(kw_sequence_clear(sequence));                                                    \
    } while (0)

/* A kernel of `ctx` with one formula, not yet set up. */
kw_kernel *formula_kernel(const char *formula);

/* A host step for kw_sequence_call. */
kw_status do_nothing(void *data);

#endif
