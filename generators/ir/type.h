/* Element types, and C's rules for combining them. */
#ifndef KWG_TYPE_H
#define KWG_TYPE_H

#include <kernweave/base.h>

/* The types of values. KW_F16 follows them: a body holds one only as its 16 bits, between an access
 * and a conversion from or to KW_F32, and it counts as no float. */
enum { KWG_TYPE_COUNT = KW_F64 + 1 };

/* The type of a condition after lowering: an int, or a vector of ints that are 0 or -1. */
#define KWG_BOOL ((kw_type)(KW_F16 + 1))

bool kwg_type_is_valid(kw_type type);     /* for a value */
kw_type kwg_value_type(kw_type cell);     /* what a cell is read as */
const char *kwg_type_fault(kw_type type); /* follows the number of a type that is not valid */
bool kwg_is_float(kw_type type);
bool kwg_is_signed(kw_type type); /* a signed integer */
int kwg_type_size(kw_type type);
const char *kwg_type_name(kw_type type);   /* "f32" */
const char *kwg_opencl_type(kw_type type); /* "float" */
kw_type kwg_integer_type(int size, bool is_signed);

kw_type kwg_promote(kw_type type);
kw_type kwg_common_type(kw_type a, kw_type b);

/* A constant is held in 64 bits: an integer extended by its sign, a float of either type as the
 * bits of a double. */
uint64_t kwg_real_bits(double value);
double kwg_bits_real(uint64_t bits);
uint64_t kwg_convert_constant(uint64_t bits, kw_type from, kw_type to);

/* Between that form and an element in memory. */
uint64_t kwg_load_constant(const void *from, kw_type type);
void kwg_store_constant(void *to, kw_type type, uint64_t bits);

#endif
