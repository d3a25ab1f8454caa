#!/bin/bash
# Java's mpi.File: the example, and every method. $MPI_JAR names the jar that contrib/mpi-jar builds.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
command -v javac >/dev/null || skip_test "requires the package default-jdk-headless"
jar=${MPI_JAR:-$SLUICE_BUILD/mpi.jar}
[ -f "$jar" ] || skip_test "requires mpi.jar: run contrib/mpi-jar $SLUICE_BUILD"
javac -cp "$jar" -d . "$EXAMPLES/Table.java" "$SLUICE_SOURCE/test/clients/EveryMethod.java"
# mpirun rewrites a command named java, and then expects mpi.jar in Open MPI's library directory.
java=(env java -Xshare:auto -XX:TieredStopAtLevel=1 -cp "$jar:.")
assert_same_as_stock 2 "${java[@]}" Table
run_with_sluice 2 "${java[@]}" EveryMethod

# Checks coverage: EveryMethod must reference each public method of mpi.File, by name and signature.
javap -s -cp "$jar" mpi.File | sed -n '/^  public /{N;s/.* \([A-Za-z.]*\)(.*descriptor: /\1:/;s/^mpi.File/"<init>"/;p}' |
    sort >declared
javap -c -p EveryMethod*.class | sed -n 's|.*// Method mpi/File\.||p' | sort -u >called
[ -s declared ]
if comm -23 declared called | grep .; then echo "EveryMethod does not call the methods listed above" && false; fi
