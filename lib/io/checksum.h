/* The checksum of format 1, which must never change. It does not depend on how the bytes are cut
 * into calls, and a change within one 8-byte word always changes it. */
#ifndef KWI_IO_CHECKSUM_H
#define KWI_IO_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

enum { KWI_CHECKSUM_LANES = 4, KWI_CHECKSUM_BLOCK = 8 * KWI_CHECKSUM_LANES };

/* Starts zeroed. */
typedef struct kwi_checksum {
    uint64_t lanes[KWI_CHECKSUM_LANES], bytes;
    unsigned char pending[KWI_CHECKSUM_BLOCK];
} kwi_checksum;

void kwi_checksum_add(kwi_checksum *sum, const void *data, size_t bytes);
uint64_t kwi_checksum_value(const kwi_checksum *sum);

#endif
