/* Macros for a preloaded library that interposes on C library functions. */
#ifndef TEST_INTERPOSE_H
#define TEST_INTERPOSE_H

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>

#define EXPORT __attribute__((visibility("default")))

/* Resolves the next definition of `name`, which the interposed one overrides. */
#define REAL(name)                          \
    ({                                      \
        static typeof(name) *next;          \
        if (!next)                          \
            next = dlsym(RTLD_NEXT, #name); \
        next;                               \
    })

/* The first variadic argument of the enclosing function. */
#define GET_VARIADIC_ARGUMENT(type)           \
    ({                                        \
        va_list arguments;                    \
        va_start(arguments);                  \
        type value = va_arg(arguments, type); \
        va_end(arguments);                    \
        value;                                \
    })

/* The `mode` of an enclosing open or openat. */
#define GET_MODE_ARGUMENT(flags) \
    ((flags) & O_CREAT || ((flags) & O_TMPFILE) == O_TMPFILE ? GET_VARIADIC_ARGUMENT(mode_t) : 0)

#endif
