/* Reports a lost device from every wait after the first WAIT_COUNT, an environment variable. */

#include <stdint.h>

#include "vulkan_shim.h"

#define VK_ERROR_DEVICE_LOST (-4)

typedef int (*WaitSemaphores)(void *, const void *, uint64_t);

static WaitSemaphores real_wait_semaphores;
static _Atomic int wait_count;

static int wait_semaphores(void *device, const void *info, uint64_t timeout) {
    int result = real_wait_semaphores(device, info, timeout);
    return wait_count++ < atoi(getenv("WAIT_COUNT")) ? result : VK_ERROR_DEVICE_LOST;
}

static void *wrap_function(const char *name, void *function) {
    if (strncmp(name, "vkWaitSemaphores", 16) != 0) {
        return function;
    }
    real_wait_semaphores = (WaitSemaphores)function;
    return (void *)wait_semaphores;
}
