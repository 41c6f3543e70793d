/* Exchanges of ghost cells. Cells go straight from the block that owns them, so one round serves
 * faces, corners, and ghosts wider than a block; and all cells for one rank go in one message.
 *
 * A message starts with a word that says whether its sender has stopped computing. Its cells are
 * then worthless, and the receiver stops too. */
#include "split/split.h"

#include <inttypes.h>

enum { HEADER = 8, TO_SELF = 0, FROM_SELF = 1, FIRST_REMOTE = 2 };

/* The cells of block `owner` that block `user` needs along one axis. The blocks beside a wall own
 * its halo. */
static void share_axis(const kw_partition *partition, kwi_parcel *parcel, int axis, int64_t width,
                       int64_t owner, int64_t user)
{
    const kw_blocks *blocks = &partition->blocks;
    const int64_t halo = blocks->periodic[axis] ? 0 : parcel->array->symbol.shape.halo[axis];
    const int64_t last = blocks->count[axis] - 1;
    const int64_t owned_begin = kwi_block_start(blocks, axis, owner) - (owner ? 0 : halo);
    const int64_t owned_end = kwi_block_start(blocks, axis, owner + 1) + (owner == last ? halo : 0);
    const int64_t used_begin =
        kwi_block_start(blocks, axis, user) - kwg_max(width, user ? 0 : halo);
    const int64_t used_end =
        kwi_block_start(blocks, axis, user + 1) + kwg_max(width, user == last ? halo : 0);
    parcel->begin[axis] = kwg_max(owned_begin, used_begin) - partition->begin[axis];
    parcel->end[axis] = kwg_min(owned_end, used_end) - partition->begin[axis];
}

static int message_for(const kwi_split *split, kwi_exchange *exchange, int peer, bool outgoing)
{
    for (int n = 0; n < exchange->messages.count; n++)
        if (exchange->messages.at[n].peer == peer && exchange->messages.at[n].outgoing == outgoing)
            return n;
    *KWG_PUSH(kwi_split_arena(split), exchange->messages) =
        (kw_message){NULL, HEADER, peer, outgoing};
    return exchange->messages.count - 1;
}

/* The parcel whose sender is `distance` blocks from its receiver, if there is one. */
static void add_parcel(const kwi_split *split, kwi_exchange *exchange, kw_array *array,
                       const int64_t width[3], const int64_t distance[3], bool outgoing)
{
    const kw_blocks *blocks = &split->partition->blocks;
    kwi_parcel parcel = {.array = array};
    int peer = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t self = blocks->place[axis], count = blocks->count[axis];
        const int64_t other = outgoing ? self - distance[axis] : self + distance[axis];
        if (!blocks->periodic[axis] && (other < 0 || other >= count))
            return;
        share_axis(split->partition, &parcel, axis, width[axis], outgoing ? self : other,
                   outgoing ? other : self);
        peer = (int)(peer * count + (other % count + count) % count);
    }
    if (!kwi_parcel_bytes(&parcel))
        return;
    parcel.message = message_for(split, exchange, peer, outgoing);
    parcel.offset = exchange->messages.at[parcel.message].bytes;
    exchange->messages.at[parcel.message].bytes += kwi_parcel_bytes(&parcel);
    *KWG_PUSH(kwi_split_arena(split), exchange->parcels) = parcel;
}

/* Both ends list their parcels by distance, so that they agree on the order. */
static void add_part(const kwi_split *split, kwi_exchange *exchange, kw_array *array,
                     const int64_t width[3])
{
    const kw_blocks *blocks = &split->partition->blocks;
    int64_t span[3], distance[3];
    for (int axis = 0; axis < 3; axis++)
        span[axis] = kwg_divide_up(width[axis], blocks->global.extent[axis] / blocks->count[axis]);
    for (distance[2] = -span[2]; distance[2] <= span[2]; distance[2]++)
        for (distance[1] = -span[1]; distance[1] <= span[1]; distance[1]++)
            for (distance[0] = -span[0]; distance[0] <= span[0]; distance[0]++)
                for (int way = 0; way < 2 && (distance[0] || distance[1] || distance[2]); way++)
                    add_parcel(split, exchange, array, width, distance, way);
}

