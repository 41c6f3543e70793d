#include "runtime/platform.h"

#include "base/error.h"
#include "runtime/guest.h"
#include "runtime/pocl.h"
#include "runtime/processor.h"
#include "runtime/settings.h"

#include <CL/cl_ext.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 128, NAME_SIZE = 512 };

/* A number this long is a model ("4090"), not an index. */
enum { MODEL_DIGITS = 3 };

typedef struct listed_device {
    cl_device_id id;
    cl_device_type types;
    char name[NAME_SIZE];
} listed_device;

/* Written within a visit, and never again once the count is set. */
static listed_device listed[MAX_DEVICES];
static atomic_int listed_count;

kw_status kwi_device_info(cl_device_id id, cl_device_info what, void *value, size_t size)
{
    return kwi_check_cl(clGetDeviceInfo(id, what, size, value, NULL), "clGetDeviceInfo");
}

/* Appends a platform's devices. One broken driver must not hide the others, so its failure is only
 * noted. */
static int list_platform(cl_platform_id platform, int count, kw_status *failure)
{
    cl_device_id ids[MAX_DEVICES];
    cl_uint found = 0;
    const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &found);
    if (code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND)
        *failure = kwi_check_cl(code, "clGetDeviceIDs");
    for (cl_uint n = 0; code == CL_SUCCESS && n < found && n < MAX_DEVICES; n++) {
        if (count == MAX_DEVICES)
            break;
        listed_device *device = &listed[count];
        device->id = ids[n];
        if (kwi_device_info(ids[n], CL_DEVICE_TYPE, &device->types, sizeof device->types) ||
            kwi_device_info(ids[n], CL_DEVICE_NAME, device->name, sizeof device->name))
            *failure = kwi_last_status();
        else
            count++;
    }
    return count;
}

static kw_status list_platforms(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint found = 0;
    const cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &found);
    if (code != CL_SUCCESS && code != CL_PLATFORM_NOT_FOUND_KHR)
        return kwi_check_cl(code, "clGetPlatformIDs");
    kw_status failure = KW_OK;
    int count = 0;
    for (cl_uint n = 0; code == CL_SUCCESS && n < found && n < MAX_PLATFORMS; n++)
        count = list_platform(platforms[n], count, &failure);
    listed_count = count;
    if (count || failure)
        return count ? KW_OK : failure;
    if (found && kwi_pocl_check_folder(1)) /* without its folder, PoCL lists no device */
        return kwi_fail(KW_ERROR_DEVICE, "no OpenCL device was found; %s", kw_error());
    return kwi_fail(KW_ERROR_DEVICE,
                    "no OpenCL %s was found: install a driver, such as PoCL for the CPU (on Debian "
                    "and Ubuntu: apt install pocl-opencl-icd)%s",
                    found ? "device" : "platform",
                    getenv("OCL_ICD_VENDORS") ? ", or check OCL_ICD_VENDORS, which is set" : "");
}

/* A failure is not remembered: the next call tries again. */
static kw_status discover(void)
{
    kw_status status = kwi_watch_forks();
    if (status || listed_count)
        return status;
    kwi_visit visit;
    kwi_visit_begin(&visit);
    if (!listed_count) {
        kwi_pocl_start_begin();
        status = list_platforms();
        kwi_pocl_start_end();
    }
    kwi_visit_end(&visit);
    return status;
}

/* A simulator claims every type at once, and so has none. */
static kw_device_type type_of(cl_device_type types)
{
    types &= ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
    if (types == CL_DEVICE_TYPE_CPU)
        return KW_CPU;
    return types == CL_DEVICE_TYPE_GPU ? KW_GPU : KW_OTHER_DEVICE;
}

static int first_of_type(cl_device_type type)
{
    for (int n = 0; n < listed_count; n++)
        if (listed[n].types & type)
            return n;
    return -1;
}

static int first_match(kwi_word word)
{
    const int index = kwi_word_number(word);
    if (index >= 0 && word.length < MODEL_DIGITS)
        return index < listed_count ? index : -1;
    if (kwi_word_is(word, "cpu"))
        return first_of_type(CL_DEVICE_TYPE_CPU);
    if (kwi_word_is(word, "gpu"))
        return first_of_type(CL_DEVICE_TYPE_GPU);
    for (int n = 0; n < listed_count; n++)
        if (kwi_word_within(word, listed[n].name))
            return n;
    return -1;
}

/* Ends the thread's message with the list. */
static kw_status name_real_devices(void)
{
    static const char *const types[] = {
        [KW_CPU] = "cpu", [KW_GPU] = "gpu", [KW_OTHER_DEVICE] = "other"};
    kwi_fail(KW_ERROR_DEVICE, "%s; the devices are:", kw_error());
    for (int n = 0; n < listed_count; n++)
        kwi_fail(KW_ERROR_DEVICE, "%s\n  %d: %s (%s)", kw_error(), n, listed[n].name,
                 types[type_of(listed[n].types)]);
    return KW_ERROR_DEVICE;
}

