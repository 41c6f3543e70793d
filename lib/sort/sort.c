/* A radix sort from the lowest byte up, written as formulas.
 *
 * A point takes a chunk of neighbouring keys. In each pass the chunks count their digits, a running
 * sum turns the counts into places, and the chunks move their keys there in order. Passes come in
 * pairs, to a second buffer and back. Digits are those of a key's distance from the least one, and
 * a pair does nothing if no distance reaches its digits: so few bins take one pair. */
#include "data/array.h"
#include "data/scalar.h"
#include "run/sequence.h"

#include <kernweave.h>
#include <stdio.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, CHUNK = 1024, TEXT_SIZE = 512 };

static const char survey_text[] =
    "least = minimum(code(from)); spread = maximum(code(from)) - least";

static const char count_text[] = "if (spread >> (shift & ~8)) {"
                                 "    for (int d = 0; d < digits; d++) places[d,i] = 0;"
                                 "    for (long q = chunk*i; q < min(chunk*(i + 1), n); q++)"
                                 "        places[(code(from[q]) - least) >> shift & 255,i] += 1;"
                                 "}";

static const char scan_text[] = "if (spread >> (shift & ~8)) {"
                                "    int before = 0;"
                                "    for (long c = 0; c < extent(places, 1); c++)"
                                "        {places[i,c], before} = {before, before + places[i,c]};"
                                "    totals = before;"
                                "}";

static const char start_text[] = "int before = 0;"
                                 "for (int d = 0; d < digits; d++) before += d < i ? totals[d] : 0;"
                                 "starts = before";

#define MOVE_TEXT(also)                                                                            \
    "if (spread >> (shift & ~8))"                                                                  \
    "    for (long q = chunk*i; q < min(chunk*(i + 1), n); q++) {"                                 \
    "        let key = from[q], d = (code(key) - least) >> shift & 255;"                           \
    "        let place = starts[d] + places[d,i];"                                                 \
    "        places[d,i] += 1; to[place] = key;" also "    }"

typedef struct sorter {
    kw_sequence *sequence;
    kw_context *context;
    int64_t count, chunks;
    kw_array *keys[2], *values[2]; /* the caller's, and the second buffers */
    kw_array *places, *totals, *starts;
    kw_scalar *least, *spread, *shift;
    char code[TEXT_SIZE]; /* defines an unsigned integer that has the keys' order */
} sorter;

static void define_code(sorter *s, kw_type type)
{
    const int bits = kwg_type_size(type) == 8 ? 64 : 32;
    const char *sign = bits == 64 ? "0x8000000000000000ul" : "0x80000000u";
    if (kwg_is_float(type))
        snprintf(s->code, sizeof s->code,
                 "let code(x) = isnan(x) ? ~u%d(0) : x < 0 ? ~as_u%d(x) : as_u%d(x) | %s;", bits,
                 bits, bits, sign);
    else
        snprintf(s->code, sizeof s->code, "let code(x) = u%d(x) + %s;", bits,
                 kwg_is_signed(type) ? sign : "0");
}

/* Reads the buffers of one `side`. A mistake sticks to the kernel, and so reaches the sequence. */
static kw_status add_kernel(const sorter *s, const char *name, const char *text, int side,
                            int64_t points, int lanes)
{
    kw_kernel *kernel = kw_kernel_new(s->context, name);
    if (!kernel)
        return kwi_last_status();
    kw_kernel_bindings_only(kernel, true);
    kw_kernel_bind(kernel, "from", s->keys[side]);
    kw_kernel_bind(kernel, "to", s->keys[!side]);
    if (s->values[0]) {
        kw_kernel_bind(kernel, "values_from", s->values[side]);
        kw_kernel_bind(kernel, "values_to", s->values[!side]);
    }
    kw_kernel_bind(kernel, "n", kw_extent(s->keys[0], 0));
    kw_kernel_bind(kernel, "chunk", CHUNK);
    kw_kernel_bind(kernel, "digits", DIGITS);
    kw_kernel_bind(kernel, "places", s->places);
    kw_kernel_bind(kernel, "totals", s->totals);
    kw_kernel_bind(kernel, "starts", s->starts);
    kw_kernel_bind(kernel, "least", s->least);
    kw_kernel_bind(kernel, "spread", s->spread);
    if (s->shift)
        kw_kernel_bind(kernel, "shift", s->shift);
    kw_kernel_formula(kernel, s->code);
    kw_kernel_formula(kernel, text);
    kw_kernel_domain(kernel, kw_1d(points));
    kw_kernel_width(kernel, lanes);
    /* The places are a permutation of the keys that were counted, whatever those are. */
    kw_kernel_checks(kernel, false);
    kw_kernel_independent(kernel, true);
    const kw_status status = kw_sequence_kernel(s->sequence, kernel);
    kw_kernel_free(kernel);
    return status;
}

/* The shift is a scalar, so that all passes have the same code. */
static kw_status add_pass(sorter *s, int pass)
{
    const char *move_text =
        s->values[0] ? MOVE_TEXT("values_to[place] = values_from[q];") : MOVE_TEXT("");
    s->shift = kwi_scalar_new_unlisted(s->context, KW_I32);
    const bool failed = !s->shift || kw_scalar_set(s->shift, pass * DIGIT_BITS) ||
                        add_kernel(s, "sort: count", count_text, pass % 2, s->chunks, 1) ||
                        add_kernel(s, "sort: scan", scan_text, pass % 2, DIGITS, 0) ||
                        add_kernel(s, "sort: start", start_text, pass % 2, DIGITS, 0) ||
                        add_kernel(s, "sort: move", move_text, pass % 2, s->chunks, 1);
    kw_scalar_free(s->shift);
    return failed ? kwi_last_status() : KW_OK;
}

