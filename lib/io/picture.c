#include "picture.h"

#include "output.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

/* The scale is measured in dots, which grow with the plot. */
enum { GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5, GAP = 3, BAR = 7, LEAST_HEIGHT = 48, DOTS_ACROSS = 192 };

void kwi_picture_fill(const kwi_picture *picture, int x, int y, int width, int height, int colour)
{
    for (int row = y; row < y + height; row++)
        memset(picture->pixels + (size_t)row * (size_t)picture->width + x, colour, (size_t)width);
}

int kwi_picture_level(const kwi_picture *picture, double value, int levels)
{
    const long double low = (long double)picture->range[0], high = (long double)picture->range[1];
    const long double share = value == picture->range[0] && low == high
                                  ? 0.5L
                                  : ((long double)value - low) / (high - low);
    return share >= 1 ? levels - 1 : share > 0 ? (int)(share * levels) : 0;
}

/* A glyph has an octal digit for each row, from the top. */
static void draw_number(const kwi_picture *picture, int x, int y, int dot, const char *text)
{
    static const char characters[] = "0123456789.-+e";
    static const unsigned glyphs[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757,
                                      071111, 075757, 075717, 000002, 000700, 002720, 074647};
    for (; *text; text++, x += (GLYPH_WIDTH + 1) * dot) {
        const char *known = strchr(characters, *text);
        for (int bit = 0; known && bit < GLYPH_WIDTH * GLYPH_HEIGHT; bit++)
            if (glyphs[known - characters] >> bit & 1)
                kwi_picture_fill(picture, x + (GLYPH_WIDTH - 1 - bit % GLYPH_WIDTH) * dot,
                                 y + bit / GLYPH_WIDTH * dot, dot, dot, KWI_INK);
    }
}

/* Four digits, or as many as tell the ends apart. Returns the longer length. */
static int label_ends(const double range[2], kwi_words labels[2])
{
    int digits = 4;
    do {
        labels[0] = kwi_io_number_words((long double)range[0], digits);
        labels[1] = kwi_io_number_words((long double)range[1], digits);
    } while (range[0] != range[1] && !strcmp(labels[0].text, labels[1].text) && ++digits <= 17);
    const size_t low = strlen(labels[0].text), high = strlen(labels[1].text);
    return (int)(low > high ? low : high);
}

kw_status kwi_picture_begin(kwi_picture *picture, int width, int height, const double range[2],
                            bool shaded)
{
    kwi_words labels[2];
    const int letters = label_ends(range, labels);
    const int dot = 1 + (width > height ? width : height) / DOTS_ACROSS;
    const int bar = width + GAP * dot, text = bar + ((shaded ? BAR : 1) + GAP) * dot;
    *picture = (kwi_picture){.width = text + (letters * (GLYPH_WIDTH + 1) + GAP) * dot,
                             .height = height > LEAST_HEIGHT * dot ? height : LEAST_HEIGHT * dot,
                             .range = {range[0], range[1]}};
    picture->pixels = malloc((size_t)picture->width * (size_t)picture->height);
    if (!picture->pixels)
        return kwi_io_out_of_memory();
    kwi_picture_fill(picture, 0, 0, picture->width, picture->height, KWI_PAPER);
    for (int y = 0; y < picture->height; y++)
        kwi_picture_fill(picture, bar, y, (shaded ? BAR : 1) * dot, 1,
                         shaded ? y * (KWI_SHADES - 1) / (picture->height - 1) : KWI_INK);
    draw_number(picture, text, dot, dot, labels[0].text);
    draw_number(picture, text, picture->height - (GLYPH_HEIGHT + 1) * dot, dot, labels[1].text);
    return KW_OK;
}

/* Viridis, by van der Walt and Smith (CC0), through nine of its colours. Its lightness rises
 * evenly, so it also reads in grey and to the colour-blind. */
static void make_palette(png_color palette[256])
{
    static const int stops[][3] = {{68, 1, 84},    {71, 45, 123},  {59, 82, 139},
                                   {44, 114, 142}, {33, 145, 140}, {40, 174, 128},
                                   {94, 201, 98},  {173, 220, 48}, {253, 231, 37}};
    enum { SPANS = sizeof stops / sizeof *stops - 1, LAST = KWI_SHADES - 1 };
    for (int shade = 0; shade < KWI_SHADES; shade++) {
        const int span = shade < LAST ? shade * SPANS / LAST : SPANS - 1;
        const int part = shade * SPANS - span * LAST;
        png_byte mixed[3];
        for (int n = 0; n < 3; n++)
            mixed[n] =
                (png_byte)((stops[span][n] * (LAST - part) + stops[span + 1][n] * part) / LAST);
        palette[shade] = (png_color){mixed[0], mixed[1], mixed[2]};
    }
    palette[KWI_PAPER] = (png_color){255, 255, 255};
    palette[KWI_INK] = (png_color){0, 0, 0};
    palette[KWI_NOT_A_NUMBER] = (png_color){255, 0, 0};
}

static void on_error(png_structp png, png_const_charp message)
{
    kwi_io_fail(KW_ERROR_FILE, "libpng: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static void append_bytes(png_structp png, png_bytep data, size_t bytes)
{
    kwi_output *output = png_get_io_ptr(png);
    kwi_output_write(output, output->size, data, bytes);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static void add_text(png_structp png, png_infop info, int kind, const char *key, const char *value)
{
    /* libpng only reads these. */
    const union {
        const char *given;
        char *taken;
    } name = {key}, words = {value};
    const png_text text = {.compression = kind, .key = name.taken, .text = words.taken};
    png_set_text(png, info, &text, 1);
}

static kw_status encode(png_structp png, png_infop info, const kwi_picture *picture,
                        const char *title)
{
    if (setjmp(png_jmpbuf(png)))
        return KW_ERROR_FILE;
    png_color palette[256];
    make_palette(palette);
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height, 8,
                 PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_PLTE(png, info, palette, 256);
    add_text(png, info, PNG_ITXT_COMPRESSION_NONE, "Title", title); /* in UTF-8 */
    add_text(png, info, PNG_TEXT_COMPRESSION_NONE, "Low",
             kwi_io_number_words((long double)picture->range[0], 17).text);
    add_text(png, info, PNG_TEXT_COMPRESSION_NONE, "High",
             kwi_io_number_words((long double)picture->range[1], 17).text);
    png_write_info(png, info);
    for (int y = picture->height - 1; y >= 0; y--)
        png_write_row(png, picture->pixels + (size_t)y * (size_t)picture->width);
    png_write_end(png, NULL);
    return KW_OK;
}

kw_status kwi_picture_write(kwi_picture *picture, const char *path, const char *title)
{
    kwi_output output;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    kw_status status = info ? kwi_output_open(&output, path) : kwi_io_out_of_memory();
    if (!status) {
        png_set_write_fn(png, &output, append_bytes, flush_nothing);
        status = kwi_output_close(&output, encode(png, info, picture, title));
    }
    png_destroy_write_struct(&png, &info);
    free(picture->pixels);
    return status;
}
