/* A plug-in for the loader's test, built once correctly and once with each defect. */
#include "opal/component.h"

#ifndef ABI
#define ABI SLUICE_ABI
#endif
#ifndef SYMBOL
#define SYMBOL sluice_component
#endif

static const sluice_component_t component = {.abi = ABI, .name = "good", .priority = 7};
SLUICE_API const sluice_component_t *const SYMBOL = &component;
