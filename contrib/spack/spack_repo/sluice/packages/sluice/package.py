from pathlib import Path

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import *


class Sluice(AutotoolsPackage):
    """An MPI-IO layer for an existing Open MPI or MPICH. Programs are not
    rebuilt: run them with `sluice run`."""

    # The clone that contains this recipe. In an unpacked tarball, use `spack dev-build`.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant(
        "front_end",
        default="auto",
        values=("auto", "mca", "preload"),
        description="A plug-in for an Open MPI with internal headers (mca), or a preloaded library",
    )

    depends_on("c", type="build")
    depends_on("autoconf", type="build")
    depends_on("automake", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("libtool", type=("build", "link"))  # libltdl
    depends_on("hwloc@2:")
    depends_on("liburing")
    depends_on("mpi")
    depends_on("python@3.9:", type="run")

    requires("platform=linux")
    requires("%c=gcc@16:", msg="Sluice needs GCC 16 or later")
    requires("^openmpi", when="front_end=mca")
    requires("^openmpi@4.1:5.0", when="^[virtuals=mpi] openmpi")
    requires("^mpich@5:", when="^[virtuals=mpi] mpich")

    def configure_args(self) -> list[str]:
        # The client libraries add only benchmarks.
        args = [f"MPICC={self.spec['mpi'].mpicc}", "--without-hdf5", "--without-netcdf", "--without-pnetcdf"]
        if not self.spec.satisfies("front_end=auto"):
            args.append(f"--with-front-end={self.spec.variants['front_end'].value}")
        return args
