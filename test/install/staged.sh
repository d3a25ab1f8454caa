#!/bin/bash
# Installs the build tree under DESTDIR, tests it, and uninstalls it. contrib/test-install tests real prefixes.
set -eu
destdir=$PWD/destdir
prefix=$(sed -n 's/^prefix=//p' "$SLUICE_BUILD/contrib/sluice.pc")
export MAKEFLAGS=-s
make -C "$SLUICE_BUILD" install DESTDIR="$destdir" >install.log 2>&1 || { cat install.log && false; }

if grep -F "$SLUICE_BUILD/" "$destdir$prefix"/{bin/sluice,lib/pkgconfig/sluice.pc,share/modulefiles/sluice} |
    grep -vF "$prefix"; then exit 1; fi
# Prepends DESTDIR to Sluice's paths only; Open MPI may have the same prefix.
sed -i -E "s#$prefix/(lib|libexec|share)/(lib)?sluice#$destdir&#g; s#^(libdir|includedir)=#&$destdir#" \
    "$destdir$prefix"/{bin/sluice,lib/pkgconfig/sluice.pc,share/modulefiles/sluice}
LD_LIBRARY_PATH=$destdir$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
    "$SLUICE_SOURCE/test/install/check-installed" "$destdir$prefix" "$SLUICE_SOURCE/contrib/examples"

make -C "$SLUICE_BUILD" uninstall DESTDIR="$destdir" >/dev/null
if find "$destdir$prefix" -mindepth 1 \( ! -type d -o -name '*sluice*' \) | grep .; then exit 1; fi
