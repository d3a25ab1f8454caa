# The `sluice` command is generated twice: tools/sluice is installed, and ./sluice runs from the build tree.
bin_SCRIPTS += tools/sluice
noinst_SCRIPTS += sluice
CLEANFILES += sluice tools/sluice
EXTRA_DIST += tools/sluice.in

# $(call make_command,COMPONENT DIR,PROGRAM DIR,PYTHON DIR,LIBRARY DIR)
make_command = $(MKDIR_P) $(@D) && sed -e 's|@components@|$1|' -e 's|@programs@|$2|' -e 's|@python@|$3|' \
    -e 's|@host_settings@|$(OMPI_SYSCONFDIR)|' -e 's|@version@|$(VERSION)|' -e 's|@host_version@|$(HOST_VERSION)|' \
    -e 's|@host_components@|$(OMPI_PKGLIBDIR)|' -e 's|@mpirun@|$(MPIRUN)|' -e 's|@ompi_info@|$(OMPI_INFO)|' \
    -e 's|@front_end@|$(FRONT_END)|' -e 's|@host_name@|$(HOST_NAME)|' -e 's|@libraries@|$4|' \
    $< >$@ && chmod +x $@

tools/sluice: tools/sluice.in Makefile
	$(AM_V_GEN)$(call make_command,$(componentdir),$(pkglibexecdir),$(pkgdatadir),$(libdir))
sluice: tools/sluice.in Makefile
	$(AM_V_GEN)$(call make_command,$(abs_builddir)/components/.libs,$(abs_builddir),$(abs_srcdir)/tools,$(abs_builddir)/.libs)

dist_pkgdata_SCRIPTS = tools/exec-preloaded tools/report-other-mpi

toolsdir = $(pkgdatadir)/sluice_tools
dist_tools_DATA = tools/sluice_tools/__init__.py tools/sluice_tools/installation.py

include tools/bench/Makefile.mk
include tools/probe/Makefile.mk
include tools/recover/Makefile.mk
