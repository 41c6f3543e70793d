#include "runtime/program.h"

#include "base/error.h"
#include "runtime/guest.h"
#include "runtime/launch.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPTIONS_SIZE = 128, MAX_PROGRAM_DEVICES = 64 };

typedef struct kwi_program {
    struct kwi_program *next;
    cl_program handle;
    bool unsaved; /* built from source, and not yet on disk */
    char options[OPTIONS_SIZE];
    const char *source; /* the end of the key */
    size_t key_size;
    char key[]; /* driver, options and source */
} kwi_program;

static kwi_program *describe(const kwi_device *device, const char *source, bool flush_denormals)
{
    const size_t room = strlen(device->driver) + OPTIONS_SIZE + strlen(source) + 1;
    kwi_program *program = calloc(1, sizeof *program + room);
    if (!program)
        return NULL;
    snprintf(program->options, OPTIONS_SIZE, "-w%s%s",
             device->exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
             flush_denormals ? " -cl-denorms-are-zero" : "");
    char *end = stpcpy(stpcpy(stpcpy(program->key, device->driver), program->options), "\n");
    program->source = end;
    program->key_size = (size_t)(stpcpy(end, source) - program->key);
    return program;
}

static kwi_bytes key_of(const kwi_program *program)
{
    return (kwi_bytes){program->key, program->key_size};
}

/* The key does not cover a file that a user's function includes. */
static bool is_storable(const kwi_device *device, const kwi_program *program)
{
    return device->cache.folder && !strstr(program->source, "#include");
}

/* A compiler may start up, and take the signals, as late as its first build. Later builds are not
 * watched, since that would undo what other threads set meanwhile. */
static cl_int build(const kwi_device *device, const kwi_program *program, atomic_bool *started)
{
    kwi_visit visit;
    const bool first = !*started;
    if (first)
        kwi_visit_begin(&visit);
    const cl_int code =
        clBuildProgram(program->handle, 1, &device->id, program->options, NULL, NULL);
    if (code == CL_SUCCESS)
        *started = true;
    if (first)
        kwi_visit_end(&visit);
    return code;
}

static void release_handle(kwi_program *program)
{
    kwi_program_release(program->handle);
    program->handle = NULL;
}

static bool load(kwi_device *device, kwi_program *program)
{
    static atomic_bool loader_started;
    kwi_bytes binary;
    void *entry = kwi_cache_load(&device->cache, key_of(program), &binary);
    if (!entry)
        return false;
    const unsigned char *data = binary.data;
    program->handle =
        clCreateProgramWithBinary(device->context, 1, &device->id, &binary.size, &data, NULL, NULL);
    free(entry);
    if (!program->handle || build(device, program, &loader_started) != CL_SUCCESS) {
        release_handle(program);
        return false;
    }
    device->counter[KW_COUNT_CACHE_LOADS]++;
    return true;
}

static kw_status report_log(const kwi_device *device, cl_program handle)
{
    size_t size = 0;
    clGetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    kwi_fail(KW_ERROR_BUILD, "the OpenCL build failed on %s:\n%s", device->name,
             log && *log ? log : "(no log)");
    free(log);
    return KW_ERROR_BUILD;
}

static kw_status compile(kwi_device *device, kwi_program *program)
{
    static atomic_bool compiler_started;
    cl_int code = CL_SUCCESS;
    program->handle = clCreateProgramWithSource(device->context, 1, &program->source, NULL, &code);
    if (code != CL_SUCCESS)
        return kwi_check_cl(code, "clCreateProgramWithSource");
    code = build(device, program, &compiler_started);
    if (code == CL_BUILD_PROGRAM_FAILURE)
        return report_log(device, program->handle);
    if (code != CL_SUCCESS)
        return kwi_check_cl(code, "clBuildProgram");
    program->unsaved = is_storable(device, program);
    device->counter[KW_COUNT_BUILDS]++;
    return KW_OK;
}

