/* Reads the options, and runs the cases that they select. */
#include "application.h"
#include "problem.h"
#include "solvers.h"

#include <fnmatch.h>
#include <getopt.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

bench_options options = {.warm = 30, .peers = true};

static const char usage[] =
    "usage: bench [OPTION]... [CASE]...\n"
    "A CASE is a name or a pattern such as 'small-*'. The default is the manual's table.\n"
    "  --list          list the cases\n"
    "  --chart FILE    also draw the ratios, as SVG\n"
    "  --no-peers      skip Devito, Halide and lbmpy\n"
    "  --opencl-peers  also race single kernels against ASL, Boost.Compute and plain OpenCL\n"
    "  --widths        also race single kernels against their best forced width\n"
    "  --repeats N     time each side N times\n"
    "  --warm N        run each sequence for N tenths of a second before it is timed (30)\n"
    "  --width N       force a vector width on single kernels\n"
    "  --size N        replace every extent of the grids\n"
    "  --verbose       show plans, and the time of every variant\n";

/* The manual's tables, in order. */
static const char *const cpu_table[] = {
    "euler",    "euler-cfl", "hdiff*",    "phase-field", "seismic", "wave",   "fdtd",
    "lattice*", "multigrid", "sparse-27", "small-*",     "cold-*",  "warm-*", "tiled-heat",
    "triad",    "chain",     "sum",       "math",        NULL};
static const char *const gpu_table[] = {"gpu-*",   "euler*", "hdiff", "phase-field",
                                        "seismic", "wave",   "fdtd",  NULL};

/* The application that this process runs for another, which has a mocked machine timed so. */
static const char *served;

/* One of the three is set. */
typedef struct entry {
    const char *name, *title;
    const application *application;
    const problem *problem;
    const special_case *special;
    bool measured;
} entry;

static entry entries[128];
static size_t entry_count;

static void add_entry(entry e)
{
    require(entry_count < COUNT(entries), "too many cases");
    entries[entry_count++] = e;
}

static void add_problems(const problem *family)
{
    for (const problem *p = family; p->name; p++)
        add_entry((entry){p->name, p->title, .problem = p});
}

static void gather_entries(void)
{
    const application *const applications[] = {pipeline_applications, wave_applications,
                                               small_applications};
    for (size_t n = 0; n < COUNT(applications); n++)
        for (const application *a = applications[n]; a->name; a++)
            add_entry((entry){a->name, a->title, .application = a});
    const problem *const families[] = {stream_problems, stencil_problems, compute_problems};
    const special_case *const specials[] = {sparse_cases, multigrid_cases, particle_cases,
                                            cold_cases,   merging_cases,   startup_cases,
                                            scale_cases,  axis_cases};
    for (size_t n = 0; n < COUNT(families); n++)
        add_problems(families[n]);
    for (size_t n = 0; n < COUNT(specials); n++)
        for (const special_case *s = specials[n]; s->name; s++)
            add_entry((entry){s->name, s->title, .special = s});
    /* Last, because PoCL never forgets the build option that ASL needs for these. */
    add_problems(lattice_problems);
}

static int whole_argument(int least)
{
    char *end = NULL;
    const long value = strtol(optarg, &end, 10);
    if (!*optarg || *end || value < least || value > INT32_MAX)
        require(false,
                format("'%s' is not a whole number from %d to %d", optarg, least, INT32_MAX));
    return (int)value;
}

static void list_cases(void)
{
    for (size_t n = 0; n < entry_count; n++)
        printf("%-18s %s\n", entries[n].name, entries[n].title);
}

static void take_option(int code)
{
    switch (code) {
    case 'p':
        options.peers = false;
        break;
    case 'W':
        options.widths = true;
        break;
    case 'o':
        options.opencl_peers = true;
        break;
    case 'c':
        options.chart = optarg;
        break;
    case 'S':
        served = optarg;
        break;
    case 'a':
        options.warm = whole_argument(0);
        break;
    case 'v':
        options.verbose = true;
        break;
    case 'r':
        options.repeats = whole_argument(1);
        break;
    case 'w':
        options.width = whole_argument(1);
        break;
    case 's':
        options.size = whole_argument(1);
        break;
    case 'l':
        list_cases();
        exit(EXIT_SUCCESS);
    default:
        fputs(usage, code == 'h' ? stdout : stderr);
        exit(code == 'h' ? EXIT_SUCCESS : EXIT_FAILURE);
    }
}

static void read_options(int argc, char **argv)
{
    static const struct option known[] = {{"list", no_argument, NULL, 'l'},
                                          {"no-peers", no_argument, NULL, 'p'},
                                          {"widths", no_argument, NULL, 'W'},
                                          {"opencl-peers", no_argument, NULL, 'o'},
                                          {"chart", required_argument, NULL, 'c'},
                                          {"serve", required_argument, NULL, 'S'},
                                          {"warm", required_argument, NULL, 'a'},
                                          {"verbose", no_argument, NULL, 'v'},
                                          {"repeats", required_argument, NULL, 'r'},
                                          {"width", required_argument, NULL, 'w'},
                                          {"size", required_argument, NULL, 's'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL}};
    for (int code; (code = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        take_option(code);
}

static bool matches(const char *pattern, const entry *e)
{
    return !fnmatch(pattern, e->name, 0);
}

static const entry *first_match(const char *pattern)
{
    for (const entry *e = entries; e < entries + entry_count; e++)
        if (matches(pattern, e))
            return e;
    require(false, format("there is no case '%s'; --list shows them", pattern));
    return NULL;
}

static void measure_matching(const char *pattern)
{
    for (entry *e = entries; e < entries + entry_count; e++) {
        if (e->measured || !matches(pattern, e))
            continue;
        e->measured = true;
        begin_case(e->title);
        if (e->application)
            measure_application(e->application);
        else if (e->problem)
            measure_problem(e->problem);
        else
            e->special->measure(e->name);
    }
}

static char *describe_device(void)
{
    kw_context *context = open_device();
    options.cpu = kw_context_property(context, KW_PROPERTY_TYPE) == KW_CPU;
    char *text = format("%s, %d compute units", kw_context_name(context),
                        (int)kw_context_property(context, KW_PROPERTY_CORES));
    kw_close(context);
    return text;
}

int main(int argc, char **argv)
{
    setlinebuf(stdout);
    gather_entries();
    read_options(argc, argv);
    if (served) {
        const application *of = first_match(served)->application;
        require(of, "only an application can be served");
        serve_application(of);
        return EXIT_SUCCESS;
    }
    for (int n = optind; n < argc; n++)
        first_match(argv[n]);
    char *device = describe_device();
    printf("kernweave %s on %s. C: compiler version %s, %d threads.\n\n", KW_VERSION, device,
           __VERSION__, omp_get_max_threads());
    if (options.size)
        printf("Every extent is %lld, whatever a title says.\n\n", (long long)options.size);
    print_heading();
    const char *const *table = options.cpu ? cpu_table : gpu_table;
    for (const char *const *pattern = optind < argc ? (const char *const *)argv + optind : table;
         *pattern; pattern++)
        measure_matching(*pattern);
    if (options.chart)
        draw_chart(options.chart, device);
    free(device);
    return exit_status();
}
