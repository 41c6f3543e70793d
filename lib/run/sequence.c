/* Recording a sequence, and its options. */
#include "run/sequence.h"

#include "data/scalar.h"
#include "kernel/kernel.h"
#include "run/merger.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TILE_DEPTH = 1 << 16 };

kw_status kwi_sequence_enter_idle(const kw_sequence *sequence)
{
    if (!sequence)
        return kwi_fail_null("sequence");
    const kw_status status = kwi_context_enter(sequence->executable.context);
    if (status || !sequence->replaying)
        return status;
    return kwi_fail(KW_ERROR_STATE, "%s cannot be changed or run by one of its own host calls",
                    kwg_describe_name(sequence->executable.name, "sequence").text);
}

kw_status kwi_sequence_enter(kw_sequence *sequence)
{
    const kw_status status = kwi_sequence_enter_idle(sequence);
    return status ? status : kwi_executable_mistake(&sequence->executable);
}

kw_status kwi_sequence_fail(kw_sequence *sequence, kw_status status)
{
    if (!sequence || kwi_context_enter(sequence->executable.context) || sequence->replaying)
        return status;
    return kwi_executable_fail(&sequence->executable, status);
}

kw_status kw_sequence_refuse(kw_sequence *sequence, kw_status status)
{
    return kwi_sequence_fail(sequence, status);
}

void kwi_step_release(const kwi_step *step)
{
    if (step->kernel)
        kwi_kernel_release(step->kernel);
    if (step->merger)
        kwi_merger_release(step->merger);
    if (step->array)
        kwi_symbol_release(&step->array->symbol);
    if (step->other)
        kwi_symbol_release(&step->other->symbol);
    if (step->condition)
        kwi_symbol_release(&step->condition->symbol);
    if (step->hand_written)
        kwi_hand_written_free(step->hand_written);
}

void kwi_sequence_forget(kw_sequence *sequence)
{
    if (sequence->split)
        sequence->split_hooks->forget(sequence, false);
    for (int n = 0; n < sequence->executable.step_count; n++)
        kwi_step_release(&sequence->executable.steps[n]);
    kwi_executable_clear(&sequence->executable);
    kwi_profile_clear(&sequence->profile);
    if (sequence->hooks.forget)
        sequence->hooks.forget(sequence);
}

static void destroy(kw_sequence *sequence)
{
    *sequence->link = sequence->next;
    if (sequence->next)
        sequence->next->link = sequence->link;
    kwi_sequence_forget(sequence);
    if (sequence->split)
        sequence->split_hooks->forget(sequence, true);
    kwi_executable_close(&sequence->executable);
    free(sequence);
}

/* A sequence that a host call frees while it runs, or waits its turn, is left for kw_close. */
void kw_sequence_free(kw_sequence *sequence)
{
    if (!sequence)
        return;
    kwi_context_settle(sequence->executable.context);
    if (!sequence->replaying && !kw_sequence_running(sequence))
        destroy(sequence);
}

static void close_all(kw_context *context)
{
    kwi_worker_close(context);
    while (context->sequences)
        destroy(context->sequences); /* NOLINT(clang-analyzer-unix.Malloc): it unlinks itself */
}

kw_sequence *kw_sequence_new(kw_context *context, const char *name)
{
    if (kwi_context_enter(context) || kwi_worker_open(context))
        return kwi_unmade("sequence");
    context->hooks.close_sequences = close_all;
    kw_sequence *sequence = calloc(1, sizeof *sequence);
    if (!sequence || kwi_executable_open(&sequence->executable, context, name)) {
        free(sequence);
        return kwi_out_of_memory(), kwi_unmade("sequence");
    }
    sequence->executable.replayed = true;
    sequence->executable.tiling.wanted = sequence->tuned = true;
    sequence->next = context->sequences;
    sequence->link = &context->sequences;
    if (sequence->next)
        sequence->next->link = &sequence->next;
    context->sequences = sequence;
    return sequence;
}

kw_status kw_sequence_clear(kw_sequence *sequence)
{
    const kw_status status = kwi_sequence_enter_idle(sequence);
    if (!status)
        kwi_sequence_forget(sequence);
    return status;
}

