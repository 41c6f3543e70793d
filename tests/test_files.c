/* Checkpoints: restarts, refusals, damage, kills and full disks. tests/io/readers.py reads what the
 * library writes with h5py and VTK. */
#include "support.h"

#include <dirent.h>
#include <kernweave/io.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 16 };

/* Written by kernweave once, and never again. */
static const char format_1[] = "tests/io/format-1.h5";

static char home[4096], folder[4096];

/* Each test works in an empty folder. */
static void enter_folder(void)
{
    ck_assert_ptr_nonnull(getcwd(home, sizeof home));
    snprintf(folder, sizeof folder, "%s/files-XXXXXX", getenv("KW_TEST_SCRATCH"));
    ck_assert(mkdtemp(folder) && !chdir(folder));
}

static int files_in_folder(bool remove_them)
{
    int count = 0;
    DIR *list = opendir(".");
    ck_assert_ptr_nonnull(list);
    for (const struct dirent *entry; (entry = readdir(list));)
        count += entry->d_type != DT_DIR && !(remove_them && unlink(entry->d_name));
    closedir(list);
    return count;
}

static void leave_folder(void)
{
    files_in_folder(true);
    ck_assert(!chdir(home) && !rmdir(folder));
}

static size_t read_file(const char *path, unsigned char *bytes)
{
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot read %s", path);
    const size_t size = fread(bytes, 1, MOST_BYTES, file);
    ck_assert(!fclose(file) && size < MOST_BYTES);
    return size;
}

