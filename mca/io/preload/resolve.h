/* Finds the function that serves an intercepted call. */
#pragma once

#include "mca/io/preload/next_definition.h"

/* Returns Sluice's entry point for the call `name` (without the P of PMPI_), or nullptr if Sluice does not
 * serve this process. The first call that finds an MPI library decides that, and loads the engine. */
void *sluice_find_entry(const char *name);

/* Whether `definition`, from sluice_find_next_definition, is that of a PMPI tool and not the MPI library's.
 * Only after sluice_find_entry has succeeded. */
bool sluice_is_tool_definition(const char *symbol, const void *definition);