kw_status kwi_sequence_record(kw_sequence *sequence, kwi_step step)
{
    const kw_status status = kwi_executable_append(&sequence->executable, step);
    if (status)
        return kwi_sequence_fail(sequence, status);
    if (step.kernel)
        kwi_kernel_keep(step.kernel);
    if (step.merger)
        step.merger->references++;
    if (step.array)
        kwi_symbol_keep(&step.array->symbol);
    if (step.condition)
        kwi_symbol_keep(&step.condition->symbol);
    if (step.other)
        kwi_symbol_keep(&step.other->symbol);
    return KW_OK;
}

kw_status kw_sequence_kernel(kw_sequence *sequence, kw_kernel *kernel)
{
    if (kwi_sequence_enter(sequence) || kwi_executable_admit_kernel(&sequence->executable, kernel))
        return kwi_sequence_fail(sequence, kwi_last_status());
    return kwi_sequence_record(sequence, (kwi_step){KWI_KERNEL, .kernel = kernel});
}

kw_status kw_sequence_merger(kw_sequence *sequence, kw_merger *merger)
{
    if (kwi_sequence_enter(sequence) || kwi_executable_admit_merger(&sequence->executable, merger))
        return kwi_sequence_fail(sequence, kwi_last_status());
    return kwi_sequence_record(sequence, (kwi_step){KWI_MERGER, .merger = merger});
}

kw_status kwi_sequence_enter_with(kw_sequence *sequence, const kwi_symbol *symbol, const char *kind)
{
    const kw_status status = kwi_sequence_enter(sequence);
    if (status)
        return status;
    return kwi_sequence_fail(
        sequence,
        symbol ? kwi_executable_admit(&sequence->executable, symbol->context, kind, symbol->name)
               : kwi_fail_null(kind));
}

static kw_status enter_with_array(kw_sequence *sequence, const kw_array *array)
{
    return kwi_sequence_enter_with(sequence, (const kwi_symbol *)array, "array");
}

kw_status kw_sequence_swap(kw_sequence *sequence, kw_array *a, kw_array *b)
{
    if (enter_with_array(sequence, a) || enter_with_array(sequence, b) ||
        kwi_array_check_swap(a, b))
        return kwi_sequence_fail(sequence, kwi_last_status());
    return kwi_sequence_record(sequence, (kwi_step){KWI_SWAP, .array = a, .other = b});
}

kw_status kwi_sequence_until(kw_sequence *sequence, kw_scalar *condition)
{
    const kw_status status = kwi_sequence_enter_with(sequence, (kwi_symbol *)condition, "scalar");
    return status ? status
                  : kwi_sequence_record(sequence, (kwi_step){KWI_UNTIL, .condition = condition});
}

kw_status kw_sequence_write(kw_sequence *sequence, kw_array *array, const void *host, size_t bytes)
{
    if (enter_with_array(sequence, array) || kwi_array_check_transfer(array, host, bytes))
        return kwi_sequence_fail(sequence, kwi_last_status());
    return kwi_sequence_record(sequence,
                               (kwi_step){KWI_WRITE, .array = array, .from = host, .bytes = bytes});
}

kw_status kw_sequence_read(kw_sequence *sequence, kw_array *array, void *host, size_t bytes)
{
    if (enter_with_array(sequence, array) || kwi_array_check_transfer(array, host, bytes))
        return kwi_sequence_fail(sequence, kwi_last_status());
    return kwi_sequence_record(sequence,
                               (kwi_step){KWI_READ, .array = array, .to = host, .bytes = bytes});
}

static kw_status record_call(kw_sequence *sequence, kwi_step step)
{
    const kw_status status = kwi_sequence_enter(sequence);
    if (status)
        return status;
    return step.call ? kwi_sequence_record(sequence, step)
                     : kwi_sequence_fail(sequence, kwi_fail(KW_ERROR_ARGUMENT,
                                                            "the host call's function is NULL"));
}

kw_status kw_sequence_call(kw_sequence *sequence, kw_host_call *call, void *data)
{
    return record_call(sequence, (kwi_step){KWI_CALL, .call = call, .data = data});
}

kw_status kw_sequence_overlap(kw_sequence *sequence, kw_host_call *call, void *data)
{
    return record_call(sequence, (kwi_step){KWI_OVERLAP, .call = call, .data = data});
}

