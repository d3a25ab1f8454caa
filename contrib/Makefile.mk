# Files other than the library: headers for components, pkg-config and module files, and examples.
nobase_pkginclude_HEADERS = mca/fbtl/fbtl.h mca/fcoll/fcoll.h mca/fs/fs.h mca/sharedfp/sharedfp.h mca/query.h \
    mca/fbtl/request_counts.h mca/gpu/gpu.h mca/component_export.h opal/io_batch.h opal/log.h opal/reduction.h \
    opal/common.h opal/component.h opal/hints.h opal/layout.h opal/setting.h opal/status.h opal/stream.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = contrib/sluice.pc
modulefilesdir = $(datadir)/modulefiles
modulefiles_DATA = contrib/modulefiles/sluice
dist_man_MANS = docs/sluice.1
CLEANFILES += $(pkgconfig_DATA) $(modulefiles_DATA)

substitute_variables = $(MKDIR_P) $(@D) && sed -e 's|[@]prefix@|$(prefix)|' -e 's|[@]bindir@|$(bindir)|' \
    -e 's|[@]libdir@|$(libdir)|' -e 's|[@]includedir@|$(includedir)|' -e 's|@components@|$(componentdir)|' \
    -e 's|@version@|$(VERSION)|' -e 's|@host_version@|$(HOST_VERSION)|' \
    -e 's|@host_name@|$(HOST_NAME)|' -e 's|[@]pkgdatadir@|$(pkgdatadir)|' \
    -e 's|@host_settings@|$(OMPI_SYSCONFDIR)|' $< >$@

contrib/sluice.pc: contrib/sluice.pc.in Makefile
	$(AM_V_GEN)$(substitute_variables)
contrib/modulefiles/sluice: contrib/modulefile$(if $(filter preload,$(FRONT_END)),-preload).in Makefile
	$(AM_V_GEN)$(substitute_variables)

# Automake does not remove directories. Remove Sluice's, except those that still contain a user's file.
uninstall-hook:
	for directory in '$(pkglibdir)' '$(pkglibexecdir)' '$(pkgdatadir)' '$(pkgincludedir)'; do \
	    test ! -d "$(DESTDIR)$$directory" || find "$(DESTDIR)$$directory" -type d -empty -delete; done

if HAVE_HDF5
check_PROGRAMS += contrib/examples/table_hdf5
contrib_examples_table_hdf5_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CFLAGS)
contrib_examples_table_hdf5_LDADD = $(HDF5_LIBS) $(MPI_LIBS)
endif

if HAVE_PNETCDF
check_PROGRAMS += contrib/examples/table_pnetcdf
contrib_examples_table_pnetcdf_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CFLAGS)
contrib_examples_table_pnetcdf_LDADD = $(PNETCDF_LIBS) $(MPI_LIBS)
endif

if HAVE_NETCDF
check_PROGRAMS += contrib/examples/table_netcdf4
contrib_examples_table_netcdf4_CPPFLAGS = $(AM_CPPFLAGS) $(NETCDF_CFLAGS)
contrib_examples_table_netcdf4_LDADD = $(NETCDF_LIBS) $(MPI_LIBS)
endif

EXTRA_DIST += contrib/debian contrib/make-deb contrib/modulefile.in contrib/modulefile-preload.in \
    contrib/mpi-jar contrib/sluice.pc.in contrib/sluice-mpiio.spec contrib/slurm-cluster contrib/spack \
    contrib/nfs-cluster contrib/test-conda contrib/test-debian13 contrib/test-install contrib/examples/component/Makefile \
    contrib/examples/component/byte_counter.c test/clients test/install \
    $(wildcard $(addprefix $(srcdir)/,docs/*.md docs/*.svg contrib/examples/*.f90 contrib/examples/*.java contrib/examples/*.py))