kwi_exchange *kwi_exchange_new(kwi_split *split, int64_t (*widths)[3])
{
    kwi_split_plan *plan = split->plan;
    kwg_arena *arena = kwi_split_arena(split);
    kwi_exchange *exchange = KWG_NEW(arena, kwi_exchange, 1);
    kwg_text text = {.arena = arena};
    message_for(split, exchange, split->partition->rank, true);
    message_for(split, exchange, split->partition->rank, false);
    for (int n = 0; n < plan->parts.count; n++) {
        const int64_t *width = widths[n];
        kw_array *array = plan->parts.at[n].array;
        if (!width[0] && !width[1] && !width[2])
            continue;
        add_part(split, exchange, array, width);
        kwg_print(&text, "%s%s", text.length ? ", " : "", array->label.text);
        for (int axis = 0; axis < 3; axis++) {
            plan->hash = kwg_mix(kwg_mix(plan->hash, (uint64_t)n), (uint64_t)width[axis]);
            if (width[axis])
                kwg_print(&text, " %" PRId64 " along %c", width[axis], "ijk"[axis]);
        }
    }
    if (!text.length)
        return NULL;
    size_t sent = 0, bytes = 0;
    for (int n = 0; n < exchange->messages.count; n++) {
        kw_message *message = &exchange->messages.at[n];
        if (message->bytes > INT32_MAX)
            kwg_refuse(arena->escape, KW_ERROR_LIMIT,
                       "the ghost cells for one rank take %zu bytes, and a message at most %d",
                       message->bytes, INT32_MAX);
        message->data = n == FROM_SELF ? exchange->messages.at[TO_SELF].data
                                       : kwg_alloc(arena, message->bytes, 1);
        sent += n >= FIRST_REMOTE && message->outgoing;
        bytes += n >= FIRST_REMOTE && message->outgoing ? message->bytes : 0;
    }
    kwg_print(&text, "; this rank sends %zu bytes in %zu message%s", bytes, sent,
              sent == 1 ? "" : "s");
    exchange->description = kwg_string(&text);
    return exchange;
}

static void copy_parcels(kwi_split *split, const kwi_exchange *exchange, bool outgoing)
{
    for (int n = 0; n < exchange->parcels.count && !split->ended; n++) {
        const kwi_parcel *parcel = &exchange->parcels.at[n];
        const kw_message *message = &exchange->messages.at[parcel->message];
        if (message->outgoing == outgoing)
            kwi_split_fail(
                split, kwi_parcel_copy(parcel, (char *)message->data + parcel->offset, outgoing));
    }
}

void kwi_exchange_send(kwi_split *split, const kwi_exchange *exchange)
{
    const kw_transport *transport = &split->partition->transport;
    const int count = exchange->messages.count;
    copy_parcels(split, exchange, true);
    for (int n = FIRST_REMOTE; n < count; n++)
        *(char *)exchange->messages.at[n].data = (char)split->ended;
    kwi_split_abandon(split, transport->post(transport->data, exchange->messages.at + FIRST_REMOTE,
                                             count - FIRST_REMOTE));
}

void kwi_exchange_receive(kwi_split *split, const kwi_exchange *exchange)
{
    const kw_transport *transport = &split->partition->transport;
    kwi_split_abandon(split, transport->wait(transport->data));
    for (int n = FIRST_REMOTE; n < exchange->messages.count && !split->ended; n++)
        if (*(const char *)exchange->messages.at[n].data) {
            split->ended = true;
            split->ending = UINT64_MAX;
        }
    copy_parcels(split, exchange, false);
}