static kw_status request_tiling(kw_sequence *sequence, kwg_tiling_request request)
{
    const kwg_tiling_request *old = &sequence->executable.tiling;
    sequence->executable.revision += request.wanted != old->wanted || request.depth != old->depth ||
                                     memcmp(request.extent, old->extent, sizeof old->extent) != 0;
    sequence->executable.tiling = request;
    return KW_OK;
}

kw_status kw_sequence_tiling(kw_sequence *sequence, bool tile)
{
    if (kwi_sequence_enter(sequence))
        return kwi_last_status();
    kwg_tiling_request request = sequence->executable.tiling;
    request.wanted = tile;
    return request_tiling(sequence, request);
}

kw_status kw_sequence_tile_extents(kw_sequence *sequence, int64_t i, int64_t j, int64_t k,
                                   int depth)
{
    if (kwi_sequence_enter(sequence))
        return kwi_last_status();
    const int64_t least = kwg_min(i, kwg_min(j, k)), most = kwg_max(i, kwg_max(j, k));
    if (least < 0 || most > KWG_MAX_EXTENT || depth < 0 || depth > MAX_TILE_DEPTH)
        return kwi_fail(KW_ERROR_ARGUMENT,
                        "tiles cannot be %" PRId64 " cells wide and %d replays deep: an extent "
                        "runs from 0 to 2^40, and the depth from 0 to %d",
                        least < 0 ? least : most, depth, MAX_TILE_DEPTH);
    const int64_t whole = most ? KWG_MAX_EXTENT : 0;
    return request_tiling(sequence,
                          (kwg_tiling_request){sequence->executable.tiling.wanted,
                                               {i ? i : whole, j ? j : whole, k ? k : whole},
                                               depth});
}

kw_status kw_sequence_tile_size(kw_sequence *sequence, int64_t extent, int depth)
{
    return kw_sequence_tile_extents(sequence, extent, extent, extent, depth);
}

kw_status kw_sequence_tuning(kw_sequence *sequence, bool tune)
{
    const kw_status status = kwi_sequence_enter(sequence);
    if (!status)
        sequence->tuned = tune;
    return status;
}

kw_status kw_sequence_timing(kw_sequence *sequence, bool time)
{
    if (kwi_sequence_enter(sequence))
        return kwi_last_status();
    if (time)
        kwi_profile_clear(&sequence->profile);
    sequence->timed = time;
    return sequence->local ? kw_sequence_timing(sequence->local, time) : KW_OK;
}

/* For a long run, and for a single replay. */
kw_status kw_sequence_setup(kw_sequence *sequence)
{
    if (sequence && sequence->split)
        return kwi_sequence_enter_idle(sequence) ? kwi_last_status()
                                                 : sequence->split_hooks->run(sequence, 0, true);
    if (kwi_sequence_enter(sequence) || kwi_executable_plan(&sequence->executable))
        return kwi_last_status();
    kwi_chosen chosen = kwi_choose_schedule(sequence, INT64_MAX, INT64_MAX);
    if (kwi_build_schedule(sequence, &chosen))
        return kwi_last_status();
    chosen = kwi_choose_schedule(sequence, 1, 1);
    return kwi_build_schedule(sequence, &chosen);
}

/* A host call may look inside its own sequence. */
static kw_status enter_to_look(const kw_sequence *sequence)
{
    return sequence ? kwi_context_enter(sequence->executable.context) : kwi_fail_null("sequence");
}

int kw_sequence_launches(kw_sequence *sequence)
{
    return enter_to_look(sequence) ? -1 : kwi_executable_launches(&sequence->executable);
}

static const char *text_of(kw_sequence *sequence, kwi_text text)
{
    if (enter_to_look(sequence))
        return NULL;
    return sequence->split ? sequence->split_hooks->text(sequence, text)
                           : kwi_executable_text(&sequence->executable, text);
}

const char *kw_sequence_source(kw_sequence *sequence)
{
    return text_of(sequence, KWI_SOURCE);
}

const char *kw_sequence_explain(kw_sequence *sequence)
{
    return text_of(sequence, KWI_EXPLANATION);
}

const char *kw_sequence_graphviz(kw_sequence *sequence)
{
    return text_of(sequence, KWI_GRAPHVIZ);
}
