#!/bin/bash
# ompi_info lists every built component with Sluice's version, and its parameters with their help text.
# Requires the mca front end.
set -eu
version=$("$SLUICE" --version | sed 's/^Sluice \([0-9.]*\).*/\1/')
"$SLUICE" run "$OMPI_INFO" --parsable --all --level 9 >listing

assert_listed() {
    grep -Eq "$1" listing || { echo "no line of the ompi_info output matches $1" && false; }
}

for library in "$SLUICE_BUILD"/components/.libs/mca_{fs,fbtl,fcoll,sharedfp}_*.so; do
    IFS=_ read -r _ framework name <<<"$(basename "$library" .so)"
    assert_listed "^mca:$framework:$name:version:\"?component:$version"
    assert_listed ":param:${framework}_${name}_priority:help:."
done
assert_listed "^mca:io:(ompio|sluice):version:\"?component:$version"

for parameter in io_ompio_{priority,delete_priority,bytes_per_agg,num_aggregators,cycle_buffer_size} \
    io_ompio_{coll_timing_info,verbose_info_parsing} fs_ufs_lock_algorithm fs_lustre_stripe_{size,width} \
    fbtl_posix_{read,write}_datasieving sharedfp_{sm,lockedfile,addproc,individual}_verbose; do
    assert_listed ":param:$parameter:help:."
done
