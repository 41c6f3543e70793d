/* Handles, element types and errors.
 *
 * The library never prints, aborts or exits. A call that fails leaves a message in kw_error(), and
 * returns a value that no success gives: a non-zero kw_status, NULL, a poison expression, or for a
 * number -1 (0 if every valid result is at least 1). Later calls accept NULL and poison. They fail
 * in turn, and name the first cause.
 *
 * Every object belongs to a context. Its _free function accepts NULL, and objects may be freed in
 * any order; kw_close frees what is left. Names are copied, and may be NULL. */
#ifndef KERNWEAVE_BASE_H
#define KERNWEAVE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KW_VERSION "2.0.0"
#define KW_VERSION_MAJOR 2
#define KW_VERSION_MINOR 0
#define KW_VERSION_PATCH 0

/* For `#if KW_VERSION_NUMBER >= 20000`, which is true from 2.0.0 on. */
#define KW_VERSION_NUMBER (10000 * KW_VERSION_MAJOR + 100 * KW_VERSION_MINOR + KW_VERSION_PATCH)

#if defined(__GNUC__)
#define KW_API __attribute__((visibility("default")))
#else
#define KW_API
#endif

#ifdef __cplusplus
#define KW_BEGIN extern "C" {
#define KW_END }
#else
#define KW_BEGIN
#define KW_END
#endif

KW_BEGIN

typedef struct kw_context kw_context;
typedef struct kw_array kw_array;
typedef struct kw_scalar kw_scalar;
typedef struct kw_function kw_function;
typedef struct kw_index_list kw_index_list;
typedef struct kw_kernel kw_kernel;
typedef struct kw_merger kw_merger;
typedef struct kw_sequence kw_sequence;

/* An immutable expression, passed by value and never freed. Its fields are private. */
typedef struct kw_expr {
    uint64_t owner;
    uint64_t bits;
} kw_expr;

typedef enum kw_type {
    KW_I8 = 0,
    KW_I16 = 1,
    KW_I32 = 2,
    KW_I64 = 3,
    KW_U8 = 4,
    KW_U16 = 5,
    KW_U32 = 6,
    KW_U64 = 7,
    KW_F32 = 8,
    KW_F64 = 9,
    KW_F16 = 10,     /* for arrays only: read as KW_F32, and rounded to nearest even when stored */
    KW_NO_TYPE = 255 /* the type of a NULL array or scalar, which no call takes */
} kw_type;

typedef enum kw_status {
    KW_OK = 0,
    KW_ERROR_ARGUMENT = 1,   /* a value that the call does not take */
    KW_ERROR_EXPRESSION = 2, /* a mistake of syntax, name or type in a formula or builder */
    KW_ERROR_SHAPE = 3,      /* shapes or sizes that do not agree */
    KW_ERROR_HAZARD = 4,     /* one point could touch what another writes */
    KW_ERROR_BOUNDS = 5,     /* an access outside an array; a bad integer divisor or total */
    KW_ERROR_LIMIT = 6,      /* more than the library or the device can do */
    KW_ERROR_MEMORY = 7,     /* host or device memory ran out */
    KW_ERROR_DEVICE = 8,     /* no such device, or its driver failed */
    KW_ERROR_BUILD = 9,      /* the driver refused the source; the message has its log */
    KW_ERROR_STATE = 10,     /* a call that is valid, but not now */
    KW_TIMEOUT = 11,         /* kw_sequence_await: the run goes on */
    KW_STOP = 12,            /* from a host call: end the run, without an error */
    KW_ERROR_FILE = 13       /* a file cannot be read or written, or is damaged */
} kw_status;

/* The message of the calling thread's last failed call, or "". Valid until its next failure. */
KW_API const char *kw_error(void);

/* Sets that message and returns `status`: how a host call or a library on top reports a cause. */
KW_API kw_status kw_error_set(kw_status status, const char *message);

/* The KW_VERSION of the library that is linked. */
KW_API const char *kw_version(void);

/* Bytes in one element, or 0 for a value that is not a type. */
KW_API size_t kw_type_size(kw_type type);

KW_END

#endif
