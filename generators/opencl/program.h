/* The last passes: OpenCL C for the routines of a plan. */
#ifndef KWG_PROGRAM_H
#define KWG_PROGRAM_H

#include "loops/commands.h"

typedef struct kwg_writer kwg_writer;

/* Prints the leaves' routines, and finds those that have the same code. */
kwg_writer *kwg_print_routines(kwg_plan *plan, kwg_arena *scratch);

/* Prints the commands' kernel functions, and gives the plan its functions and its source. */
void kwg_print_functions(kwg_plan *plan, kwg_writer *writer);

#endif
