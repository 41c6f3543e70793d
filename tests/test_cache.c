/* Programs shared within a context, kept on disk between runs, and dumped for people. */
#include "runtime/cache.h"
#include "runtime/helpers.h"
#include "runtime/program.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROCESSES = 8 };

static const char entries[] = "cache/*";

static void use_empty_cache(void)
{
    enter_scratch_folder();
    setenv("KW_CACHE_DIR", "cache", 1);
    setenv("KW_SCHEDULE", "chunks", 1); /* PoCL keeps the code for work-groups itself */
    unsetenv("KW_CACHE");
    unsetenv("KW_CACHE_MB");
}

typedef enum origin { BUILT, LOADED } origin;

static origin run_once(int factor)
{
    kw_context *context = open_device(NULL);
    ck_assert_msg(small_job_works(small_job_new(context, factor)), "%s", kw_error());
    const int64_t loads = kw_context_count(context, KW_COUNT_CACHE_LOADS);
    ck_assert_int_eq(kw_context_count(context, KW_COUNT_BUILDS) + loads, 1);
    kw_close(context);
    return loads ? LOADED : BUILT;
}

static struct stat status_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status;
}

START_TEST(equal_source_builds_once_in_a_context)
{
    setenv("KW_CACHE", "off", 1);
    ctx = open_device(NULL);
    for (int round = 0; round < 3; round++) {
        const small_job job = small_job_new(ctx, 3);
        ck_assert(small_job_works(job));
        kw_kernel_free(job.kernel);
        kw_array_free(job.u);
    }
    ck_assert_int_eq(kw_context_count(ctx, KW_COUNT_BUILDS), 1);
    kw_close(ctx);
    ck_assert_uint_eq(count_matches("*"), 0);
}
END_TEST

static void first_start(void)
{
    ck_assert_int_eq(run_once(3), BUILT);
}

/* With nothing in PoCL's own cache, any machine code that a launch had to make would show there. */
START_TEST(a_second_start_compiles_nothing)
{
    static const char machine_code[] = "pocl/*/*/*/*/*.so";
    await_child(start_child(first_start));
    setenv("POCL_CACHE_DIR", "pocl", 1);
    ctx = open_device(NULL);
    const small_job job = small_job_new(ctx, 3);
    ASSERT_OK(kw_kernel_setup(job.kernel));
    const size_t unpacked = count_matches(machine_code);
    ck_assert(small_job_works(job));
    ck_assert_uint_gt(unpacked, 0);
    ck_assert_uint_eq(count_matches(machine_code), unpacked);
    ck_assert_int_eq(kw_context_count(ctx, KW_COUNT_BUILDS), 0);
    ck_assert_int_eq(kw_context_count(ctx, KW_COUNT_CACHE_LOADS), 1);
    kw_close(ctx);
}
END_TEST

START_TEST(options_are_part_of_the_key)
{
    ck_assert_int_eq(run_once(3), BUILT);
    ctx = open_device(NULL);
    ASSERT_OK(kw_context_flush_denormals(ctx, true));
    ASSERT_OK(kw_kernel_setup(small_job_new(ctx, 3).kernel));
    ck_assert_int_eq(kw_context_count(ctx, KW_COUNT_BUILDS), 1);
    kw_close(ctx);
    ck_assert_uint_eq(count_matches(entries), 2);
}
END_TEST

START_TEST(the_folder_follows_the_environment_and_is_private)
{
    const char *home = enter_scratch_folder();
    umask(0);
    unsetenv("KW_CACHE_DIR");
    setenv("HOME", home, 1);
    setenv("XDG_CACHE_HOME", "relative paths do not count", 1);
    run_once(3);
    ck_assert_int_eq(status_of(only_match(".cache/kernweave/*")).st_mode & ACCESSPERMS, 0600);
    ck_assert_int_eq(status_of(".cache/kernweave").st_mode & ACCESSPERMS, 0700);
    setenv("XDG_CACHE_HOME", home, 1);
    run_once(3);
    ck_assert_uint_eq(count_matches("kernweave/*"), 1);
}
END_TEST

static void flip_byte(const char *path, off_t offset)
{
    unsigned char byte = 0;
    const int file = open(path, O_RDWR);
    ck_assert_int_eq(pread(file, &byte, 1, offset), 1);
    byte ^= 1;
    ck_assert_int_eq(pwrite(file, &byte, 1, offset), 1);
    close(file);
}

typedef enum damage { EMPTIED, CUT, GROWN, HEADER, KEY, BINARY, SHARED, PIPE, DAMAGES } damage;