/* A program has a binary for each device of its context, which may be the caller's. */
static int find_binary(const kwi_device *device, cl_program handle, size_t *size, size_t *count)
{
    cl_device_id ids[MAX_PROGRAM_DEVICES];
    size_t sizes[MAX_PROGRAM_DEVICES] = {0};
    size_t bytes = 0;
    if (clGetProgramInfo(handle, CL_PROGRAM_DEVICES, sizeof ids, ids, &bytes) ||
        clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL))
        return -1;
    *count = bytes / sizeof(cl_device_id);
    for (size_t n = 0; n < *count; n++) {
        *size = sizes[n];
        if (ids[n] == device->id && *size)
            return (int)n;
    }
    return -1;
}

static void save(const kwi_device *device, const kwi_program *program)
{
    size_t size = 0;
    size_t count = 0;
    const int index = find_binary(device, program->handle, &size, &count);
    if (index < 0)
        return;
    unsigned char *binaries[MAX_PROGRAM_DEVICES] = {0};
    binaries[index] = calloc(size, 1);
    if (binaries[index] && clGetProgramInfo(program->handle, CL_PROGRAM_BINARIES,
                                            count * sizeof *binaries, binaries, NULL) == CL_SUCCESS)
        kwi_cache_store(&device->cache, key_of(program), (kwi_bytes){binaries[index], size});
    free(binaries[index]);
}

/* A program goes to disk only now. PoCL makes a kernel's machine code at its first launch, so an
 * earlier binary would lack it; and asked for a binary, PoCL also compiles a form of each kernel
 * for any group size, which would delay the first result. */
static void retire(kwi_device *device, kwi_program **link)
{
    kwi_program *program = *link;
    *link = program->next;
    if (program->unsaved && !kwi_forked()) {
        kwi_drain(device);
        save(device, program);
    }
    release_handle(program);
    free(program);
}

/* The count is only a hint, and that is enough: users hold references of their own. */
static bool is_unused(const kwi_program *program)
{
    cl_uint references = 0;
    clGetProgramInfo(program->handle, CL_PROGRAM_REFERENCE_COUNT, sizeof references, &references,
                     NULL);
    return references == 1;
}

static void retire_oldest_unused(kwi_device *device)
{
    int unused = 0;
    for (kwi_program **link = &device->programs; *link;) {
        if (is_unused(*link) && ++unused > device->max_unused_programs)
            retire(device, link);
        else
            link = &(*link)->next;
    }
}

/* Takes the program with the same key out of the device's list. */
static kwi_program *take_equal(kwi_device *device, const kwi_program *wanted)
{
    for (kwi_program **link = &device->programs; *link; link = &(*link)->next) {
        kwi_program *known = *link;
        if (known->key_size == wanted->key_size && strcmp(known->key, wanted->key) == 0) {
            *link = known->next;
            return known;
        }
    }
    return NULL;
}

/* The known program equal to `wanted`, or else `wanted`, built; NULL on failure. */
static kwi_program *obtain(kwi_device *device, kwi_program *wanted)
{
    kwi_program *known = take_equal(device, wanted);
    if (!known) {
        retire_oldest_unused(device);
        if (load(device, wanted) || compile(device, wanted) == KW_OK)
            return wanted;
    }
    release_handle(wanted);
    free(wanted);
    return known;
}

kw_status kwi_program_get(kwi_device *device, const char *source, bool flush_denormals,
                          cl_program *program)
{
    *program = NULL;
    if (!device->context)
        return kwi_fail(KW_ERROR_STATE, "a target description builds nothing");
    kwi_program *wanted = describe(device, source, flush_denormals);
    if (!wanted)
        return kwi_out_of_memory();
    kwi_program *found = obtain(device, wanted);
    if (!found)
        return kwi_last_status();
    found->next = device->programs;
    device->programs = found;
    const kw_status status = kwi_check_cl(clRetainProgram(found->handle), "clRetainProgram");
    if (!status)
        *program = found->handle;
    return status;
}

void kwi_program_release(cl_program program)
{
    if (program && !kwi_forked())
        clReleaseProgram(program);
}

void kwi_programs_close(kwi_device *device)
{
    while (device->programs)
        retire(device, &device->programs);
}
