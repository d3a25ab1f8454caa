#include "opal/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

static bool is_recent_duplicate(const char *line)
{
    static _Atomic int64_t printed[251];
    int64_t hash = sluice_hash(line);
    return atomic_exchange(&printed[hash % SLUICE_COUNT_OF(printed)], hash) == hash;
}

void sluice_log_line(bool once, const char *format, ...)
{
    char line[PATH_MAX + SLUICE_KIB];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    if (!once || !is_recent_duplicate(line))
        fprintf(stderr, "sluice: %s\n", line);
}
