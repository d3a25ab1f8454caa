/* Assertions on the route log (io_ompio_verbose_routes). */
#ifndef TEST_ROUTE_LOG_H
#define TEST_ROUTE_LOG_H

#include "test/support/harness.h"

/*
 * These capture stderr with the route log enabled on this rank, for launches that do not set the parameter. A
 * file must have been opened before. Each line of the log costs one write system call.
 */
void begin_route_capture();
const char *end_route_capture();

/* Local. Returns the number of lines of `log` that report the route `route_name`. */
int count_routes(const char *log, const char *route_name);

#endif
