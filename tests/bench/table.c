/* The rows of the table, and a chart of its ratios. */
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct bar {
    char name[32], against[48];
    double ratio;
} bar;

static bar bars[512];
static size_t bar_count;
static const char *pending_title;
static bool disagreed;

void print_heading(void)
{
    puts("| Case | Against | kernweave | Other | Ratio |");
    puts("|---|---|--:|--:|--:|");
}

void begin_case(const char *title)
{
    pending_title = title;
}

static void print_case(const char *name)
{
    if (pending_title)
        printf("| `%s`: %s |", name, pending_title);
    else
        printf("| `%s` |", name);
    pending_title = NULL;
}

static void print_time(double seconds)
{
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    size_t unit = 0;
    for (; seconds < 0.9995 && unit + 1 < COUNT(units); unit++)
        seconds *= 1000;
    printf(" %.3g %s |", seconds, units[unit]);
}

void print_ratio(const char *name, const char *against, medians time)
{
    print_case(name);
    printf(" %s |", against);
    print_time(time.ours);
    print_time(time.theirs);
    printf(time.ratio < 0.995 ? " **%.2f** |\n" : " %.2f |\n", time.ratio);

    /* The chart has the other programs, without their settings. */
    if (bar_count == COUNT(bars) || !strncmp(against, "itself", strlen("itself")))
        return;
    bar *b = &bars[bar_count++];
    snprintf(b->name, sizeof b->name, "%s", name);
    snprintf(b->against, sizeof b->against, "%.*s", (int)strcspn(against, ":"), against);
    b->ratio = time.ratio;
}

void print_value(const char *name, const char *what, double value)
{
    print_case(name);
    printf(" %s | %.3g | | |\n", what, value);
}

void print_note(const char *name, const char *against, const char *note)
{
    print_case(name);
    printf(" %s: %s | | | |\n", against, note);
}

void print_disagreement(const char *name, const char *against)
{
    disagreed = true;
    print_note(name, against, "**the results disagree**");
}

int exit_status(void)
{
    return disagreed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* In pixels. The axis is logarithmic, so that a loss is as long as the same gain. */
enum { ROW = 18, TOP = 56, LABELS = 360, OCTAVE = 64, LEAST_OCTAVE = -2, MOST_OCTAVE = 4 };

static double x_of(double ratio)
{
    return LABELS +
           OCTAVE * (1 + fmin(fmax(log2(ratio), LEAST_OCTAVE), MOST_OCTAVE) - LEAST_OCTAVE);
}

static void draw_text(FILE *out, double x, int y, const char *anchor, const char *text)
{
    fprintf(out, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"%s\">", x, y, anchor);
    for (; *text; text++)
        fprintf(out, strchr("<>&", *text) ? "&#%d;" : "%c", *text);
    fputs("</text>\n", out);
}

static void draw_bar(FILE *out, const bar *b, int y)
{
    const double one = x_of(1), end = x_of(b->ratio);
    const bool gain = b->ratio >= 1;
    char text[128];
    snprintf(text, sizeof text, "%.31s, against %.47s", b->name, b->against);
    draw_text(out, LABELS, y + 13, "end", text);
    fprintf(out, "<rect x=\"%.0f\" y=\"%d\" width=\"%.0f\" height=\"%d\" fill=\"%s\"/>\n",
            fmin(one, end), y + 3, fmax(1, fabs(end - one)), ROW - 6, gain ? "#2a6fb0" : "#d9730d");
    snprintf(text, sizeof text, "%.2f", b->ratio);
    draw_text(out, gain ? end + 4 : end - 4, y + 13, gain ? "start" : "end", text);
}

void draw_chart(const char *path, const char *device)
{
    FILE *out = fopen(path, "w");
    if (!out)
        require(false, format("cannot write %s: %m", path));
    const int bottom = TOP + ROW * (int)bar_count;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%d\" "
            "font-family=\"sans-serif\" font-size=\"12\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            x_of(INFINITY) + OCTAVE, bottom + ROW);
    draw_text(out, 8, 16, "start", "The other side's time over kernweave's");
    draw_text(out, 8, 32, "start", device);
    for (int octave = LEAST_OCTAVE; octave <= MOST_OCTAVE; octave++) {
        char text[16];
        snprintf(text, sizeof text, "%g", exp2(octave));
        draw_text(out, x_of(exp2(octave)), TOP - 4, "middle", text);
        fprintf(out, "<path d=\"M%.0f %dV%d\" stroke=\"%s\"/>\n", x_of(exp2(octave)), TOP, bottom,
                octave ? "#ddd" : "black");
    }
    for (size_t n = 0; n < bar_count; n++)
        draw_bar(out, &bars[n], TOP + ROW * (int)n);
    fputs("</svg>\n", out);
    require(!fclose(out), "cannot write the chart");
}
