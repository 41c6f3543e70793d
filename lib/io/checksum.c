/* Four independent chains of multiplications keep up with memory, as zlib's CRC does not. */
#include "checksum.h"

#include <endian.h>
#include <string.h>

/* One to one in either argument. */
static inline uint64_t mix(uint64_t state, uint64_t word)
{
    const uint64_t product = (state + word + 1) * 0x9e3779b97f4a7c15;
    return product ^ product >> 29;
}

static inline uint64_t word_at(const unsigned char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static void add_blocks(uint64_t lanes[KWI_CHECKSUM_LANES], const unsigned char *at, size_t blocks)
{
    uint64_t a = lanes[0], b = lanes[1], c = lanes[2], d = lanes[3];
    for (; blocks; blocks--, at += KWI_CHECKSUM_BLOCK) {
        a = mix(a, word_at(at));
        b = mix(b, word_at(at + 8));
        c = mix(c, word_at(at + 16));
        d = mix(d, word_at(at + 24));
    }
    lanes[0] = a;
    lanes[1] = b;
    lanes[2] = c;
    lanes[3] = d;
}

void kwi_checksum_add(kwi_checksum *sum, const void *data, size_t bytes)
{
    for (const unsigned char *at = data; bytes;) {
        const size_t held = sum->bytes % KWI_CHECKSUM_BLOCK, room = KWI_CHECKSUM_BLOCK - held;
        size_t taken = bytes < room ? bytes : room;
        if (taken == KWI_CHECKSUM_BLOCK) {
            taken = bytes - bytes % KWI_CHECKSUM_BLOCK;
            add_blocks(sum->lanes, at, taken / KWI_CHECKSUM_BLOCK);
        } else {
            memcpy(sum->pending + held, at, taken);
            add_blocks(sum->lanes, sum->pending, taken == room);
        }
        at += taken;
        bytes -= taken;
        sum->bytes += taken;
    }
}

uint64_t kwi_checksum_value(const kwi_checksum *sum)
{
    static const unsigned char zeros[KWI_CHECKSUM_BLOCK];
    kwi_checksum padded = *sum;
    kwi_checksum_add(&padded, zeros, KWI_CHECKSUM_BLOCK - sum->bytes % KWI_CHECKSUM_BLOCK);
    uint64_t value = sum->bytes;
    for (int lane = 0; lane < KWI_CHECKSUM_LANES; lane++)
        value = mix(value, padded.lanes[lane]);
    return value;
}
