/* A slice as a plot. Its cells pass by once, into bins of one or more cells: a plane's bin keeps
 * its first cell's value, and a curve's the least and the greatest. The range covers all cells. */
#include "calls.h"
#include "checksum.h"
#include "picture.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In pixels, along the plot's longer side. */
enum { LEAST_SIDE = 384, MOST_SIDE = 2048, CURVE_BINS = 512, PEN = 2 };

typedef struct plot {
    const kwi_ranks *ranks;
    kwi_field field;
    kwi_cells cells;
    bool curves;
    int across, up;        /* the axes */
    int64_t cells_per_bin; /* along each */
    int columns, rows;     /* of bins; a curve has two rows */
    double range[2], *bins;
    void *room;     /* for one piece */
    double *values; /* likewise */
} plot;

static double half_value(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? (double)NAN : HUGE_VAL)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double value_at(const void *data, kw_type type, size_t n)
{
    switch (type) {
    case KW_I8:
        return ((const int8_t *)data)[n];
    case KW_I16:
        return ((const int16_t *)data)[n];
    case KW_I32:
        return ((const int32_t *)data)[n];
    case KW_I64:
        return (double)((const int64_t *)data)[n];
    case KW_U8:
        return ((const uint8_t *)data)[n];
    case KW_U16:
        return ((const uint16_t *)data)[n];
    case KW_U32:
        return ((const uint32_t *)data)[n];
    case KW_U64:
        return (double)((const uint64_t *)data)[n];
    case KW_F32:
        return (double)((const float *)data)[n];
    case KW_F64:
        return ((const double *)data)[n];
    case KW_F16:
        return half_value(((const uint16_t *)data)[n]);
    case KW_NO_TYPE:
        break;
    }
    return (double)NAN;
}

static int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static kw_status choose_cells(plot *p, const kw_slice *given)
{
    const kw_shape *shape = &p->field.shape;
    const kw_slice slice = given ? *given : (kw_slice){2, shape->extent[2] / 2};
    p->cells = kwi_cells_of(shape, false);
    if (!kwi_cells_count(&p->cells) || slice.axis < 0 || slice.axis > 2 || slice.index < 0 ||
        slice.index >= shape->extent[slice.axis])
        return kwi_io_fail(KW_ERROR_BOUNDS,
                           "the array (%s) has no cells at index %" PRId64 " along axis %d",
                           kwi_io_shape_words(shape).text, slice.index, slice.axis);
    p->cells.begin[slice.axis] = slice.index;
    p->cells.end[slice.axis] = slice.index + 1;
    p->across = slice.axis == 0;
    p->up = slice.axis == 2 ? 1 : 2;
    p->curves = shape->rank == 1 || (shape->rank == 2 && slice.axis < 2);
    const int64_t width = shape->extent[p->across], height = shape->extent[p->up];
    p->cells_per_bin =
        divide_up(width > height ? width : height, p->curves ? CURVE_BINS : MOST_SIDE);
    p->columns = (int)divide_up(width, p->cells_per_bin);
    p->rows = p->curves ? 2 * shape->components : (int)divide_up(height, p->cells_per_bin);
    if (!p->curves)
        p->cells.end[KWI_COMPONENT] = 1;
    return KW_OK;
}

static kw_status allocate(plot *p)
{
    const size_t bins = (size_t)p->columns * (size_t)p->rows;
    p->room = malloc(KWI_PIECE_BYTES);
    p->values = calloc(KWI_PIECE_CELLS, sizeof *p->values);
    p->bins = calloc(kwi_io_leads(p->ranks) ? bins : 1, sizeof *p->bins);
    if (!p->room || !p->values || !p->bins)
        return kwi_io_out_of_memory();
    for (size_t n = 0; n < bins && kwi_io_leads(p->ranks); n++)
        p->bins[n] = (double)NAN;
    return KW_OK;
}

/* Gives the leader a piece's values: for a plane of vectors, their lengths. */
static kw_status read_values(const plot *p, kwi_cells piece)
{
    const int components = p->curves ? 1 : p->field.shape.components;
    const size_t count = kwi_io_leads(p->ranks) ? kwi_cells_count(&piece) : 0;
    for (int component = 0; component < components; component++) {
        const kw_status status = kwi_field_read(p->ranks, KW_OK, &p->field, &piece, p->room);
        if (status)
            return status;
        for (size_t n = 0; n < count; n++) {
            const double value = value_at(p->room, p->field.type, n);
            p->values[n] = component ? hypot(p->values[n], value) : value;
        }
        piece.begin[KWI_COMPONENT] = piece.end[KWI_COMPONENT]++;
    }
    return KW_OK;
}

