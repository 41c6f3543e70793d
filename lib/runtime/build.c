/* PoCL makes machine code twice over: for any work-group size when asked for a binary, and for one
 * size at a kernel's first launch. A kernel gets only one of the two. Where a work-group is one
 * item the size gains nothing, so such kernels run from the binary, which can be stored at once.
 * The others are left to their first launch, and to PoCL's own cache. */
#include "runtime/build.h"

#include "base/error.h"
#include "runtime/guest.h"
#include "runtime/pocl.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPTIONS_SIZE = 256, MAX_PROGRAM_DEVICES = 64 };

/* What PoCL may write to its folder for a build: its headers, and several forms of the program. */
enum { HEADER_BYTES = 2 << 20, BYTES_PER_CHARACTER = 16 };

/* A compiler may start up, and take the signals, as late as its first build. Later builds are not
 * watched, since that would undo what other threads set meanwhile. */
static cl_int build(const kwi_device *device, cl_program program, const char *options,
                    atomic_bool *started)
{
    kwi_visit visit;
    const bool first = !*started;
    if (first)
        kwi_visit_begin(&visit);
    const cl_int code = clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    if (code == CL_SUCCESS)
        *started = true;
    if (first)
        kwi_visit_end(&visit);
    return code;
}

cl_program kwi_load_binary(const kwi_device *device, kwi_bytes binary, const char *options)
{
    static atomic_bool loader_started;
    const unsigned char *data = binary.data;
    cl_program program =
        clCreateProgramWithBinary(device->context, 1, &device->id, &binary.size, &data, NULL, NULL);
    if (!program || build(device, program, options, &loader_started) == CL_SUCCESS)
        return program;
    clReleaseProgram(program);
    return NULL;
}

static kw_status report_log(const kwi_device *device, cl_program program)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    kwi_fail(KW_ERROR_BUILD, "the OpenCL build failed on %s:\n%s", device->name,
             log && *log ? log : "(no log)");
    free(log);
    return KW_ERROR_BUILD;
}

/* Defining the header's guard skips the header. */
static cl_int compile(const kwi_device *device, kwi_build_job *job, const char *built_ins)
{
    static atomic_bool compiler_started;
    char options[OPTIONS_SIZE];
    snprintf(options, sizeof options, "%s%s", job->options, built_ins ? " -D_OPENCL_H_" : "");
    const char *texts[] = {built_ins, "#line 1\n", job->source};
    const cl_uint skipped = built_ins ? 0 : 2;
    cl_int code = CL_SUCCESS;
    job->program =
        clCreateProgramWithSource(device->context, 3 - skipped, texts + skipped, NULL, &code);
    return code == CL_SUCCESS ? build(device, job->program, options, &compiler_started) : code;
}

static kw_status compile_or_report(const kwi_device *device, kwi_build_job *job)
{
    cl_int code = compile(device, job, job->built_ins);
    if (code == CL_BUILD_PROGRAM_FAILURE && job->built_ins) { /* the scan can miss a call */
        clReleaseProgram(job->program);
        code = compile(device, job, NULL);
    }
    if (code == CL_BUILD_PROGRAM_FAILURE)
        return report_log(device, job->program);
    return kwi_check_cl(code, job->program ? "clBuildProgram" : "clCreateProgramWithSource");
}

/* A program has a binary for each device of its context, which may be the caller's. */
static void take_binary(const kwi_device *device, kwi_build_job *job)
{
    cl_device_id ids[MAX_PROGRAM_DEVICES];
    size_t sizes[MAX_PROGRAM_DEVICES] = {0};
    unsigned char *binaries[MAX_PROGRAM_DEVICES] = {0};
    size_t bytes = 0;
    if (clGetProgramInfo(job->program, CL_PROGRAM_DEVICES, sizeof ids, ids, &bytes) ||
        clGetProgramInfo(job->program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL))
        return;
    const size_t count = bytes / sizeof(cl_device_id);
    size_t own = 0;
    while (own < count && ids[own] != device->id)
        own++;
    if (own == count || !sizes[own] || !(binaries[own] = calloc(sizes[own], 1)))
        return;
    if (clGetProgramInfo(job->program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries,
                         NULL)) {
        free(binaries[own]);
        return;
    }
    job->binary = binaries[own];
    job->binary_size = sizes[own];
}

static void forget_binary(kwi_build_job *job)
{
    free(job->binary);
    job->binary = NULL;
}

/* If a step fails, the program from source stays. */
static bool make_machine_code(const kwi_device *device, kwi_build_job *job)
{
    kwi_children_begin();
    take_binary(device, job);
    kwi_children_end();
    if (!job->binary || !kwi_pocl_is_complete(job->binary, job->binary_size))
        return false;
    job->binary_size = kwi_pocl_strip(job->binary, job->binary_size);
    cl_program loaded =
        kwi_load_binary(device, (kwi_bytes){job->binary, job->binary_size}, job->options);
    if (!loaded)
        return false;
    clReleaseProgram(job->program);
    job->program = loaded;
    return true;
}

static kw_status build_on_pocl(const kwi_device *device, kwi_build_job *job)
{
    const bool has_linker = kwi_pocl_has_linker();
    if (!has_linker && !kwi_pocl_survives_link(device))
        return kwi_pocl_refuse_link();
    if (kwi_pocl_check_folder(HEADER_BYTES + BYTES_PER_CHARACTER * strlen(job->source)) ||
        compile_or_report(device, job))
        return kwi_last_status();
    /* A link that may fail cannot wait for a launch. */
    if (job->groups && has_linker && !kwi_children_ignored())
        return KW_OK;
    const bool made = make_machine_code(device, job);
    if (!made || job->groups)
        forget_binary(job);
    return made || has_linker ? KW_OK : kwi_pocl_refuse_link();
}

kw_status kwi_build_source(const kwi_device *device, kwi_build_job *job)
{
    const kwi_bytes source = {job->source, strlen(job->source)};
    const int turn = device->pocl ? kwi_pocl_take_turn(kwi_hash(source)) : -1;
    const kw_status status =
        device->pocl ? build_on_pocl(device, job) : compile_or_report(device, job);
    kwi_pocl_end_turn(turn);
    if (status && job->program) {
        clReleaseProgram(job->program);
        job->program = NULL;
    }
    if (!status && !device->pocl && device->cache.folder)
        take_binary(device, job);
    return status;
}
