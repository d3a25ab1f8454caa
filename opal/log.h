/* Log lines on standard error. Control characters are printed as '?'. */
#pragma once

#include "opal/common.h"

void sluice_log_line(bool once, const char *format, ...) SLUICE_PRINTF(2, 3);
#define sluice_log(...) sluice_log_line(false, __VA_ARGS__)
/* Omits a line that it has printed recently, so that a program that opens many files is warned once. */
#define sluice_log_once(...) sluice_log_line(true, __VA_ARGS__)
