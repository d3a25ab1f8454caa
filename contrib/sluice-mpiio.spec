# Build with rpmbuild -tb on the tarball of `make dist`. For another MPI than the
# distribution's Open MPI, define mpi_package and mpi_prefix.
%{!?mpi_package: %global mpi_package openmpi}
%{!?mpi_prefix: %global mpi_prefix %{_libdir}/%{mpi_package}}

# The MPI library is outside the linker's path, and the components are plug-ins.
%global __requires_exclude ^lib(mpi|mpich|mpi_abi|open-pal|open-rte)\\.so
%global __provides_exclude_from ^%{_libdir}/sluice/

Name:           sluice-mpiio
Version:        0.2.0
Release:        1%{?dist}
Summary:        MPI-IO layer for Open MPI and MPICH
License:        BSD-3-Clause
Source0:        sluice-%{version}.tar.gz

BuildRequires:  gcc >= 16
BuildRequires:  hwloc-devel >= 2
BuildRequires:  libtool-ltdl-devel
BuildRequires:  liburing-devel
BuildRequires:  make
BuildRequires:  pkgconfig
BuildRequires:  %{mpi_package}-devel
Requires:       %{mpi_package}
Requires:       python3 >= 3.9

%description
Sluice replaces the MPI-IO layer of an MPI library. Programs are not rebuilt,
and their files remain ordinary files. Installing it changes nothing until a
user runs "sluice run", or the administrator "sluice enable --system".

%package devel
Summary:        Headers for writing components of Sluice
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
The headers and the pkg-config file with which to build a component of Sluice.

%prep
%autosetup -n sluice-%{version}

%build
# The client libraries add only benchmarks.
%configure --with-mpi=%{mpi_prefix} --without-hdf5 --without-netcdf --without-pnetcdf
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
# The library directory is on the loader's path, so components need no rpath.
sed -i 's/ -Wl,-rpath,[^ ]*//' %{buildroot}%{_libdir}/pkgconfig/sluice.pc

%check
# The test suite starts MPI jobs and mounts file systems, which a package build may not do.
%{buildroot}%{_bindir}/sluice --version | grep -F 'Sluice %{version},'

%post -p /sbin/ldconfig
%postun -p /sbin/ldconfig

%files
%license LICENSE
%doc README.md CHANGELOG.md docs/*.md docs/*.svg
%{_bindir}/sluice
%{_libdir}/libsluice*.so*
%exclude %{_libdir}/libsluice.so
%exclude %{_libdir}/libsluice-base.so
%{_libdir}/sluice/
%{_libexecdir}/sluice/
%{_datadir}/sluice/
%{_datadir}/modulefiles/sluice
%{_mandir}/man1/sluice.1*

%files devel
%{_includedir}/sluice/
%{_libdir}/libsluice.so
%{_libdir}/libsluice-base.so
%{_libdir}/pkgconfig/sluice.pc

%changelog
* Sat Jan 09 2027 The Sluice authors <sluice@example.invalid> - 0.2.0-1
- See CHANGELOG.md.
