/* What the text of an OpenCL C program needs from outside itself. */
#ifndef KWI_SOURCE_H
#define KWI_SOURCE_H

#include "support/text.h"

/* Whether it may read a file, by `#include` in any spelling. */
bool kwi_source_reads_files(const char *source, kwg_arena *scratch);

/* Declarations of the built-in functions that it calls, to stand in for clang's header; NULL if it
 * may need more of the header than those. */
const char *kwi_source_built_ins(const char *source, kwg_arena *scratch);

#endif
