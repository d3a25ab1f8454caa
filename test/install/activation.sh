#!/bin/bash
# Activation preserves the user's component path, and reports a missing directory.
# Requires the mca front end.
set -eux
example=$SLUICE_BUILD/contrib/examples/checkpoint
activation_directory=$SLUICE_BUILD/components/.libs/activation
host_directory=$("$OMPI_INFO" --parsable --path pkglibdir | sed 's/^path:pkglibdir://')
unset OMPI_MCA_mca_base_component_path OMPI_MCA_opal_mca_base_component_path
export HOME=$PWD
mkdir custom 'with space' .openmpi

get_component_path() {
    "$SLUICE" run "$@" printenv OMPI_MCA_opal_mca_base_component_path
}

[ "$(get_component_path)" = "$(get_component_path "$SLUICE" run)" ]
printf '# mca_base_component_path = /no\n  mca_base_component_path = %s \n' "$PWD/with space:$host_directory" \
    >.openmpi/mca-params.conf
[ "$(get_component_path)" = "$PWD/with space:SYSTEM_DEFAULT:$activation_directory" ]
[ "$(OMPI_MCA_mca_base_component_path=$PWD/custom get_component_path)" = \
    "$PWD/custom:SYSTEM_DEFAULT:$activation_directory" ]
echo "--mca mca_base_component_path $PWD/custom" >.openmpi/mca-params.conf
[ "$(get_component_path)" = "$PWD/custom:SYSTEM_DEFAULT:$activation_directory" ]
rm .openmpi/mca-params.conf

# Sluice's directory follows every directory that exists, and the path names no Open MPI installation explicitly.
[ "$(get_component_path)" = "SYSTEM_DEFAULT:$activation_directory:USER_DEFAULT" ]
[ "$(OMPI_MCA_mca_base_component_path=${activation_directory%/*}:$host_directory/:USER_DEFAULT get_component_path)" = \
    "$(get_component_path)" ]
mkdir .openmpi/components
[ "$(get_component_path)" = "SYSTEM_DEFAULT:USER_DEFAULT:$activation_directory" ]

# Activation overrides an io list in a parameter file, and prints a message.
echo 'io = romio' >.openmpi/mca-params.conf
"$SLUICE" run "$MPIRUN" -np 1 "$example" data 8 >output 2>&1
grep -q '^Sluice ' output
grep -q 'overriding "io = romio"' output
rm .openmpi/mca-params.conf

# Other variables are preserved: exported functions, names that are not identifiers, and names that the script uses.
print_environment() {
    env 'BASH_FUNC_sed%%=() { false; }' my.name=1 command=1 components=2 exports=3 path=4 series=5 "$@" env |
        grep -Ev '^(OMPI_MCA_|PMIX_MCA_|_=|SHLVL=)' | sort
}
diff <(print_environment) <(print_environment "$SLUICE" run)

OMPI_MCA_mca_base_component_path=$PWD/absent:$host_directory "$SLUICE" run "$MPIRUN" -np 1 "$example" data 8 >output 2>&1
grep -q '^Sluice ' output
grep -q "$PWD/absent.*no such directory" output

sed "s|^sluice_components=.*|sluice_components=$PWD/absent|" "$SLUICE" >broken
if bash broken run touch executed 2>output; then exit 1; fi
grep -q "$PWD/absent.*no such directory" output
[ ! -e executed ]

# Under the name ompio, the components and parameters are Sluice's too.
"$SLUICE" run "$MPIRUN" -np 2 --mca io ompio --mca fs nfs --mca fbtl posix --mca fcoll two_phase --mca sharedfp sm \
    --mca io_ompio_bytes_per_agg not-a-size "$example" data 8 >output 2>&1
[ "$(grep -Ec '^ +(fs +nfs|fbtl +posix|fcoll +two_phase|sharedfp +sm)$' output)" -eq 4 ]
grep -q '^sluice: .*not-a-size' output
