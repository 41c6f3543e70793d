/* A kernel function is known by its key: all that decides its machine code. Those that a request
 * finds neither in the context nor on disk are built as one program, which then answers for each of
 * their keys. */
#include "runtime/program.h"

#include "base/error.h"
#include "runtime/build.h"
#include "runtime/guest.h"
#include "runtime/pocl.h"
#include "runtime/source.h"
#include "support/map.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct kwi_program {
    struct kwi_program *next;
    cl_program handle;
    size_t keys_size;
    char keys[]; /* strings, one after another */
} kwi_program;

typedef struct wanted_function {
    const char *key;
    bool groups;
    bool in_batch;
} wanted_function;

typedef struct search {
    kwi_device *device;
    kwi_function_request *requests;
    wanted_function *wanted; /* for each request */
    int count;
    bool flush_denormals;
    const char *options;
    kwg_arena scratch;

    /* The program to build next. */
    kwi_build_job batch;
    kwg_text batch_keys;
} search;

static kw_status attempt(search *s, void (*work)(void *data))
{
    kwg_escape escape;
    s->scratch.escape = &escape;
    const kw_status status = kwg_attempt(&escape, work, s);
    s->scratch.escape = NULL;
    return status ? kwi_out_of_memory() : KW_OK;
}

static void make_keys(void *data)
{
    search *s = data;
    s->options =
        kwg_format(&s->scratch, "-w%s%s",
                   s->device->exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
                   s->flush_denormals ? " -cl-denorms-are-zero" : "");
    s->wanted = KWG_NEW(&s->scratch, wanted_function, s->count);
    for (int n = 0; n < s->count; n++) {
        const kwi_function_request *request = &s->requests[n];
        kwg_text key = {.arena = &s->scratch};
        s->wanted[n].groups = request->groups && s->device->pocl;
        kwg_print(&key, "%s%s\n%s %d\n", s->device->driver, s->options, request->name,
                  s->wanted[n].groups);
        for (int section = 0; section < request->section_count; section++)
            kwg_append(&key, request->sections[section], strlen(request->sections[section]));
        s->wanted[n].key = kwg_string(&key);
    }
}

/* Adds a text to a set, and says whether it is new there. */
static bool is_new(kwg_map *seen, const char *text)
{
    uint64_t hash = kwi_hash((kwi_bytes){text, strlen(text)});
    for (const int64_t *found; (found = kwg_map_find(seen, hash)); hash++)
        if (strcmp((const char *)(intptr_t)*found, text) == 0) // NOLINT(performance-no-int-to-ptr)
            return false;
    kwg_map_put(seen, hash, (intptr_t)text);
    return true;
}

/* Joins the missing functions that are of the batch's kind. */
static void compose_batch(void *data)
{
    search *s = data;
    kwg_text source = {.arena = &s->scratch};
    kwg_map seen = {.arena = &s->scratch};
    s->batch_keys = (kwg_text){.arena = &s->scratch};
    for (int n = 0; n < s->count; n++) {
        const kwi_function_request *request = &s->requests[n];
        wanted_function *wanted = &s->wanted[n];
        wanted->in_batch = !request->program && wanted->groups == s->batch.groups;
        if (!wanted->in_batch || !is_new(&seen, wanted->key))
            continue;
        for (int section = 0; section < request->section_count; section++)
            if (is_new(&seen, request->sections[section]))
                kwg_append(&source, request->sections[section], strlen(request->sections[section]));
        /* A key does not cover the files that its source reads, so that function is not shared. */
        if (!kwi_source_reads_files(wanted->key, &s->scratch))
            kwg_append(&s->batch_keys, wanted->key, strlen(wanted->key) + 1);
    }
    s->batch.source = kwg_string(&source);
    if (s->device->pocl && source.length)
        s->batch.built_ins = kwi_source_built_ins(s->batch.source, &s->scratch);
}

/* The count is only a hint, and that is enough: users hold references of their own. */
static bool is_unused(const kwi_program *program)
{
    cl_uint references = 0;
    clGetProgramInfo(program->handle, CL_PROGRAM_REFERENCE_COUNT, sizeof references, &references,
                     NULL);
    return references == 1;
}

static void drop(kwi_program **link)
{
    kwi_program *program = *link;
    *link = program->next;
    kwi_program_release(program->handle);
    free(program);
}

static void drop_oldest_unused(kwi_device *device)
{
    int unused = 0;
    for (kwi_program **link = &device->programs; *link;) {
        if (is_unused(*link) && ++unused > device->max_unused_programs)
            drop(link);
        else
            link = &(*link)->next;
    }
}

