/* Built kernel functions: shared within a device by their source, and kept on disk between runs. */
#ifndef KWI_PROGRAM_H
#define KWI_PROGRAM_H

#include "runtime/device.h"

/* A kernel function that a plan is about to launch. Its sections, one after another, are a whole
 * program. Those of several functions are one too, if each distinct text is taken where it first
 * appears. Equal sections mean an equal function. */
typedef struct kwi_function_request {
    const char *name;
    const char *const *sections;
    int section_count;
    bool groups;        /* it runs in work-groups of several items */
    cl_program program; /* the answer, which the caller releases */
} kwi_function_request;

/* Finds or builds a program for each function. After a failure no request has one. */
kw_status kwi_functions_get(kwi_device *device, kwi_function_request *requests, int count,
                            bool flush_denormals);
void kwi_program_release(cl_program program);

/* Lets go of all the device's programs. */
void kwi_programs_close(kwi_device *device);

/* If $KW_DUMP names a folder, writes the source and the plan there, under one name that is made
 * from `name` (any text) and the source's hash. A failure costs only the files. */
bool kwi_dump_wanted(void);
void kwi_dump(const char *name, const char *source, const char *plan);

#endif