static void do_damage(const char *path, damage kind)
{
    const off_t size = status_of(path).st_size;
    const off_t places[] = {[EMPTIED] = 0, [CUT] = size / 2, [GROWN] = size + 1,
                            [HEADER] = 9,  [KEY] = 100,      [BINARY] = size - 50};
    if (kind <= GROWN)
        ck_assert_int_eq(truncate(path, places[kind]), 0);
    else if (kind <= BINARY)
        flip_byte(path, places[kind]);
    else if (kind == SHARED)
        ck_assert_int_eq(chmod(path, 0666), 0);
    else
        ck_assert(!unlink(path) && !mkfifo(path, 0600));
}

START_TEST(a_damaged_entry_is_rebuilt)
{
    run_once(3);
    for (damage kind = 0; kind < DAMAGES; kind++) {
        do_damage(only_match(entries), kind);
        ck_assert_msg(run_once(3) == BUILT, "damage %d went unseen", kind);
        ck_assert_msg(run_once(3) == LOADED, "damage %d was not mended", kind);
    }
}
END_TEST

/* As if the two sources had one hash. */
START_TEST(another_sources_entry_is_never_used)
{
    run_once(3);
    ck_assert_int_eq(rename(only_match(entries), "other"), 0);
    run_once(4);
    ck_assert_int_eq(rename("other", only_match(entries)), 0);
    ck_assert_int_eq(run_once(4), BUILT);
}
END_TEST

/* No one can write below a plain file, not even root. */
START_TEST(an_unwritable_folder_only_costs_time)
{
    close(creat("cache", 0600));
    setenv("KW_CACHE_DIR", "cache/below", 1);
    ck_assert_int_eq(run_once(3), BUILT);
    ck_assert_int_eq(run_once(3), BUILT);
    ck_assert_str_eq(kw_error(), "");
}
END_TEST

static void any_start(void)
{
    run_once(3);
    run_once(3);
}

START_TEST(processes_share_an_empty_cache)
{
    pid_t children[PROCESSES];
    for (int n = 0; n < PROCESSES; n++)
        children[n] = start_child(any_start);
    for (int n = 0; n < PROCESSES; n++)
        await_child(children[n]);
    ck_assert_uint_eq(count_matches(entries), 1);
    ck_assert_int_eq(run_once(3), LOADED);
}
END_TEST

static bool holds(const kwi_cache *cache, const char *key)
{
    kwi_cache_entry entry;
    void *block = kwi_cache_load(cache, key, &entry);
    const bool found = block;
    free(block);
    return found;
}

/* Files have their times from a coarse clock. */
static void let_the_clock_tick(void)
{
    usleep(20000);
}

static void store(const kwi_cache *cache, const char *key)
{
    static char third_of_the_room[340000];
    let_the_clock_tick();
    kwi_cache_store(cache, (kwi_cache_entry){{key, strlen(key) + 1},
                                             {third_of_the_room, sizeof third_of_the_room}});
    let_the_clock_tick();
}

START_TEST(the_entries_used_longest_ago_make_room)
{
    kwi_cache cache = {0};
    setenv("KW_CACHE_MB", "1", 1);
    ASSERT_OK(kwi_cache_open(&cache));
    store(&cache, "a");
    close(creat("cache/notes", 0600));
    ck_assert_int_eq(truncate("cache/notes", 2 << 20), 0);
    store(&cache, "b");
    store(&cache, "c");
    ck_assert(holds(&cache, "a"));
    store(&cache, "d");
    ck_assert(holds(&cache, "a") && !holds(&cache, "b") && holds(&cache, "c") &&
              holds(&cache, "d"));
    ck_assert_uint_eq(count_matches("cache/notes"), 1);
    kwi_cache_close(&cache);
}
END_TEST

enum { MAX_FUNCTIONS = 4, TEXT_SIZE = 128 };

