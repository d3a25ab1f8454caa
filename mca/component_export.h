/* Exports a component from its shared object, to Sluice and to Open MPI, without a dependency on MPI. */
#pragma once

#include "opal/component.h"

/* Storage for the stub component that Open MPI loads, for ompi_info and to validate component names. */
typedef struct {
    int64_t opaque[128];
} sluice_stub_storage_t;

void sluice_stub_init(sluice_stub_storage_t *storage, const char *framework, const char *name,
                      int (*register_parameters)());
int sluice_stub_register(const char *framework, const sluice_component_t *component);

/* Exports `object`, whose member `base` is a sluice_component_t, from mca_<framework>_<name>.so. The stub has
 * protected visibility, because libmpi may export a stock component under the same symbol. */
#define SLUICE_COMPONENT(framework, name, object)                                                        \
    __attribute__((visibility("protected"))) sluice_stub_storage_t mca_##framework##_##name##_component; \
    static int sluice_register_()                                                                        \
    {                                                                                                    \
        return sluice_stub_register(#framework, &(object).base);                                         \
    }                                                                                                    \
    __attribute__((constructor)) static void sluice_init_stub_()                                         \
    {                                                                                                    \
        sluice_stub_init(&mca_##framework##_##name##_component, #framework, #name, sluice_register_);    \
    }                                                                                                    \
    SLUICE_API const sluice_component_t *const sluice_component = &(object).base