kw_status kwi_select_device(const char *selector, cl_device_id *id)
{
    const kw_status status = discover();
    if (status)
        return status;
    const kwi_word given = kwi_word_of(selector);
    const kwi_word word = given.length ? given : kwi_setting("KW_DEVICE");
    const int index = word.length ? first_match(word) : first_of_type(CL_DEVICE_TYPE_CPU);
    if (index < 0 && word.length) {
        kwi_fail(KW_ERROR_DEVICE, "no device matches '%.*s'%s",
                 word.length < NAME_SIZE ? word.length : NAME_SIZE, word.chars,
                 given.length ? "" : " (from KW_DEVICE)");
        return name_real_devices();
    }
    *id = listed[index < 0 ? 0 : index].id;
    return KW_OK;
}

static const struct {
    cl_device_info what;
    size_t size;
} queries[] = {
    [KW_PROPERTY_TYPE] = {CL_DEVICE_TYPE, sizeof(cl_device_type)},
    [KW_PROPERTY_CORES] = {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(cl_uint)},
    [KW_PROPERTY_MEMORY] = {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(cl_ulong)},
    [KW_PROPERTY_MAX_ALLOCATION] = {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong)},
    [KW_PROPERTY_CACHE] = {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof(cl_ulong)},
    [KW_PROPERTY_LOCAL_MEMORY] = {CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong)},
    [KW_PROPERTY_F32_WIDTH] = {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, sizeof(cl_uint)},
    [KW_PROPERTY_F64_WIDTH] = {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, sizeof(cl_uint)},
    [KW_PROPERTY_FP64] = {CL_DEVICE_DOUBLE_FP_CONFIG, sizeof(cl_device_fp_config)},
    [KW_PROPERTY_MAX_GROUP_SIZE] = {CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t)},
    [KW_PROPERTY_MAX_ARGUMENTS] = {CL_DEVICE_MAX_PARAMETER_SIZE, sizeof(size_t)},
};

static kw_status ask_driver(cl_device_id id, kw_property property, int64_t *value)
{
    union {
        cl_ulong wide;
        cl_uint narrow;
    } answer = {0};
    const size_t size = queries[property].size;
    const kw_status status = kwi_device_info(id, queries[property].what, &answer, size);
    const cl_ulong number = size == sizeof answer.wide ? answer.wide : answer.narrow;
    if (property == KW_PROPERTY_TYPE)
        *value = type_of(number);
    else if (property == KW_PROPERTY_FP64)
        *value = number != 0;
    else
        *value = number > INT64_MAX ? INT64_MAX : (int64_t)number;
    return status;
}

static kw_status is_pocl(cl_device_id id, bool *pocl)
{
    cl_platform_id platform = NULL;
    char name[NAME_SIZE];
    if (kwi_device_info(id, CL_DEVICE_PLATFORM, &platform, sizeof(cl_platform_id)) ||
        kwi_check_cl(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL),
                     "clGetPlatformInfo"))
        return kwi_last_status();
    *pocl = strcmp(name, "Portable Computing Language") == 0;
    return KW_OK;
}

kw_status kwi_device_properties(cl_device_id id, int64_t property[KWG_PROPERTY_COUNT], bool *pocl)
{
    for (size_t n = 0; n < KWG_COUNT(queries); n++)
        if (ask_driver(id, (kw_property)n, &property[n]))
            return kwi_last_status();
    char name[NAME_SIZE];
    bool portable = false;
    if (is_pocl(id, pocl) || kwi_device_info(id, CL_DEVICE_NAME, name, sizeof name) ||
        kwi_setting_switch("KW_PORTABLE", &portable))
        return kwi_last_status();
    const bool cpu = property[KW_PROPERTY_TYPE] == KW_CPU;
    *pocl &= cpu;
    property[KW_PROPERTY_NATIVE] = *pocl && !portable;
    property[KW_PROPERTY_FMA] = !cpu || kwi_processor_has_fma(name);
    property[KW_PROPERTY_CORE_CACHE] = property[KW_PROPERTY_LOCAL_MEMORY];
    if (cpu) {
        const kwi_cache_sizes sizes =
            kwi_processor_caches(KWI_CACHE_FOLDER, property[KW_PROPERTY_CORES]);
        property[KW_PROPERTY_CORE_CACHE] = sizes.core;
        property[KW_PROPERTY_CACHE] = sizes.last_level;
    }
    return KW_OK;
}

static kw_status check_index(int device)
{
    const kw_status status = discover();
    if (status || (device >= 0 && device < listed_count))
        return status;
    kwi_fail(KW_ERROR_DEVICE, "there is no device %d", device);
    return name_real_devices();
}

int kw_device_count(void)
{
    return discover() ? 0 : listed_count;
}

const char *kw_device_name(int device)
{
    return check_index(device) ? NULL : listed[device].name;
}

int64_t kw_device_property(int device, kw_property property)
{
    int64_t values[KWG_PROPERTY_COUNT];
    bool pocl = false;
    if (check_index(device) || kwi_device_properties(listed[device].id, values, &pocl))
        return -1;
    if ((unsigned)property < KWG_PROPERTY_COUNT)
        return values[property];
    kwi_fail(KW_ERROR_ARGUMENT, "%d is not a kw_property", (int)property);
    return -1;
}
