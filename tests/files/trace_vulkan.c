/* Prints a line to standard error for each call that creates a resource, submits or waits. */

#include <stdio.h>

#include "vulkan_shim.h"

/* Every traced function has at most six arguments, and each is passed in an integer register. */
typedef int (*Function)(void *, void *, void *, void *, void *, void *);

#define FOR_EACH_FUNCTION(APPLY)                                                                   \
    APPLY(vkCreateBuffer) APPLY(vkCreateImage) APPLY(vkCreateImageView)                            \
    APPLY(vkAllocateDescriptorSets) APPLY(vkCreateGraphicsPipelines)                               \
    APPLY(vkCreateComputePipelines) APPLY(vkQueueSubmit) APPLY(vkWaitSemaphores)                   \
    APPLY(vkWaitSemaphoresKHR) APPLY(vkWaitForFences) APPLY(vkDeviceWaitIdle)                      \
    APPLY(vkCmdCopyBufferToImage)

#define DEFINE_WRAPPER(NAME)                                                                       \
    static Function real_##NAME;                                                                   \
    static int trace_##NAME(void *a, void *b, void *c, void *d, void *e, void *f) {                \
        fputs(#NAME "\n", stderr);                                                                 \
        return real_##NAME(a, b, c, d, e, f);                                                      \
    }
FOR_EACH_FUNCTION(DEFINE_WRAPPER)

static void *wrap_function(const char *name, void *function) {
#define RETURN_WRAPPER(NAME)                                                                       \
    if (strcmp(name, #NAME) == 0) {                                                                \
        real_##NAME = (Function)function;                                                          \
        return (void *)trace_##NAME;                                                               \
    }
    FOR_EACH_FUNCTION(RETURN_WRAPPER)
    return function;
}
