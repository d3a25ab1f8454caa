/* The output of sluice-probe, which tools/sluice_tools/probe.py and contrib/parameter-page parse. */
#ifndef SLUICE_TOOLS_PROBE_OUTPUT_H
#define SLUICE_TOOLS_PROBE_OUTPUT_H

#include "opal/common.h"

/* Prints one record of tab-separated fields. The prefix "probe\t" distinguishes it from MPI's own output. */
void print_record(const char *format, ...) SLUICE_PRINTF(1, 2);

#endif
