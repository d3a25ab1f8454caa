# The front end: components for Open MPI's io framework, or a library to preload.
next_definition_sources = mca/io/preload/next_definition.c mca/io/preload/next_definition.h

if FRONT_END_MCA
include mca/hook/Makefile.mk

io_sources = mca/io/ompio/component.c mca/io/ompio/data_calls.c mca/io/ompio/entry.h mca/io/ompio/file_calls.c \
    mca/io/ompio/info.c mca/io/ompio/info_subscribers.c mca/io/base/call_table.h

component_LTLIBRARIES += components/mca_io_ompio.la
components_mca_io_ompio_la_SOURCES = $(io_sources)
components_mca_io_ompio_la_CPPFLAGS = $(HOST_CPPFLAGS) -DIO_NAME=ompio
components_mca_io_ompio_la_LDFLAGS = $(HOST_COMPONENT_LDFLAGS)
components_mca_io_ompio_la_LIBADD = libsluice.la libsluice-base.la $(MPI_LIBS)

component_LTLIBRARIES += components/mca_io_sluice.la
components_mca_io_sluice_la_SOURCES = $(io_sources)
components_mca_io_sluice_la_CPPFLAGS = $(HOST_CPPFLAGS) -DIO_NAME=sluice
components_mca_io_sluice_la_LDFLAGS = $(HOST_COMPONENT_LDFLAGS)
components_mca_io_sluice_la_LIBADD = libsluice.la libsluice-base.la $(MPI_LIBS)
else
# Part of libsluice, which libsluice-preload loads only into the MPI library that it was built for.
noinst_LTLIBRARIES += mca/io/libpmpi.la
mca_io_libpmpi_la_SOURCES = mca/io/base/call_table.h mca/io/pmpi/arguments.h mca/io/pmpi/data_calls.c \
    mca/io/pmpi/entries.h mca/io/pmpi/errhandler.c mca/io/pmpi/errhandler.h mca/io/pmpi/file_calls.c \
    mca/io/pmpi/handle.c mca/io/pmpi/handle.h mca/io/pmpi/info.c mca/io/pmpi/info.h mca/io/pmpi/peer_activation.c \
    mca/io/pmpi/peer_activation.h mca/io/pmpi/process_calls.c mca/io/pmpi/request_calls.c
libsluice_la_LIBADD += mca/io/libpmpi.la

lib_LTLIBRARIES += libsluice-preload.la
libsluice_preload_la_SOURCES = mca/io/preload/resolve.c mca/io/preload/resolve.h mca/io/preload/tool_lookup.c \
    mca/io/preload/trampolines.c $(next_definition_sources)
libsluice_preload_la_LDFLAGS = -avoid-version -Wl,--no-undefined
libsluice_preload_la_LIBADD = -ldl
endif

# Write-behind preloads this under either front end.
lib_LTLIBRARIES += libsluice-write-behind.la
libsluice_write_behind_la_SOURCES = mca/io/intercept/communication_table.h mca/io/intercept/wrappers.c \
    $(next_definition_sources)
libsluice_write_behind_la_LDFLAGS = -avoid-version -Wl,--no-undefined
libsluice_write_behind_la_LIBADD = -ldl
