/* Partitions, and the hooks by which a split sequence stands in front of its local one. */
#include "base/shape.h"
#include "expr/random.h"
#include "runtime/processor.h"
#include "split/split.h"

#include <stdlib.h>

kw_status kw_partition_share_cache(kw_context *context, int processes)
{
    if (kwi_context_enter(context))
        return kwi_last_status();
    if (processes < 1)
        return kwi_fail(KW_ERROR_ARGUMENT, "%d processes cannot share a cache", processes);
    int64_t *property = context->device.target.property;
    if (property[KW_PROPERTY_TYPE] != KW_CPU)
        return KW_OK;
    const kwi_cache_sizes sizes =
        kwi_processor_caches(KWI_CACHE_FOLDER, property[KW_PROPERTY_CORES] * processes);
    property[KW_PROPERTY_CACHE] = sizes.last_level / processes;
    kwi_context_stamp(context, &context->changed);
    return KW_OK;
}

static kw_status check_blocks(const kw_blocks *blocks, const kw_transport *transport)
{
    if (!blocks || !transport || !transport->post || !transport->wait || !transport->combine)
        return kwi_fail(KW_ERROR_ARGUMENT, "a partition needs its blocks and a whole transport");
    const kw_shape *global = &blocks->global;
    bool valid = global->rank >= 1 && global->rank <= 3;
    double ranks = 1;
    for (int axis = 0; axis < 3; axis++) {
        ranks *= blocks->count[axis];
        valid &= blocks->place[axis] >= 0 && blocks->place[axis] < blocks->count[axis] &&
                 blocks->count[axis] <= global->extent[axis] && ranks < INT32_MAX &&
                 (axis < global->rank || (global->extent[axis] == 1 && !blocks->periodic[axis]));
    }
    return valid ? KW_OK
                 : kwi_fail(KW_ERROR_SHAPE, "the blocks of a partition must have cells, and this "
                                            "process's place must be among them");
}

kw_partition *kw_partition_new(kw_context *context, const kw_blocks *blocks,
                               const kw_transport *transport)
{
    if (kwi_context_enter(context) || check_blocks(blocks, transport))
        return kwi_unmade("partition");
    kw_partition *partition = calloc(1, sizeof *partition);
    if (!partition)
        return kwi_out_of_memory(), kwi_unmade("partition");
    *partition = (kw_partition){context, *blocks, *transport, .size = 1, .references = 1};
    for (int axis = 0; axis < 3; axis++) {
        partition->begin[axis] = kwi_block_start(blocks, axis, blocks->place[axis]);
        partition->extent[axis] =
            kwi_block_start(blocks, axis, blocks->place[axis] + 1) - partition->begin[axis];
        partition->rank += partition->size * blocks->place[axis];
        partition->size *= blocks->count[axis];
    }
    partition->first_point = kwi_scalar_new_unlisted(context, KW_I64);
    if (!partition->first_point) {
        free(partition);
        return kwi_unmade("partition");
    }
    kwi_scalar_store(partition->first_point, kwi_point_number(partition->begin));
    partition->next = context->partitions;
    context->partitions = partition;
    kwi_context_stamp(context, &context->changed);
    return partition;
}

static void release(kw_partition *partition)
{
    if (!--partition->references)
        free(partition);
}

void kw_partition_free(kw_partition *partition)
{
    if (!partition)
        return;
    kw_context *context = partition->context;
    kwi_context_settle(context);
    kw_partition **link = &context->partitions;
    while (*link != partition)
        link = &(*link)->next;
    *link = partition->next;
    kwi_context_stamp(context, &context->changed);
    kwi_symbol_give_up(&partition->first_point->symbol);
    partition->freed = true;
    release(partition);
}

kw_shape kw_partition_shape(const kw_partition *partition)
{
    return partition ? kwi_block_shape(partition) : kwi_shape_of_null();
}

kw_shape kw_partition_shared(kw_shape shape)
{
    return kwi_shared_shape(shape);
}

kw_status kw_partition_is_part(const kw_partition *partition, const kw_array *array, bool *is_part)
{
    if (!partition || !array)
        return kwi_fail_null(partition ? "array" : "partition");
    if (!is_part)
        return kwi_fail(KW_ERROR_ARGUMENT, "the place for the answer is NULL");
    const char *doubt = kwi_shape_doubt(partition, &array->symbol.shape);
    *is_part = kwi_is_part(partition, &array->symbol.shape);
    return doubt ? kwi_fail(KW_ERROR_SHAPE, "%s %s", array->label.text, doubt) : KW_OK;
}

static const char *text_of(kw_sequence *sequence, kwi_text text)
{
    kwi_split *split = sequence->split;
    if (!sequence->replaying && kwi_split_prepare(split))
        return NULL;
    return text == KWI_EXPLANATION ? kwi_split_explain(split)
                                   : kwi_executable_text(&split->local->executable, text);
}

static void forget(kw_sequence *sequence, bool for_good)
{
    kwi_split *split = sequence->split;
    kwi_split_plan_free(split);
    if (!for_good)
        return;
    kw_sequence_free(split->local);
    release(split->partition);
    free(split);
}

kw_sequence *kw_partition_sequence_new(kw_partition *partition, const char *name)
{
    static const kwi_split_hooks hooks = {kwi_split_run, text_of, forget};
    if (!partition)
        return kwi_fail_null("partition"), kwi_unmade("sequence");
    kw_sequence *local = kw_sequence_new(partition->context, name);
    kw_sequence *sequence = local ? kw_sequence_new(partition->context, name) : NULL;
    kwi_split *split = sequence ? calloc(1, sizeof *split) : NULL;
    if (!split) {
        if (sequence)
            kwi_out_of_memory();
        kw_sequence_free(sequence);
        kw_sequence_free(local);
        return kwi_unmade("sequence");
    }
    *split = (kwi_split){partition, sequence, local, .plan = NULL};
    partition->references++;
    sequence->executable.partition = local->executable.partition = partition;
    sequence->split = split;
    sequence->split_hooks = &hooks;
    sequence->local = local;
    return sequence;
}
