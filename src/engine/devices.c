#include "engine/devices.h"

#include "backend/gpu.h"
#include "common/error_code.h"
#include "common/protocol.h"
#include "dataset/operations.h"
#include "engine/channel.h"
#include "runtime/error.h"

#include <stdio.h>

static constexpr size_t MAX_DEVICES = 64; /* including one entry for an error */

typedef struct DeviceList {
    DeviceInfo devices[MAX_DEVICES];
    size_t count;
} DeviceList;

static void describe_gpus(void *argument)
{
    DeviceList *list = argument;
    for (int gpu_count = count_gpus(); (int)list->count < gpu_count && list->count < MAX_DEVICES - 1;
         list->count++) {
        GpuInfo gpu = describe_gpu((int)list->count);
        DeviceInfo *device = &list->devices[list->count];
        snprintf(device->name, sizeof device->name, "%s", gpu.name);
        snprintf(device->unusable_reason, sizeof device->unusable_reason, "%s", gpu.unusable_reason);
        device->bytes = gpu.bytes;
    }
}

void list_devices(void)
{
    DeviceList list = {};
    if (run_with_error_handler(describe_gpus, &list) != ERROR_NONE)
        snprintf(list.devices[list.count++].unusable_reason, TEXT_BYTES, "%s", get_error_message());
    Reply reply = {.array_bytes = {list.count * sizeof(DeviceInfo)}};
    send_reply(&reply, (const void *[ARRAY_COUNT]){list.devices}, &cpu_backend);
}