/* The device takes over the handle, as its latest program. */
static kw_status remember(kwi_device *device, cl_program handle, kwi_bytes keys)
{
    drop_oldest_unused(device);
    kwi_program *program = malloc(sizeof *program + keys.size);
    if (!program) {
        kwi_program_release(handle);
        return kwi_out_of_memory();
    }
    *program = (kwi_program){device->programs, handle, keys.size};
    memcpy(program->keys, keys.data, keys.size);
    device->programs = program;
    return KW_OK;
}

static kw_status answer(kwi_function_request *request, cl_program handle)
{
    const kw_status status = kwi_check_cl(clRetainProgram(handle), "clRetainProgram");
    if (!status)
        request->program = handle;
    return status;
}

/* Answers a request if the device has its function, and then moves that program to the front. */
static kw_status find_in_context(search *s, int n)
{
    for (kwi_program **link = &s->device->programs; *link; link = &(*link)->next) {
        kwi_program *known = *link;
        if (!kwi_keys_hold((kwi_bytes){known->keys, known->keys_size}, s->wanted[n].key))
            continue;
        *link = known->next;
        known->next = s->device->programs;
        s->device->programs = known;
        return answer(&s->requests[n], known->handle);
    }
    return KW_OK;
}

static kw_status find_on_disk(search *s, int n)
{
    kwi_device *device = s->device;
    kwi_cache_entry entry;
    void *block = kwi_cache_load(&device->cache, s->wanted[n].key, &entry);
    if (!block)
        return KW_OK;
    /* PoCL unpacks a binary into small files. */
    kw_status status = device->pocl ? kwi_pocl_check_folder(4 * entry.binary.size) : KW_OK;
    cl_program handle = status ? NULL : kwi_load_binary(device, entry.binary, s->options);
    if (handle) {
        device->counter[KW_COUNT_CACHE_LOADS]++;
        status = remember(device, handle, entry.keys);
    }
    free(block);
    return handle && !status ? answer(&s->requests[n], handle) : status;
}

static kw_status build_batch(search *s, bool groups, bool *built)
{
    kwi_build_job *batch = &s->batch;
    *batch = (kwi_build_job){.options = s->options, .groups = groups};
    if (attempt(s, compose_batch))
        return kwi_last_status();
    if (!*batch->source)
        return KW_OK;
    if (kwi_build_source(s->device, batch))
        return kwi_last_status();
    *built = true;
    const kwi_bytes keys = {kwg_string(&s->batch_keys), s->batch_keys.length};
    if (batch->binary)
        kwi_cache_store(&s->device->cache,
                        (kwi_cache_entry){keys, {batch->binary, batch->binary_size}});
    free(batch->binary);
    kw_status status = remember(s->device, batch->program, keys);
    for (int n = 0; n < s->count && !status; n++)
        if (s->wanted[n].in_batch)
            status = answer(&s->requests[n], batch->program);
    return status;
}

static int64_t microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static kw_status load_or_build(search *s)
{
    kw_status status = KW_OK;
    for (int n = 0; n < s->count && !status; n++) {
        if (!s->requests[n].program) /* a program that was loaded for another may have it */
            status = find_in_context(s, n);
        if (!s->requests[n].program && !status)
            status = find_on_disk(s, n);
    }
    bool built = false;
    for (int groups = 0; groups < 2 && !status; groups++)
        status = build_batch(s, groups, &built);
    s->device->counter[KW_COUNT_BUILDS] += built;
    return status;
}

static kw_status find_all(search *s)
{
    bool missing = false;
    for (int n = 0; n < s->count; n++) {
        if (find_in_context(s, n))
            return kwi_last_status();
        missing |= !s->requests[n].program;
    }
    if (!missing)
        return KW_OK;
    const int64_t start = microseconds();
    const kw_status status = load_or_build(s);
    s->device->counter[KW_COUNT_BUILD_MICROSECONDS] += microseconds() - start;
    return status;
}

kw_status kwi_functions_get(kwi_device *device, kwi_function_request *requests, int count,
                            bool flush_denormals)
{
    for (int n = 0; n < count; n++)
        requests[n].program = NULL;
    if (!device->context)
        return kwi_fail(KW_ERROR_STATE, "a target description builds nothing");
    search s = {
        .device = device, .requests = requests, .count = count, .flush_denormals = flush_denormals};
    kw_status status = attempt(&s, make_keys);
    if (!status)
        status = find_all(&s);
    kwg_arena_free(&s.scratch);
    for (int n = 0; n < count && status; n++) {
        kwi_program_release(requests[n].program);
        requests[n].program = NULL;
    }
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
        drop(&device->programs);
}