static cl_int run_function(kwi_device *device, const kwi_function_request *request)
{
    cl_int value = -1;
    cl_mem cell = clCreateBuffer(device->context, 0, sizeof value, NULL, NULL);
    cl_kernel kernel = clCreateKernel(request->program, request->name, NULL);
    const size_t items = request->groups ? 2 : 1;
    ck_assert(
        !clSetKernelArg(kernel, 0, sizeof(cl_mem), &cell) &&
        !clEnqueueNDRangeKernel(device->queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL) &&
        !clEnqueueReadBuffer(device->queue, cell, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    clReleaseKernel(kernel);
    clReleaseMemObject(cell);
    return value;
}

/* Requests and runs a function for each character; those of letters run in groups. All share a
 * section. The caller releases the first one's program. */
static cl_program get_functions(kwi_device *device, const char *characters)
{
    char names[MAX_FUNCTIONS][TEXT_SIZE], texts[MAX_FUNCTIONS][TEXT_SIZE];
    const char *sections[MAX_FUNCTIONS][2];
    kwi_function_request requests[MAX_FUNCTIONS];
    const int count = (int)strlen(characters);
    for (int n = 0; n < count; n++) {
        const char own = characters[n];
        snprintf(names[n], TEXT_SIZE, "k%c", own);
        snprintf(texts[n], TEXT_SIZE,
                 "kernel void k%c(global int *u) { if (!get_local_id(0)) *u = twice(%d); }\n", own,
                 own);
        sections[n][0] = "int twice(int x) { return 2 * x; }\n";
        sections[n][1] = texts[n];
        requests[n] = (kwi_function_request){names[n], sections[n], 2, .groups = own > '9'};
    }
    ASSERT_OK(kwi_functions_get(device, requests, count, false));
    for (int n = 0; n < count; n++) {
        ck_assert_int_eq(run_function(device, &requests[n]), 2 * (int64_t)characters[n]);
        if (n)
            kwi_program_release(requests[n].program);
    }
    return requests[0].program;
}

static void assert_request_costs(kwi_device *device, const char *characters, int builds, int loads)
{
    memset(device->counter, 0, sizeof device->counter);
    kwi_program_release(get_functions(device, characters));
    ck_assert_int_eq(device->counter[KW_COUNT_BUILDS], builds);
    ck_assert_int_eq(device->counter[KW_COUNT_CACHE_LOADS], loads);
    ck_assert_int_eq(device->counter[KW_COUNT_BUILD_MICROSECONDS] > 0, builds || loads);
}

static void reopen(kwi_device *device)
{
    kwi_device_close(device);
    ASSERT_OK(kwi_device_open(device, NULL));
}

static void assert_files(const char *pattern, size_t names, size_t files)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    double shares = 0;
    for (size_t n = 0; n < found.gl_pathc; n++)
        shares += 1.0 / (double)status_of(found.gl_pathv[n]).st_nlink;
    ck_assert_uint_eq(found.gl_pathc, names);
    ck_assert_double_eq_tol(shares, (double)files, 1e-9);
    globfree(&found);
}

START_TEST(only_missing_functions_are_built_and_each_is_stored_once)
{
    kwi_device device = {0};
    reopen(&device);
    assert_request_costs(&device, "1231", 1, 0);
    assert_files(entries, 3, 1);
    assert_request_costs(&device, "32", 0, 0);
    reopen(&device);
    assert_request_costs(&device, "243", 1, 1);
    assert_files(entries, 4, 2);
    assert_request_costs(&device, "1", 0, 0);
    reopen(&device);
    assert_request_costs(&device, "4321", 0, 2);
    kwi_device_close(&device);
}
END_TEST

/* PoCL names a folder for the group size that it compiled for, with zeros for any size. The stored
 * binaries unpack into folders that begin with k. */
START_TEST(each_function_gets_machine_code_once)
{
    kwi_device device = {0};
    setenv("POCL_CACHE_DIR", "pocl", 1);
    reopen(&device);
    assert_request_costs(&device, "1a2", 1, 0);
    kwi_device_close(&device);
    ck_assert_uint_eq(count_matches("pocl/[!k]*/*/*/*/*.so"), 3);
    ck_assert_uint_eq(count_matches("pocl/k*/*/*/*/*.so"), 2);
    ck_assert_uint_eq(count_matches("pocl/k*/*/k[12]/0-0-0/*.so"), 2);
    ck_assert_uint_eq(count_matches("pocl/*/*/ka/2-1-1*/*.so"), 1);
}
END_TEST

static void run_until_killed(void)
{
    ck_assert(small_job_works(small_job_new(open_device(NULL), 3)));
    raise(SIGKILL);
}

START_TEST(a_killed_job_starts_warm)
{
    int status = 0;
    waitpid(start_child(run_until_killed), &status, 0);
    ck_assert_int_eq(WTERMSIG(status), SIGKILL);
    ck_assert_int_eq(run_once(3), LOADED);
}
END_TEST

START_TEST(an_included_file_is_read_anew_in_any_spelling)
{
    static const char *const spellings[] = {"#include",  "  #\tinclude", "#/* */include",
                                            "%:include", "#inc\\\nlude", "#in\\ \r\nclude",
                                            "#import"};
    kwi_device device = {0};
    reopen(&device);
    for (int n = 0; n < 2 * (int)KWG_COUNT(spellings); n++) {
        FILE *file = fopen("value.h", "w");
        fprintf(file, "#define VALUE %d\n", n % 2);
        fclose(file);
        const char *sections[] = {spellings[n / 2], " \"value.h\"\n",
                                  "kernel void k(global int *u) { *u = VALUE; }\n"};
        kwi_function_request request = {.name = "k", .sections = sections, .section_count = 3};
        ASSERT_OK(kwi_functions_get(&device, &request, 1, false));
        ck_assert_int_eq(run_function(&device, &request), n % 2);
        kwi_program_release(request.program);
    }
    kwi_device_close(&device);
    ck_assert_uint_eq(count_matches(entries), 0);
}
END_TEST

START_TEST(only_unused_programs_are_dropped)
{
    kwi_device device = {0};
    ASSERT_OK(kwi_device_open(&device, NULL));
    device.max_unused_programs = 1;
    cl_program held = get_functions(&device, "0");
    assert_request_costs(&device, "1", 1, 0);
    assert_request_costs(&device, "2", 1, 0);
    assert_request_costs(&device, "3", 1, 0);
    assert_request_costs(&device, "023", 0, 0);
    assert_request_costs(&device, "1", 0, 1);
    kwi_program_release(held);
    kwi_device_close(&device);
}
END_TEST

START_TEST(a_failed_build_gives_the_log_and_is_not_kept)
{
    const kw_type parameter = KW_I32;
    ck_assert_ptr_nonnull(freopen("stderr", "w", stderr)); /* PoCL counts the errors there */
    ctx = open_device(NULL);
    kw_array_new(ctx, "v", KW_I32, kw_1d(4));
    kw_function_new(ctx, "f", KW_I32, &parameter, 1, "int f(int x) { return x + missing_name; }");
    ASSERT_FAILS(kw_kernel_setup(formula_kernel("v = f(v)")), KW_ERROR_BUILD, "missing_name");
    kw_close(ctx);
    ck_assert_uint_eq(count_matches(entries), 0);
}
END_TEST

START_TEST(sources_and_plans_are_dumped_under_safe_names)
{
    char text[1 << 14] = "";
    setenv("KW_DUMP", "dump/below", 1);
    ctx = kw_open_target(KW_CPU);
    kw_array_new(ctx, "u", KW_F32, kw_1d(8));
    kw_kernel *kernel = kw_kernel_new(ctx, "../a b");
    kw_kernel_formula(kernel, "u = u + 1");
    ASSERT_OK(kw_kernel_setup(kernel));
    FILE *file = fopen(only_match("dump/below/___a_b-*.cl"), "r");
    ck_assert_uint_gt(fread(text, 1, sizeof text - 1, file), 0);
    fclose(file);
    ck_assert(strcmp(text, kw_kernel_source(kernel)) == 0);
    ck_assert_int_gt(status_of(only_match("dump/below/___a_b-*.txt")).st_size, 0);
    ck_assert_uint_eq(count_matches("dump/*"), 1);
    kw_close(ctx);
}
END_TEST

static TCase *cache_case(Suite *suite, const char *name)
{
    TCase *tests = plain_case(suite, name);
    tcase_add_checked_fixture(tests, use_empty_cache, NULL);
    return tests;
}

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("cache");
    TCase *restart = cache_case(suite, "restart");
    tcase_set_tags(restart, "quick native");
    tcase_add_test(restart, a_second_start_compiles_nothing);
    tcase_add_test(restart, processes_share_an_empty_cache);
    tcase_add_test(restart, each_function_gets_machine_code_once);
    tcase_add_test(restart, a_killed_job_starts_warm);

    TCase *context = cache_case(suite, "context");
    tcase_add_test(context, equal_source_builds_once_in_a_context);
    tcase_add_test(context, only_unused_programs_are_dropped);
    tcase_add_test(context, a_failed_build_gives_the_log_and_is_not_kept);
    tcase_add_test(context, sources_and_plans_are_dumped_under_safe_names);

    TCase *disk = cache_case(suite, "disk");
    tcase_add_test(disk, only_missing_functions_are_built_and_each_is_stored_once);
    tcase_add_test(disk, an_included_file_is_read_anew_in_any_spelling);
    tcase_add_test(disk, options_are_part_of_the_key);
    tcase_add_test(disk, the_folder_follows_the_environment_and_is_private);
    tcase_add_test(disk, a_damaged_entry_is_rebuilt);
    tcase_add_test(disk, another_sources_entry_is_never_used);
    tcase_add_test(disk, an_unwritable_folder_only_costs_time);
    tcase_add_test(disk, the_entries_used_longest_ago_make_room);
    return suite;
}
