#!/bin/bash
# The engine calls the optional operations of an fs component, and components do not depend on libmpi.
set -eux
mkdir components
ln -s "$SLUICE_BUILD/test/filesystems/.libs/mca_fs_recorder.so" components
OMPI_MCA_mca_base_component_path=$PWD/components "$SLUICE" run "$MPIRUN" -np 2 \
    "$SLUICE_BUILD/test/filesystems/hooks" >output 2>&1 || { cat output && false; }
grep -q 'data: MPI_File_preallocate: injected failure of preallocate' output

# ldd lists indirect dependencies too. A pattern without a match makes it fail.
for binary in "$SLUICE_BUILD"/.libs/{libsluice-base.so,sluice-recover} \
    "$SLUICE_BUILD"/components/.libs/mca_*.so components/*; do
    ldd "$binary" >dependencies
    case ${binary##*/} in
    mca_io_ompio.so | mca_io_sluice.so | mca_sharedfp_addproc.so) grep -q 'libmpi[._]' dependencies ;;
    *) if grep 'libmpi[._]' dependencies; then exit 1; fi ;;
    esac
done
