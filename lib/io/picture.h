/* A plot with its scale to the right, as a PNG file. */
#ifndef KWI_IO_PICTURE_H
#define KWI_IO_PICTURE_H

#include "messages.h"

/* Colours are the shades of the map, from the low end, and then these. */
enum { KWI_SHADES = 253, KWI_PAPER = KWI_SHADES, KWI_INK, KWI_NOT_A_NUMBER };

/* The plot is at the bottom left, and row 0 is the bottom one. */
typedef struct kwi_picture {
    int width, height;
    unsigned char *pixels;
    double range[2];
} kwi_picture;

/* A blank plot of this size, and its scale, with a bar of the shades if `shaded`. */
kw_status kwi_picture_begin(kwi_picture *picture, int width, int height, const double range[2],
                            bool shaded);

/* A value's place in the range, from 0 up to `levels`. */
int kwi_picture_level(const kwi_picture *picture, double value, int levels);

void kwi_picture_fill(const kwi_picture *picture, int x, int y, int width, int height, int colour);

/* Frees the pixels too. */
kw_status kwi_picture_write(kwi_picture *picture, const char *path, const char *title);

#endif
