/* What a preloaded library needs in order to forward a call. */
#pragma once

/* Returns the definition of `symbol` that the process would use without this library, or nullptr. */
void *sluice_find_next_definition(const char *symbol);

/* The same for an MPI call. If there is none, it returns a function that reports that and fails. */
void *sluice_find_next_function(const char *symbol);