static void write_file(const char *path, const void *bytes, size_t size)
{
    unlink(path); /* ext4 syncs a file that is cut and rewritten */
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

/* Sets every byte, halo included, from the seed; or compares. All bit patterns occur, NaNs too. */
static bool pattern(kw_array *array, unsigned seed, bool set)
{
    const kw_shape shape = kw_array_shape(array);
    int64_t begin[3], end[3];
    size_t bytes = kw_type_size(kw_array_type(array)) * (size_t)shape.components;
    for (int axis = 0; axis < 3; axis++) {
        begin[axis] = -shape.halo[axis];
        end[axis] = shape.extent[axis] + shape.halo[axis];
        bytes *= (size_t)(end[axis] - begin[axis]);
    }
    unsigned char *wanted = malloc(2 * bytes + 1), *held = wanted + bytes;
    for (size_t n = 0; n < bytes; n++)
        wanted[n] = (unsigned char)((n + seed) * 2654435761U >> 13);
    if (set)
        ASSERT_OK(kw_array_write_box(array, begin, end, wanted, bytes));
    ASSERT_OK(kw_array_read_box(array, begin, end, held, bytes));
    const bool same = !memcmp(wanted, held, bytes);
    free(wanted);
    return same;
}

static kw_array *patterned(const char *name, kw_type type, kw_shape shape, unsigned seed)
{
    kw_array *array = kw_array_new(ctx, name, type, shape);
    pattern(array, seed, true);
    return array;
}

static double value_of(const char *name)
{
    double value;
    ASSERT_OK(kw_scalar_get(kw_scalar_find(ctx, name), &value));
    return value;
}

START_TEST(objects_are_listed_and_found)
{
    kw_array *u = kw_array_new(ctx, "u", KW_F32, kw_components(kw_1d(9), 2)), *arrays[4] = {0};
    kw_array *odd =
        kw_array_view(u, "odd", kw_components(kw_1d(4), 2), (int64_t[]){1}, (int64_t[]){2});
    kw_array *inner = kw_array_component(odd, NULL, 1);
    kw_scalar *t = kw_scalar_new(ctx, "t", KW_F32), *scalars[1];
    kw_array_free(kw_array_new(ctx, "gone", KW_F32, kw_1d(1)));
    kw_scalar_new(ctx, "", KW_F32);
    ck_assert_int_eq(kw_context_arrays(ctx, arrays, 1), 2);
    ck_assert(arrays[0] && !arrays[1]);
    ck_assert_int_eq(kw_context_arrays(ctx, arrays, 4), 2);
    ck_assert((arrays[0] == u && arrays[1] == odd) || (arrays[0] == odd && arrays[1] == u));
    ck_assert(kw_context_scalars(ctx, scalars, 1) == 1 && scalars[0] == t);
    ck_assert(kw_context_arrays(ctx, NULL, 1) == -1 && kw_context_scalars(NULL, NULL, 0) == -1);

    ck_assert(kw_array_find(ctx, "odd") == odd && kw_scalar_find(ctx, "t") == t);
    ck_assert(!strcmp(kw_scalar_name(t), "t") && !*kw_array_name(inner) && !kw_scalar_name(NULL));
    ck_assert(!kw_array_find(ctx, NULL) && !kw_array_find(ctx, "gone") && !kw_array_find(ctx, "t"));
    ASSERT_ERROR_HAS("no array is called 't'");
    ck_assert(kw_array_is_temporary(kw_array_temporary(ctx, "t", KW_F32, kw_1d(1))));
    ck_assert_ptr_null(kw_scalar_find(ctx, "t"));
    ASSERT_ERROR_HAS("several");

    int64_t first[4], step[4];
    ck_assert(kw_array_owner(inner, first, step) == u && !kw_array_owner(u, NULL, NULL));
    ck_assert(first[0] == 1 && step[0] == 2 && first[3] == 1);
    kw_array_free(u);
    ck_assert_ptr_null(kw_array_owner(inner, NULL, NULL));
}
END_TEST

/* A wrap that is swapped an odd number of times, a constant, a scalar that a kernel assigns, and a
 * step formula's hidden arrays. */
static kw_sequence *new_simulation(float memory[11][42], double rate)
{
    const kw_shape grid = kw_halo(kw_2d(40, 9), 1);
    kw_array *u = kw_array_wrap(ctx, "u", KW_F32, grid, memory);
    kw_array *v = kw_array_new(ctx, "v", KW_F32, grid);
    kw_scalar *r = kw_scalar_new(ctx, "r", KW_F32);
    ck_assert(!kw_scalar_set(r, rate) && !kw_scalar_constant(r, true));
    kw_scalar_new(ctx, "total", KW_F64);
    kw_sequence *run = kw_sequence_new(ctx, "run");
    ASSERT_OK(kw_sequence_kernel(run, formula_kernel("total = sum(u)")));
    ASSERT_OK(kw_sequence_kernel(run, formula_kernel("v = r*(u[i-1,j] + u[i,j+1]) + total/999")));
    ASSERT_OK(kw_sequence_swap(run, u, v));
    ASSERT_OK(kw_sequence_formula(run, "field g = u*u; v = (v[i+1,j] + g)/3;"));
    return run;
}

START_TEST(a_restart_has_the_same_bits)
{
    static float memory[2][11][42];
    static unsigned char files[2][MOST_BYTES];
    for (int n = 0; n < 11 * 42; n++)
        memory[0][n / 42][n % 42] = sinf((float)n);
    kw_sequence *run = new_simulation(memory[0], 0.3);
    ASSERT_OK(kw_sequence_run(run, 3));
    ASSERT_OK(kw_save(ctx, "middle.h5"));
    ck_assert(kw_context_arrays(ctx, NULL, 0) == 2 && kw_context_scalars(ctx, NULL, 0) == 2);
    const double middle = value_of("total");
    ASSERT_OK(kw_sequence_run(run, 4));
    ASSERT_OK(kw_save(ctx, "unbroken.h5"));
    const double total = value_of("total");

    kw_close(ctx);
    ctx = kw_open(NULL);
    run = new_simulation(memory[1], 0.1);
    ASSERT_OK(kw_load(ctx, "middle.h5"));
    ck_assert(value_of("total") == middle && middle != total);
    ASSERT_OK(kw_sequence_run(run, 4));
    ck_assert(value_of("total") == total);
    ASSERT_OK(kw_save(ctx, "restarted.h5"));
    const size_t size = read_file("unbroken.h5", files[0]);
    ck_assert(read_file("restarted.h5", files[1]) == size && !memcmp(files[0], files[1], size));
}
END_TEST

START_TEST(every_kind_of_object_comes_back)
{
    static const char *const names[] = {"a/b", "a%2Fb", ".",   "%2E",  "..",
                                        "/",   " x y ", "ρ·é", "\xff", "50%"};
    const kw_shape shapes[] = {kw_halo(kw_1d(300001), 3), kw_halo(kw_3d(70, 60, 50), 1),
                               kw_components(kw_axis_halo(kw_2d(1001, 203), 1, 2), 2),
                               kw_3d(1, 1, 1), kw_2d(0, 4)};
    static double structs[7][3];
    kw_array *arrays[12];
    for (unsigned n = 0; n < 10; n++)
        arrays[n] = patterned(names[n], (kw_type)n, shapes[n % 5], n);
    arrays[10] =
        kw_array_wrap_strided(ctx, "member", KW_F64, kw_1d(7), &structs[0][1], sizeof *structs);
    arrays[11] = kw_array_component(kw_array_new(ctx, NULL, KW_I16, shapes[2]), "lone view", 1);
    pattern(arrays[10], 10, true);
    pattern(arrays[11], 11, true);
    kw_array_component(arrays[2], "alias", 1);
    kw_array_temporary(ctx, "flux", KW_F32, kw_1d(4));
    kw_array *unnamed = patterned(NULL, KW_U8, kw_1d(5), 0);
    kw_scalar *least = kw_scalar_new(ctx, "least", KW_I64),
              *most = kw_scalar_new(ctx, "most", KW_U64);
    kw_scalar *nan = kw_scalar_new(ctx, "nan", KW_F32), *low = kw_scalar_new(ctx, "low", KW_F32);
    ck_assert(!kw_scalar_set_i64(least, INT64_MIN + 1) && !kw_scalar_set_u64(most, UINT64_MAX));
    ck_assert(!kw_scalar_set(nan, NAN) && !kw_scalar_set(low, -INFINITY));
    ASSERT_OK(kw_save(ctx, "all.h5"));

    for (unsigned n = 0; n < 12; n++)
        pattern(arrays[n], 99, true);
    pattern(unnamed, 99, true);
    structs[3][2] = 5;
    ck_assert(!kw_scalar_set(least, 0) && !kw_scalar_set(most, 0));
    ck_assert(!kw_scalar_set(nan, 0) && !kw_scalar_set(low, 0));
    ASSERT_OK(kw_load(ctx, "all.h5"));
    for (unsigned n = 0; n < 12; n++)
        ck_assert_msg(pattern(arrays[n], n, false), "array %u", n);
    int64_t integer;
    uint64_t natural;
    ck_assert(!kw_scalar_get_i64(least, &integer) && integer == INT64_MIN + 1);
    ck_assert(!kw_scalar_get_u64(most, &natural) && natural == UINT64_MAX);
    ck_assert(isnan(value_of("nan")) && value_of("low") == -INFINITY);
    ck_assert(pattern(unnamed, 99, false) && structs[3][2] == 5);
}
END_TEST

/* The objects of the file of format 1, which holds seed 1 and t = 0.1. */
static void make_kept_objects(unsigned seed)
{
    patterned("a/ρ", KW_I16, kw_halo(kw_1d(5), 2), seed);
    kw_array *u =
        patterned("u", KW_F32, kw_components(kw_axis_halo(kw_3d(4, 3, 2), 1, 1), 2), seed);
    kw_array_component(u, "uy", 1);
    ASSERT_OK(kw_scalar_set(kw_scalar_new(ctx, "t", KW_F64), seed / 10.0));
}

static bool kept_objects_hold(unsigned seed)
{
    return pattern(kw_array_find(ctx, "a/ρ"), seed, false) &&
           pattern(kw_array_find(ctx, "u"), seed, false) && value_of("t") == seed / 10.0;
}

static size_t read_format_1(unsigned char *bytes)
{
    char path[sizeof home + sizeof format_1];
    snprintf(path, sizeof path, "%s/%s", home, format_1);
    return read_file(path, bytes);
}

START_TEST(format_1_is_read)
{
    static unsigned char bytes[MOST_BYTES];
    make_kept_objects(2);
    write_file("kept.h5", bytes, read_format_1(bytes));
    ASSERT_OK(kw_load(ctx, "kept.h5"));
    ck_assert(kept_objects_hold(1));
}
END_TEST

/* A changed byte that no reader looks at may pass, but then the load must be right. */
START_TEST(damage_changes_nothing)
{
    static unsigned char bytes[MOST_BYTES];
    const size_t size = read_format_1(bytes), step = getenv("KW_TEST_LONG") ? 1 : 13;
    make_kept_objects(2);
    ASSERT_OK(kw_save(ctx, "own.h5"));
    ck_assert_ptr_nonnull(freopen("printed", "w", stderr));
    int in_values = 0, in_structure = 0;
    for (size_t at = 0; at < size; at += step) {
        write_file("bad.h5", bytes, at);
        ASSERT_FAILS(kw_load(ctx, "bad.h5"), KW_ERROR_FILE, "cannot load 'bad.h5'");
        bytes[at] ^= 1 << at % 8;
        write_file("bad.h5", bytes, size);
        bytes[at] ^= 1 << at % 8;
        const kw_status status = kw_load(ctx, "bad.h5");
        ck_assert_msg(kept_objects_hold(status ? 2 : 1), "byte %zu", at);
        ck_assert_msg(!status || strstr(kw_error(), "damaged"), "byte %zu: %s", at, kw_error());
        in_values += status && strstr(kw_error(), "'u': its values are damaged");
        in_structure += status && strstr(kw_error(), "HDF5");
        if (!status)
            ASSERT_OK(kw_load(ctx, "own.h5"));
    }
    ck_assert(in_values && in_structure);
    ck_assert(!fflush(stderr) && !read_file("printed", bytes));
}
END_TEST

START_TEST(a_load_that_does_not_fit_changes_nothing)
{
    const kw_shape grid = kw_halo(kw_2d(6, 4), 1);
    kw_array *a = patterned("a", KW_F32, grid, 1), *z = patterned("z", KW_F32, grid, 1);
    ASSERT_OK(kw_save(ctx, "f.h5"));
    pattern(a, 2, true);
    ck_assert_ptr_nonnull(kw_array_map(z, NULL));
    ASSERT_FAILS(kw_load(ctx, "f.h5"), KW_ERROR_STATE, "mapped");
    kw_array_free(z);
    const struct {
        kw_type type;
        kw_shape shape;
        const char *words;
    } others[] = {
        {KW_F32, kw_halo(kw_2d(4, 6), 1), "'z': it is 6 x 4, halo 1 x 1 in the file, but 4 x 6"},
        {KW_F32, kw_2d(8, 6), "but 8 x 6 here"},
        {KW_F32, kw_components(kw_halo(kw_1d(6), 1), 6), "6 components here"},
        {KW_I32, grid, "'z': its type is f32 in the file, but i32 here"}};
    for (size_t n = 0; n < sizeof others / sizeof *others; n++) {
        z = kw_array_new(ctx, "z", others[n].type, others[n].shape);
        ASSERT_FAILS(kw_load(ctx, "f.h5"), KW_ERROR_SHAPE, others[n].words);
        kw_array_free(z);
    }
    kw_scalar *scalar = kw_scalar_new(ctx, "z", KW_F32);
    ASSERT_FAILS(kw_load(ctx, "f.h5"), KW_ERROR_SHAPE, "but a scalar here");
    kw_scalar_free(scalar);
    scalar = kw_scalar_new(ctx, "n", KW_F32);
    ASSERT_FAILS(kw_load(ctx, "f.h5"), KW_ERROR_FILE,
                 "'n': the file has no such dataset; it has 'a', 'z'");
    kw_scalar_free(scalar);
    ASSERT_FAILS(kw_load(ctx, "none.h5"), KW_ERROR_FILE, "'none.h5': No such file");
    ASSERT_FAILS(kw_load(ctx, "."), KW_ERROR_FILE, "folder");
    ASSERT_FAILS(kw_load(ctx, NULL), KW_ERROR_ARGUMENT, "path");
    ck_assert(pattern(a, 2, false));
    ASSERT_OK(kw_load(ctx, "f.h5"));
    ck_assert(pattern(a, 1, false));
    kw_array_free(a);
    ASSERT_FAILS(kw_load(ctx, "f.h5"), KW_ERROR_STATE, "make them first");
}
END_TEST

START_TEST(a_save_respects_what_is_there)
{
    struct stat about;
    kw_array *u = patterned("u", KW_U8, kw_1d(9), 1);
    ck_assert(!symlink("real.h5", "link.h5") && !mkfifo("pipe", 0600));
    ASSERT_OK(kw_save(ctx, "link.h5"));
    ck_assert(!chmod("real.h5", 0640));
    ASSERT_OK(kw_save(ctx, "link.h5"));
    ck_assert(!lstat("real.h5", &about) && about.st_mode == (S_IFREG | 0640));
    ck_assert(!lstat("link.h5", &about) && S_ISLNK(about.st_mode));
    ASSERT_FAILS(kw_save(ctx, "pipe"), KW_ERROR_FILE, "not a file");
    ASSERT_FAILS(kw_save(ctx, "no/f.h5"), KW_ERROR_FILE, "cannot save 'no/f.h5': No such");
    ASSERT_FAILS(kw_save(ctx, ""), KW_ERROR_ARGUMENT, "path");
    ASSERT_FAILS(kw_save(kw_open("no such device"), "real.h5"), KW_ERROR_DEVICE, "no such device");
    pattern(u, 2, true);
    kw_scalar *twin = kw_scalar_new(ctx, "u", KW_U8);
    ASSERT_FAILS(kw_save(ctx, "real.h5"), KW_ERROR_ARGUMENT, "are called 'u'");
    kw_scalar_free(twin);
    ASSERT_OK(kw_load(ctx, "real.h5"));
    ck_assert(pattern(u, 1, false) && files_in_folder(false) == 3);
}
END_TEST

/* A limit on the size of files stands for the disk's end, at any byte. */
START_TEST(a_full_disk_leaves_the_previous_file)
{
    kw_array *u = patterned("u", KW_F32, kw_2d(600, 500), 1);
    ASSERT_OK(kw_save(ctx, "f"));
    pattern(u, 2, true);
    struct stat about;
    struct rlimit before;
    ck_assert(!stat("f", &about) && !getrlimit(RLIMIT_FSIZE, &before));
    signal(SIGXFSZ, SIG_IGN);
    const rlim_t limits[] = {0, 100, 5000, 700000, (rlim_t)about.st_size - 1};
    for (size_t n = 0; n < sizeof limits / sizeof *limits; n++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limits[n], before.rlim_max});
        const kw_status picture = n < 2 ? kw_write_png("f", u, NULL, NULL) : KW_ERROR_FILE;
        const kw_status image = kw_write_vtk("f", &u, 1, NULL, NULL, 0), saved = kw_save(ctx, "f");
        setrlimit(RLIMIT_FSIZE, &before);
        ASSERT_FAILS(saved, KW_ERROR_FILE, "File too large");
        ck_assert(image == KW_ERROR_FILE && picture == KW_ERROR_FILE &&
                  files_in_folder(false) == 1);
    }
    ASSERT_OK(kw_load(ctx, "f"));
    ck_assert(pattern(u, 1, false));
    ASSERT_OK(kw_save(ctx, "f"));
}
END_TEST

