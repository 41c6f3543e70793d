#include "device.h"

#include "execute.h"
#include "run/sequence.h"
#include "runtime/launch.h"
#include "runtime/program.h"

#include <stdlib.h>
#include <string.h>

/* The names that `ld --wrap` gives to a function's stand-in and to the function itself. */
bool driver_is_replaced = true;

#define STAND_IN(name) __typeof__(name) stand_in_##name __asm__("__wrap_" #name)
#define AROUND(name)                                                                               \
    STAND_IN(name);                                                                                \
    __typeof__(name) real_##name __asm__("__real_" #name)

enum { MAX_BUFFERS = 512, ALIGNMENT = 128 };

typedef struct memory {
    nest_span span;
    bool owned;
    void(CL_CALLBACK *destroy)(cl_mem, void *);
    void *data;
    struct memory *next;
} memory;

typedef struct launcher {
    nest_span table; /* by value */
    memory *buffers[MAX_BUFFERS];
} launcher;

/* Bodies and nests, which the library would free once it has printed them. */
typedef struct kept {
    const kwg_plan *plan;
    kwg_arena scratch;
    struct kept *next;
} kept;

nest_device nest;

static memory *memories;
static kept *plans;
static struct {
    const kwi_compiled *compiled;
    int schedule;
    const kwg_command *command;
} doing;

static void *checked(void *allocated)
{
    if (!allocated)
        abort();
    return allocated;
}

static memory *memory_of(cl_mem handle)
{
    return (void *)handle;
}

/* The device. */

AROUND(kwi_device_describe);
kw_status stand_in_kwi_device_describe(kwi_device *device, kw_device_type type)
{
    const kw_status status = real_kwi_device_describe(device, type);
    for (int n = 0; n < KWG_PROPERTY_COUNT; n++)
        if (nest.property[n])
            kwi_device_set(device, (kw_property)n, nest.property[n]);
    device->target.distant_cache = nest.distant_cache;
    device->target.schedule = type == KW_CPU ? KWG_CHUNKS : KWG_GRID;
    device->target.tuning = &nest.tuning;
    device->context = (void *)&nest;
    device->queue = (void *)&nest;
    return status;
}

AROUND(kwi_device_close);
void stand_in_kwi_device_close(kwi_device *device)
{
    device->context = NULL;
    device->queue = NULL;
    real_kwi_device_close(device);
}

STAND_IN(kwi_queued);
kw_status stand_in_kwi_queued(kwi_device *device)
{
    (void)device;
    return KW_OK;
}

STAND_IN(clFinish);
cl_int stand_in_clFinish(cl_command_queue queue)
{
    (void)queue;
    return CL_SUCCESS;
}

STAND_IN(clFlush);
cl_int stand_in_clFlush(cl_command_queue queue)
{
    return stand_in_clFinish(queue);
}

/* Memory. */

