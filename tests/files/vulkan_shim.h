/* A Vulkan loader that forwards to the one at REAL_LOADER, an environment variable. The file that
 * includes it defines wrap_function, which may replace any function of a device. */

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef void *(*GetProcAddr)(void *, const char *);

static void *wrap_function(const char *name, void *function);
static GetProcAddr real_get_device_proc_addr;

static void *get_device_proc_addr(void *device, const char *name) {
    void *function = real_get_device_proc_addr(device, name);
    return function == NULL ? NULL : wrap_function(name, function);
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *loader = dlopen(getenv("REAL_LOADER"), RTLD_NOW | RTLD_DEEPBIND);
    void *function = ((GetProcAddr)dlsym(loader, "vkGetInstanceProcAddr"))(instance, name);
    if (function == NULL || strcmp(name, "vkGetDeviceProcAddr") != 0) {
        return function;
    }
    real_get_device_proc_addr = (GetProcAddr)function;
    return (void *)get_device_proc_addr;
}
