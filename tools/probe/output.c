#include "tools/probe/output.h"

#include <stdarg.h>
#include <stdio.h>

void print_record(const char *format, ...)
{
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    printf("probe\t%s\n", line);
    fflush(stdout);
}
