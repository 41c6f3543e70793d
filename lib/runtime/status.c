/* OpenCL's error codes, in words. */
#include "base/error.h"
#include "runtime/device.h"

typedef struct known_code {
    cl_int code;
    kw_status status;
    const char *name, *meaning;
} known_code;

#define CODE(code, status, meaning)                                                                \
    {                                                                                              \
        code, status, #code, meaning                                                               \
    }

static const known_code known_codes[] = {
    CODE(CL_OUT_OF_HOST_MEMORY, KW_ERROR_MEMORY, "the driver is out of host memory"),
    CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE, KW_ERROR_MEMORY, "the device is out of memory"),
    CODE(CL_OUT_OF_RESOURCES, KW_ERROR_DEVICE, "the device ran out of resources, or faulted"),
    CODE(CL_DEVICE_NOT_AVAILABLE, KW_ERROR_DEVICE, "the device is busy or switched off"),
    CODE(CL_COMPILER_NOT_AVAILABLE, KW_ERROR_DEVICE, "the driver has no compiler"),
    CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, KW_ERROR_DEVICE, "earlier work failed"),
    CODE(CL_INVALID_COMMAND_QUEUE, KW_ERROR_DEVICE, "the queue is not valid, or its work faulted"),
    CODE(CL_INVALID_BUFFER_SIZE, KW_ERROR_LIMIT, "the buffer is too large for the device"),
    CODE(CL_INVALID_WORK_GROUP_SIZE, KW_ERROR_LIMIT,
         "the work-group size is too large, is not the kernel's, or does not divide the grid"),
    CODE(CL_INVALID_WORK_ITEM_SIZE, KW_ERROR_LIMIT, "the work-group is too long along one axis"),
    CODE(CL_INVALID_GLOBAL_WORK_SIZE, KW_ERROR_LIMIT, "the grid is empty or too large"),
    CODE(CL_INVALID_MEM_OBJECT, KW_ERROR_ARGUMENT, "that is not a valid buffer"),
    CODE(CL_INVALID_KERNEL, KW_ERROR_ARGUMENT, "that is not a valid kernel"),
    CODE(CL_INVALID_KERNEL_ARGS, KW_ERROR_ARGUMENT, "an argument of the kernel was never set"),
    CODE(CL_INVALID_ARG_INDEX, KW_ERROR_ARGUMENT, "the kernel has no such argument"),
    CODE(CL_INVALID_ARG_SIZE, KW_ERROR_ARGUMENT, "the kernel's argument has another size"),
    CODE(CL_INVALID_ARG_VALUE, KW_ERROR_ARGUMENT, "the kernel's argument is of another kind"),
};

kw_status kwi_check_cl(cl_int code, const char *call)
{
    if (code == CL_SUCCESS)
        return KW_OK;
    for (size_t n = 0; n < KWG_COUNT(known_codes); n++) {
        const known_code *known = &known_codes[n];
        if (known->code == code)
            return kwi_fail(known->status, "%s failed with %s (%d): %s", call, known->name, code,
                            known->meaning);
    }
    return kwi_fail(KW_ERROR_DEVICE, "%s failed with OpenCL error %d", call, code);
}