static void die(int number)
{
    (void)number;
    raise(SIGKILL);
}

/* The child is killed at the write that would pass the limit. */
static void save_in_child(unsigned seed, rlim_t limit)
{
    const pid_t child = fork();
    if (!child) {
        ctx = kw_open(NULL);
        patterned("u", KW_F32, kw_2d(600, 500), seed);
        signal(SIGXFSZ, die);
        if (limit)
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
        _exit(kw_save(ctx, "f.h5"));
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child);
    ck_assert(limit ? WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL : !status);
}

START_TEST(a_kill_leaves_the_previous_file)
{
    save_in_child(1, 0);
    save_in_child(2, 700000);
    ck_assert_int_eq(files_in_folder(false), 2);
    ctx = kw_open(NULL);
    kw_array *u = patterned("u", KW_F32, kw_2d(600, 500), 3);
    ASSERT_OK(kw_load(ctx, "f.h5"));
    ck_assert(pattern(u, 1, false));
    ASSERT_OK(kw_save(ctx, "f.h5"));
    ck_assert_int_eq(files_in_folder(false), 1);
    kw_close(ctx);
}
END_TEST

START_TEST(images_and_pictures_refuse_bad_input)
{
    kw_array *u = patterned("u", KW_F32, kw_components(kw_2d(5, 4), 2), 1);
    kw_array *v = patterned("v", KW_U8, kw_1d(5000), 1), *unnamed = kw_array_component(u, NULL, 0);
    ASSERT_FAILS(kw_write_vtk("f", (kw_array *[]){u, v}, 2, NULL, NULL, 0), KW_ERROR_SHAPE,
                 "'v' is 5000");
    ASSERT_FAILS(kw_write_vtk("f", (kw_array *[]){u, u}, 2, NULL, NULL, 0), KW_ERROR_ARGUMENT,
                 "two");
    ASSERT_FAILS(kw_write_vtk("f", &unnamed, 1, NULL, NULL, 0), KW_ERROR_ARGUMENT, "no name");
    ASSERT_FAILS(kw_write_vtk("f", &u, 0, NULL, NULL, 0), KW_ERROR_ARGUMENT, "empty");
    ASSERT_FAILS(kw_write_vtk("f", &u, 1, NULL, (double[]){1, 0}, 0), KW_ERROR_ARGUMENT, "axis 1");
    ASSERT_FAILS(kw_write_png("f", u, &(kw_slice){1, 4}, NULL), KW_ERROR_BOUNDS,
                 "index 4 along axis 1");
    ASSERT_FAILS(kw_write_png("f", u, &(kw_slice){3, 0}, NULL), KW_ERROR_BOUNDS, "axis 3");
    ASSERT_FAILS(kw_write_png("f", u, NULL, (double[]){1, NAN}), KW_ERROR_ARGUMENT, "range");
    ASSERT_FAILS(kw_write_png("f", kw_array_temporary(ctx, "t", KW_F32, kw_1d(1)), NULL, NULL),
                 KW_ERROR_ARGUMENT, "temporary");
    ck_assert_int_eq(files_in_folder(false), 0);
    ASSERT_OK(kw_write_vtk("image", &u, 1, (double[]){1, 2}, (double[]){1, 2}, 0));
    ASSERT_OK(kw_write_vtk_series("series", "ima*"));
    ASSERT_FAILS(kw_load(ctx, "image"), KW_ERROR_FILE, "kw_save did not write");
    ASSERT_OK(kw_write_png("plane", u, NULL, NULL));
    ASSERT_OK(kw_write_png("curves", u, &(kw_slice){0, 4}, NULL));
    ASSERT_OK(kw_write_png("curve", v, NULL, (double[]){100, 101}));
    ASSERT_FAILS(kw_load(ctx, "plane"), KW_ERROR_FILE, "not an HDF5 file");
}
END_TEST

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

