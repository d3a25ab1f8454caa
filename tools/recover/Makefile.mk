# The program behind `sluice recover`. test/sharedfp/fuzzer also compiles $(recovery_sources).
recovery_sources = tools/recover/staging.c tools/recover/staging.h tools/recover/target.c tools/recover/target.h \
    tools/recover/recover.c tools/recover/recover.h

pkglibexec_PROGRAMS += sluice-recover
sluice_recover_SOURCES = tools/recover/main.c $(recovery_sources)
sluice_recover_LDADD = mca/sharedfp/liblogs.la libsluice-base.la
