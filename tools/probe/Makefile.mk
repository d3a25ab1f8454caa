# sluice doctor, enable, disable, info and profile, and the MPI program that the first four run.
pkglibexec_PROGRAMS += sluice-probe
sluice_probe_SOURCES = tools/probe/main.c tools/probe/checks.c tools/probe/checks.h tools/probe/output.c \
    tools/probe/output.h tools/probe/logs.c tools/probe/logs.h
sluice_probe_LDADD = mca/sharedfp/liblogs.la libsluice.la libsluice-base.la $(MPI_LIBS)

dist_tools_DATA += tools/sluice_tools/command.py tools/sluice_tools/disable.py tools/sluice_tools/enable.py \
    tools/sluice_tools/activation.py tools/sluice_tools/log_patterns.py tools/sluice_tools/other_mpi.py \
    tools/sluice_tools/parameter_file.py tools/sluice_tools/probe.py tools/sluice_tools/info.py \
    tools/sluice_tools/activation_settings.py tools/sluice_tools/config_block.py

doctordir = $(toolsdir)/doctor
dist_doctor_DATA = tools/sluice_tools/doctor/__init__.py tools/sluice_tools/doctor/__main__.py \
    tools/sluice_tools/doctor/report.py tools/sluice_tools/doctor/settings.py \
    tools/sluice_tools/doctor/component_path.py tools/sluice_tools/doctor/file_checks.py \
    tools/sluice_tools/doctor/launcher.py tools/sluice_tools/doctor/logs.py

profilerdir = $(toolsdir)/profile
dist_profiler_DATA = tools/sluice_tools/profile/__init__.py tools/sluice_tools/profile/__main__.py \
    tools/sluice_tools/profile/advice.py tools/sluice_tools/profile/page.css \
    tools/sluice_tools/profile/page.py tools/sluice_tools/profile/records.py \
    tools/sluice_tools/profile/summary.py tools/sluice_tools/profile/formatting.py \
    tools/sluice_tools/profile/clients.py tools/sluice_tools/profile/timeline.py \
    tools/sluice_tools/profile/timeline_chart.py

EXTRA_DIST += contrib/parameter-page docs/diagnosis.md docs/parameters.md test/tools/common.bash \
    test/tools/advice.py test/tools/advice.sh test/tools/nodes.sh test/tools/usage.sh \
    test/tools/doctor.sh test/tools/enable.sh test/tools/parameters.sh test/tools/profile.sh \
    test/tools/system_hints.sh test/tools/report.py test/tools/report.sh test/tools/format1 test/tools/remedies \
    test/tools/system.sh test/tools/doctor_nodes.sh \
    $(wildcard $(srcdir)/test/tools/remedies_*.sh)

check_PROGRAMS += test/tools/profiled
test_tools_profiled_LDADD = $(MPI_LIBS)