STAND_IN(clCreateBuffer);
cl_mem stand_in_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                               cl_int *code)
{
    memory *made = checked(malloc(sizeof *made));
    *made = (memory){{host, (int64_t)bytes}, !(flags & CL_MEM_USE_HOST_PTR), .next = memories};
    if (made->owned) {
        made->span.start =
            checked(aligned_alloc(ALIGNMENT, (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT));
        memset(made->span.start, NEST_POISON, bytes);
    }
    if (flags & CL_MEM_COPY_HOST_PTR)
        memcpy(made->span.start, host, bytes);
    (void)context;
    *code = CL_SUCCESS;
    memories = made;
    return (void *)made;
}

STAND_IN(clSetMemObjectDestructorCallback);
cl_int stand_in_clSetMemObjectDestructorCallback(cl_mem handle,
                                                 void(CL_CALLBACK *destroy)(cl_mem, void *),
                                                 void *data)
{
    memory_of(handle)->destroy = destroy;
    memory_of(handle)->data = data;
    return CL_SUCCESS;
}

STAND_IN(clReleaseMemObject);
cl_int stand_in_clReleaseMemObject(cl_mem handle)
{
    memory *own = memory_of(handle), **link = &memories;
    while (*link != own)
        link = &(*link)->next;
    *link = own->next;
    if (own->destroy)
        own->destroy(handle, own->data);
    if (own->owned)
        free(own->span.start);
    free(own);
    return CL_SUCCESS;
}

static char *bytes_of(const kwi_buffer *buffer, size_t offset, size_t bytes)
{
    const nest_span *span = &memory_of(buffer->handle)->span;
    return checked(offset + bytes <= (size_t)span->bytes ? span->start + offset : NULL);
}

STAND_IN(clEnqueueFillBuffer);
cl_int stand_in_clEnqueueFillBuffer(cl_command_queue queue, cl_mem handle, const void *pattern,
                                    size_t size, size_t offset, size_t bytes, cl_uint waits,
                                    const cl_event *after, cl_event *event)
{
    char *to = bytes_of(&(kwi_buffer){.handle = handle}, offset, bytes);
    for (size_t done = 0; done < bytes; done += size)
        memcpy(to + done, pattern, size);
    (void)queue, (void)waits, (void)after, (void)event;
    return CL_SUCCESS;
}

STAND_IN(kwi_buffer_copy_word);
kw_status stand_in_kwi_buffer_copy_word(kwi_device *device, const kwi_buffer *buffer, size_t to,
                                        size_t from)
{
    const size_t word = sizeof(int64_t);
    memcpy(bytes_of(buffer, to * word, word), bytes_of(buffer, from * word, word), word);
    (void)device;
    return KW_OK;
}

static kw_status mirror(const kwi_device *device, const kwi_buffer *buffer, bool upload)
{
    const size_t bytes = buffer->window_end - buffer->window_begin;
    if (buffer->wrapped && bytes && !device->target.host_memory) {
        char *host = buffer->host + buffer->window_begin;
        char *copy = bytes_of(buffer, buffer->window_begin, bytes);
        memcpy(upload ? copy : host, upload ? host : copy, bytes);
    }
    return KW_OK;
}

STAND_IN(kwi_buffer_upload);
kw_status stand_in_kwi_buffer_upload(kwi_device *device, const kwi_buffer *buffer)
{
    return mirror(device, buffer, true);
}

STAND_IN(kwi_buffer_download);
kw_status stand_in_kwi_buffer_download(kwi_device *device, const kwi_buffer *buffer)
{
    return mirror(device, buffer, false);
}

static kwi_buffer in_place(const kwi_buffer *buffer)
{
    kwi_buffer reachable = *buffer;
    reachable.host = buffer->host ? buffer->host : memory_of(buffer->handle)->span.start;
    return reachable;
}

AROUND(kwi_buffer_read);
kw_status stand_in_kwi_buffer_read(kwi_device *device, const kwi_buffer *buffer, const kwi_box *box,
                                   void *host)
{
    const kwi_buffer reachable = in_place(buffer);
    return real_kwi_buffer_read(device, &reachable, box, host);
}

AROUND(kwi_buffer_write);
kw_status stand_in_kwi_buffer_write(kwi_device *device, const kwi_buffer *buffer,
                                    const kwi_box *box, const void *host)
{
    const kwi_buffer reachable = in_place(buffer);
    return real_kwi_buffer_write(device, &reachable, box, host);
}

static nest_span buffer_at(int64_t address)
{
    for (const memory *own = memories; own; own = own->next)
        if ((int64_t)(uintptr_t)own->span.start == address)
            return own->span;
    return (nest_span){NULL, 0};
}

/* Plans. */

AROUND(kwg_compile);
void stand_in_kwg_compile(kwg_plan *plan, kwg_unit *unit, kwg_arena *scratch, kwg_text *dump)
{
    kept *own = checked(malloc(sizeof *own));
    *own = (kept){plan, {.escape = scratch->escape}, plans};
    plans = own;
    real_kwg_compile(plan, unit, &own->scratch, dump);
}

AROUND(kwi_unbuild);
void stand_in_kwi_unbuild(kwi_compiled *compiled)
{
    real_kwi_unbuild(compiled);
    kept **link = &plans;
    while (*link && (*link)->plan != &compiled->plan)
        link = &(*link)->next;
    kept *own = *link;
    if (!own)
        return;
    *link = own->next;
    kwg_arena_free(&own->scratch);
    free(own);
}

AROUND(kwg_make_loops);
void stand_in_kwg_make_loops(kwg_plan *plan, kwg_arena *scratch)
{
    if (nest.tamper)
        nest.tamper(&plan->scheduling, scratch);
    real_kwg_make_loops(plan, scratch);
}

STAND_IN(kwi_choose_schedule);
kwi_chosen stand_in_kwi_choose_schedule(kw_sequence *sequence, int64_t left, int64_t times)
{
    (void)left, (void)times;
    nest.schedules = sequence->executable.current->plan.scheduling.schedules.count;
    return (kwi_chosen){.schedule = nest.schedule < 0 ? ref_below(&nest.dice, nest.schedules)
                                                      : nest.schedule % nest.schedules};
}

/* Launches. */

STAND_IN(kwi_functions_get);
kw_status stand_in_kwi_functions_get(kwi_device *device, kwi_function_request *requests, int count,
                                     bool flush_denormals)
{
    (void)device, (void)requests, (void)count, (void)flush_denormals;
    return KW_OK;
}

STAND_IN(kwi_launcher_new);
kw_status stand_in_kwi_launcher_new(kwi_device *device, cl_program program, const char *name,
                                    cl_kernel *made, size_t *max_group)
{
    (void)program, (void)name;
    *made = checked(calloc(1, sizeof(launcher)));
    *max_group = (size_t)device->target.property[KW_PROPERTY_MAX_GROUP_SIZE];
    return KW_OK;
}

STAND_IN(kwi_launcher_free);
void stand_in_kwi_launcher_free(cl_kernel kernel)
{
    launcher *own = (void *)kernel;
    if (own)
        free(own->table.start);
    free(own);
}

/* Only the kernel function knows whether its first argument is the table, or a handle to it. */
STAND_IN(kwi_launcher_set);
kw_status stand_in_kwi_launcher_set(cl_kernel kernel, int argument, const void *value, size_t bytes)
{
    launcher *own = (void *)kernel;
    if (argument) {
        memcpy((void *)&own->buffers[argument - 1], value, sizeof(cl_mem));
        return KW_OK;
    }
    free(own->table.start);
    own->table = (nest_span){memcpy(checked(malloc(bytes)), value, bytes), (int64_t)bytes};
    return KW_OK;
}

/* A plan may count on the zeros that its scratch starts as, but on nothing that it has written in
 * an earlier replay; and on nothing at all in its rings and partial results. */
static void poison(const kwi_compiled *compiled, bool replay_begins)
{
    const kwg_plan *plan = &compiled->plan;
    const int rings = KWG_BUFFER_SCRATCH + plan->scheduling.scratch.count;
    for (int n = replay_begins ? KWG_BUFFER_PARTIALS : rings; n < plan->buffers.count; n++) {
        const kwi_buffer *buffer = compiled->buffers[n];
        if (n == KWG_BUFFER_MEETING || !buffer->handle)
            continue;
        const nest_span span = memory_of(buffer->handle)->span;
        if (n == KWG_BUFFER_PARTIALS || n >= rings)
            memset(span.start, NEST_POISON, (size_t)span.bytes);
        else
            for (int64_t at = 0; at < span.bytes; at++)
                span.start[at] = (char)(span.start[at] ? NEST_POISON : 0);
    }
}

AROUND(kwi_do_command);
kw_status stand_in_kwi_do_command(const kwi_executable *executable, kwi_pass pass, int command,
                                  kwi_timing *timing)
{
    doing.compiled = executable->current;
    doing.schedule = pass.schedule;
    doing.command = &doing.compiled->plan.commands[pass.schedule].at[command];
    if (!command || doing.command->kind == KWG_DO_LAUNCH)
        poison(doing.compiled, !command);
    return real_kwi_do_command(executable, pass, command, timing);
}

/* A kernel function is printed from the first command that has it. */
static const kwg_routine *printed_routine(const kwg_plan *plan, int function)
{
    for (const kwg_commands *list = plan->commands;; list++)
        for (int n = 0; n < list->count; n++)
            if (list->at[n].kind == KWG_DO_LAUNCH && list->at[n].function == function)
                return list->at[n].routine;
}

STAND_IN(kwi_launch);
kw_status stand_in_kwi_launch(kwi_device *device, cl_kernel kernel, const kwi_grid *grid,
                              double *seconds)
{
    const launcher *own = (void *)kernel;
    const kwg_plan *plan = &doing.compiled->plan;
    nest_span buffers[MAX_BUFFERS];
    nest_launch launch = {plan->scheduling.unit,
                          printed_routine(plan, doing.command->function),
                          own->table,
                          buffers,
                          buffer_at,
                          .dice = &nest.dice};
    if (!launch.function->passed)
        launch.table = (*(memory **)(void *)own->table.start)->span;
    for (int n = 0; n < launch.function->buffer_count; n++)
        buffers[n] = own->buffers[n]->span;
    for (int axis = 0; axis < 3; axis++) {
        launch.items[axis] = axis < grid->rank ? (int64_t)grid->local[axis] : 1;
        launch.groups[axis] =
            axis < grid->rank ? (int64_t)grid->global[axis] / launch.items[axis] : 1;
    }
    launch.at_once = ref_between(&nest.dice, 1, grid->local[0] > 1 ? 2 : 5);
    if (nest_run(&launch))
        return kwi_fail(KW_ERROR_DEVICE, "%s", launch.escape.message);
    if (nest.observe)
        nest.observe(plan, doing.schedule, doing.command);
    device->counter[KW_COUNT_LAUNCHES]++;
    if (seconds)
        *seconds += 1e-6;
    return KW_OK;
}
