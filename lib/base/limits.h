/* The limits that docs/limits.md states for formulas, expressions and kernels. */
#ifndef KWI_LIMITS_H
#define KWI_LIMITS_H

enum {
    KWI_MAX_ENTRIES = 256,        /* of a vector or matrix */
    KWI_MAX_ARGUMENTS = 16,       /* of a user's function, or a print */
    KWI_MAX_NESTING = 100,        /* of blocks */
    KWI_MAX_STATEMENTS = 1 << 16, /* of a kernel */
    KWI_MAX_OPERATIONS = 1 << 18, /* likewise */
    KWI_MAX_NODES = 1 << 19,      /* of all expressions in a context */
    KWI_MAX_TABLE_BYTES = 64 << 10,
    KWI_MAX_FORMAT = 4096 /* characters of a print's format */
};

#endif