START_TEST(a_save_holds_no_copy)
{
    enum { BYTES = 96 << 20 };
    char *memory = memset(malloc(BYTES), 1, BYTES);
    kw_array *u = kw_array_wrap(ctx, "u", KW_U8, kw_1d(BYTES), memory);
    const long before = peak_kilobytes();
    ASSERT_OK(kw_save(ctx, "f.h5"));
    ASSERT_OK(kw_load(ctx, "f.h5"));
    ck_assert_int_lt(peak_kilobytes() - before, 32 << 10);
    kw_array_free(u);
    free(memory);
}
END_TEST

static TCase *in_folder(TCase *tcase, const char *tags)
{
    tcase_add_checked_fixture(tcase, enter_folder, leave_folder);
    tcase_set_tags(tcase, tags);
    return tcase;
}

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("files");
    TCase *objects = in_folder(device_case(suite, "objects"), "quick");
    tcase_add_test(objects, objects_are_listed_and_found);
    tcase_add_test(objects, every_kind_of_object_comes_back);
    tcase_add_test(objects, format_1_is_read);
    TCase *refusals = in_folder(device_case(suite, "refusals"), "");
    tcase_add_test(refusals, a_load_that_does_not_fit_changes_nothing);
    tcase_add_test(refusals, a_save_respects_what_is_there);
    tcase_add_test(refusals, a_full_disk_leaves_the_previous_file);
    tcase_add_test(refusals, images_and_pictures_refuse_bad_input);
    tcase_add_test(in_folder(device_case(suite, "damage"), ""), damage_changes_nothing);
    tcase_add_test(in_folder(device_case(suite, "restart"), ""), a_restart_has_the_same_bits);
    tcase_add_test(in_folder(plain_case(suite, "kill"), ""), a_kill_leaves_the_previous_file);
    tcase_add_test(in_folder(device_case(suite, "memory"), "footprint native"),
                   a_save_holds_no_copy);
    return suite;
}
