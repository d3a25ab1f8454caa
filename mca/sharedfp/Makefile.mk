component_LTLIBRARIES += components/mca_sharedfp_sm.la
components_mca_sharedfp_sm_la_SOURCES = mca/sharedfp/sm/sm.c
components_mca_sharedfp_sm_la_LDFLAGS = $(COMPONENT_LDFLAGS)
components_mca_sharedfp_sm_la_LIBADD = libsluice-base.la

component_LTLIBRARIES += components/mca_sharedfp_lockedfile.la
components_mca_sharedfp_lockedfile_la_SOURCES = mca/sharedfp/lockedfile/lockedfile.c
components_mca_sharedfp_lockedfile_la_LDFLAGS = $(COMPONENT_LDFLAGS)
components_mca_sharedfp_lockedfile_la_LIBADD = libsluice-base.la

component_LTLIBRARIES += components/mca_sharedfp_messages.la
counter_server_sources = mca/sharedfp/messages/client.c mca/sharedfp/messages/client.h \
    mca/sharedfp/messages/protocol.c mca/sharedfp/messages/protocol.h \
    mca/sharedfp/messages/server.c mca/sharedfp/messages/server.h
components_mca_sharedfp_messages_la_SOURCES = mca/sharedfp/messages/messages.c $(counter_server_sources)
components_mca_sharedfp_messages_la_LDFLAGS = $(COMPONENT_LDFLAGS)
components_mca_sharedfp_messages_la_LIBADD = libsluice-base.la

component_LTLIBRARIES += components/mca_sharedfp_addproc.la
components_mca_sharedfp_addproc_la_SOURCES = mca/sharedfp/addproc/addproc.c mca/sharedfp/addproc/helper.c \
    mca/sharedfp/addproc/helper.h mca/sharedfp/addproc/protocol.h
components_mca_sharedfp_addproc_la_CPPFLAGS = $(AM_CPPFLAGS) -DPKGLIBEXECDIR='"$(pkglibexecdir)"'
components_mca_sharedfp_addproc_la_LDFLAGS = $(COMPONENT_LDFLAGS)
components_mca_sharedfp_addproc_la_LIBADD = libsluice-base.la $(MPI_LIBS) -ldl

pkglibexec_PROGRAMS += sluice-addproc
sluice_addproc_SOURCES = mca/sharedfp/addproc/server.c mca/sharedfp/addproc/protocol.h
sluice_addproc_LDADD = $(MPI_LIBS)

# The write logs, for sharedfp individual, write-behind and tools/recover.
noinst_LTLIBRARIES += mca/sharedfp/liblogs.la
mca_sharedfp_liblogs_la_SOURCES = mca/sharedfp/base/log/header_record.c mca/sharedfp/base/log/header_record.h \
    mca/sharedfp/base/log/log.h mca/sharedfp/base/log/merge.c mca/sharedfp/base/log/reader.c \
    mca/sharedfp/base/log/set.c mca/sharedfp/base/log/writer.c mca/sharedfp/tuning.h \
    mca/sharedfp/base/log/header_parser.c mca/sharedfp/base/log/header_parser.h \
    mca/sharedfp/base/log/replay.c mca/sharedfp/base/log/replay.h

component_LTLIBRARIES += components/mca_sharedfp_individual.la
components_mca_sharedfp_individual_la_SOURCES = mca/sharedfp/individual/individual.c
components_mca_sharedfp_individual_la_LDFLAGS = $(COMPONENT_LDFLAGS)
components_mca_sharedfp_individual_la_LIBADD = mca/sharedfp/liblogs.la libsluice-base.la