static kw_array *second_buffer(const sorter *s, const kw_array *of)
{
    return kw_array_new(s->context, NULL, of->symbol.type,
                        kw_components(kw_1d(s->count), of->symbol.shape.components));
}

static bool allocate(sorter *s)
{
    const kw_type code = kwg_type_size(s->keys[0]->symbol.type) == 8 ? KW_U64 : KW_U32;
    return (s->keys[1] = second_buffer(s, s->keys[0])) &&
           (!s->values[0] || (s->values[1] = second_buffer(s, s->values[0]))) &&
           (s->places = kw_array_new(s->context, NULL, KW_I32, kw_2d(DIGITS, s->chunks))) &&
           (s->totals = kw_array_new(s->context, NULL, KW_I32, kw_1d(DIGITS))) &&
           (s->starts = kw_array_new(s->context, NULL, KW_I32, kw_1d(DIGITS))) &&
           (s->least = kwi_scalar_new_unlisted(s->context, code)) &&
           (s->spread = kwi_scalar_new_unlisted(s->context, code));
}

/* Setup knows whether two arrays meet: then a kernel that reverses one into the other races. */
static kw_status check_apart(kw_array *keys, kw_array *values)
{
    if (keys->root->storage != values->root->storage)
        return KW_OK;
    kw_kernel *probe = kw_kernel_new(keys->symbol.context, "sort");
    if (!probe)
        return kwi_last_status();
    kw_kernel_bindings_only(probe, true);
    kw_kernel_bind(probe, "keys", keys);
    kw_kernel_bind(probe, "values", values);
    kw_kernel_formula(probe, "keys = sum_entries(values[extent(keys, 0) - 1 - i]) > 0");
    const kw_status status = kw_kernel_source(probe) ? KW_OK : kwi_last_status();
    kw_kernel_free(probe);
    return status != KW_ERROR_HAZARD ? status
                                     : kwi_fail(status, "cannot sort: %s and %s overlap",
                                                keys->label.text, values->label.text);
}

static kw_status check_arrays(kw_array *keys, kw_array *values)
{
    const kw_shape *shape = &keys->symbol.shape;
    if (shape->rank != 1 || shape->components != 1)
        return kwi_fail(KW_ERROR_SHAPE,
                        "cannot sort: keys have one axis and one component, but %s is %s",
                        keys->label.text, kwg_describe_shape(shape).text);
    if (shape->extent[0] > INT32_MAX)
        return kwi_fail(KW_ERROR_LIMIT, "cannot sort: %s has more than %d keys", keys->label.text,
                        INT32_MAX);
    if (values &&
        (values->symbol.shape.rank != 1 || values->symbol.shape.extent[0] != shape->extent[0]))
        return kwi_fail(
            KW_ERROR_SHAPE,
            "cannot sort: each key needs one cell of values, but %s is %s, and %s is %s",
            keys->label.text, kwg_describe_shape(shape).text, values->label.text,
            kwg_describe_shape(&values->symbol.shape).text);
    if (keys->temporary || (values && values->temporary))
        return kwi_fail(KW_ERROR_ARGUMENT, "cannot sort: %s is a temporary",
                        (keys->temporary ? keys : values)->label.text);
    return values ? check_apart(keys, values) : KW_OK;
}

static kw_status record(kw_sequence *sequence, kw_array *keys, kw_array *values)
{
    const int64_t count = keys->symbol.shape.extent[0];
    sorter s = {sequence,       keys->symbol.context, count, kwg_divide_up(count, CHUNK),
                .keys = {keys}, .values = {values}};
    if (count < 2 || kw_scope_begin(s.context))
        return count < 2 ? KW_OK : kwi_last_status();
    const kw_type type = kwg_value_type(keys->symbol.type);
    define_code(&s, type);
    kw_status status =
        allocate(&s) ? add_kernel(&s, "sort: survey", survey_text, 0, count, 0) : kwi_last_status();
    for (int pass = 0; pass < kwg_max(2, kwg_type_size(type)) && !status; pass++)
        status = add_pass(&s, pass);
    kw_scope_end(s.context);
    kw_array *const own[] = {s.keys[1], s.values[1], s.places, s.totals, s.starts};
    for (size_t n = 0; n < KWG_COUNT(own); n++)
        kw_array_free(own[n]);
    kw_scalar_free(s.least);
    kw_scalar_free(s.spread);
    return status;
}

kw_status kw_sequence_sort(kw_sequence *sequence, kw_array *keys, kw_array *values)
{
    if (kwi_sequence_enter_with(sequence, (kwi_symbol *)keys, "array") ||
        (values && kwi_sequence_enter_with(sequence, (kwi_symbol *)values, "array")))
        return kwi_last_status();
    const kw_status status = check_arrays(keys, values);
    return kwi_sequence_fail(sequence, status ? status : record(sequence, keys, values));
}

kw_status kw_array_sort(kw_array *keys, kw_array *values)
{
    kw_sequence *sequence =
        kwi_array_enter(keys) ? NULL : kw_sequence_new(keys->symbol.context, "sort");
    if (!sequence)
        return kwi_last_status();
    kw_status status = kw_sequence_sort(sequence, keys, values);
    if (!status)
        status = kw_sequence_run(sequence, 1);
    kw_sequence_free(sequence);
    return status;
}