static void add_to_bins(plot *p, const kwi_cells *piece)
{
    const int64_t first = piece->begin[p->across], end = piece->end[p->across];
    const int64_t step = p->cells_per_bin;
    const double *row = p->values;
    for (int64_t y = piece->begin[p->up]; y < piece->end[p->up]; y++, row += end - first) {
        for (int64_t n = 0; n < end - first; n++) {
            if (row[n] < p->range[0] && isfinite(row[n]))
                p->range[0] = row[n];
            if (row[n] > p->range[1] && isfinite(row[n]))
                p->range[1] = row[n];
        }
        if (p->curves) {
            double *least = p->bins + 2 * piece->begin[KWI_COMPONENT] * p->columns;
            double *greatest = least + p->columns;
            for (int64_t x = first; x < end; x++) {
                least[x / step] = fmin(least[x / step], row[x - first]);
                greatest[x / step] = fmax(greatest[x / step], row[x - first]);
            }
        } else if (y % step == 0) {
            for (int64_t x = divide_up(first, step); x * step < end; x++)
                p->bins[y / step * p->columns + x] = row[x * step - first];
        }
    }
}

static void draw_plane(const plot *p, const kwi_picture *picture, int zoom)
{
    const double *bin = p->bins;
    for (int y = 0; y < p->rows; y++)
        for (int x = 0; x < p->columns; x++, bin++)
            kwi_picture_fill(picture, x * zoom, y * zoom, zoom, zoom,
                             isnan(*bin) ? KWI_NOT_A_NUMBER
                                         : kwi_picture_level(picture, *bin, KWI_SHADES));
}

/* A bin's stroke reaches to the values of the one before, so that the curve is unbroken. */
static void draw_curve(const plot *p, const kwi_picture *picture, int zoom, int component)
{
    const double *least = p->bins + (ptrdiff_t)2 * component * p->columns;
    const double *greatest = least + p->columns;
    const int shade = component * KWI_SHADES / p->field.shape.components, levels = LEAST_SIDE - PEN;
    for (int x = 0; x < p->columns; x++) {
        if (isnan(least[x])) {
            kwi_picture_fill(picture, x * zoom, 0, zoom, LEAST_SIDE, KWI_NOT_A_NUMBER);
            continue;
        }
        const int before = x ? x - 1 : 0;
        const int from = kwi_picture_level(picture, fmin(least[x], greatest[before]), levels);
        const int to = kwi_picture_level(picture, fmax(greatest[x], least[before]), levels);
        const int level = kwi_picture_level(picture, least[x], levels);
        kwi_picture_fill(picture, x * zoom, from, PEN, to - from + PEN, shade);
        kwi_picture_fill(picture, x * zoom, level, zoom, PEN, shade);
    }
}

static kw_status draw(const plot *p, const char *path, const double *range)
{
    static const double no_finite_value[] = {0, 0};
    if (!range)
        range = p->range[0] <= p->range[1] ? p->range : no_finite_value;
    const int zoom =
        (int)divide_up(LEAST_SIDE, p->curves || p->columns > p->rows ? p->columns : p->rows);
    kwi_picture picture;
    const kw_status status = kwi_picture_begin(
        &picture, p->columns * zoom, p->curves ? LEAST_SIDE : p->rows * zoom, range, !p->curves);
    if (status)
        return status;
    if (!p->curves)
        draw_plane(p, &picture, zoom);
    for (int component = 0; p->curves && component < p->field.shape.components; component++)
        draw_curve(p, &picture, zoom, component);
    return kwi_picture_write(&picture, path, kw_array_name(p->field.array));
}

kw_status kwi_io_write_png(const kwi_ranks *ranks, const char *path, kw_array *array,
                           const kw_slice *slice, const double range[2])
{
    plot p = {.ranks = ranks, .range = {HUGE_VAL, -HUGE_VAL}};
    kw_status status = kwi_field_of(ranks, array, &p.field);
    if (status)
        return status;
    if (range && !(isfinite(range[0]) && isfinite(range[1]) && range[0] < range[1]))
        status =
            kw_error_set(KW_ERROR_ARGUMENT, "the range must be finite, with its low end first");
    if (!status)
        status = choose_cells(&p, slice);
    if (!status)
        status = allocate(&p);
    kwi_checksum chosen = {0};
    kwi_checksum_add(&chosen, &p.cells, sizeof p.cells);
    status = kwi_io_require_alike(ranks, status, kwi_checksum_value(&chosen),
                                  "every rank must give the same slice");
    for (kwi_cells piece = {0}; !status && kwi_next_piece(&p.cells, KWI_PIECE_CELLS, &piece);) {
        status = read_values(&p, piece);
        if (!status && kwi_io_leads(ranks))
            add_to_bins(&p, &piece);
    }
    if (!status)
        status = kwi_io_agree(ranks, kwi_io_leads(ranks) ? draw(&p, path, range) : KW_OK);
    free(p.room);
    free(p.values);
    free(p.bins);
    return kwi_io_about_file(status, "write", path);
}
