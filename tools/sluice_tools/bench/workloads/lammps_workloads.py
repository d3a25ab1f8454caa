"""The restart files and dumps of LAMMPS's MPIIO package, for the lattice of its Lennard-Jones melt example."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .harness import Request

WORLD = import_module("mpi4py.MPI").COMM_WORLD
lammps, numpy = import_module("lammps"), import_module("numpy")
ATOMS_PER_CELL = 4
INTEGER_FIELDS = [(name, "i8") for name in ("id", "type", "mask", "image")]
ATOM_TYPE = numpy.dtype([("length", "f8"), ("x", "3f8"), *INTEGER_FIELDS, ("v", "3f8")])


def create_simulation() -> Any:
    return lammps.lammps(cmdargs=["-screen", "none", "-log", "none", "-nocite"])


class Melt:
    def __init__(self, request: Request) -> None:
        edge_length = max(2, round((request.amount * WORLD.size / ATOMS_PER_CELL) ** (1 / 3)))
        self.source = create_simulation()
        self.source.commands_list(
            [
                "lattice fcc 0.8442",
                f"region box block 0 {edge_length} 0 {edge_length} 0 {edge_length}",
                "create_box 1 box",
                "create_atoms 1 box",
                "mass 1 1.0",
                "displace_atoms all random 0.1 0.1 0.1 1",
                "velocity all create 3.0 1 loop local",
                "pair_style lj/cut 2.5",
                "pair_coeff 1 1 1.0 1.0",
            ]
        )


def get_atoms(simulation: Any) -> Any:
    """Returns the local atoms as a restart file stores them. A record starts with its length in doubles."""
    atoms = numpy.empty(simulation.extract_global("nlocal"), ATOM_TYPE)
    atoms["length"] = ATOM_TYPE.itemsize / 8
    for name in ATOM_TYPE.names[1:]:
        atoms[name] = simulation.numpy.extract_atom(name)[: len(atoms)]
    return atoms


class Restart(Melt):
    """The file ends with the atoms, in rank order."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.readback = create_simulation()

    def count_file_bytes(self, _: Request) -> int:
        return int(self.source.get_natoms() * ATOM_TYPE.itemsize)

    def transfer(self, request: Request) -> None:
        if request.writing:
            self.source.command(f"write_restart {request.file_name}")
        else:
            self.readback.command(f"read_restart {request.file_name}")
        request.sync_closed_file()

    def verify_file(self, request: Request) -> bool:
        atoms = get_atoms(self.source)
        tail_bytes = sum(WORLD.allgather(atoms.nbytes)[WORLD.rank :])
        tail = numpy.memmap(request.file_name, mode="r")[-tail_bytes:]
        return bool(tail[: atoms.nbytes].tobytes() == atoms.tobytes())

    def verify_readback(self, _: Request) -> bool:
        """LAMMPS may reorder the atoms."""
        expected, actual = get_atoms(self.source), get_atoms(self.readback)
        return bool(numpy.array_equal(expected[expected["id"].argsort()], actual[actual["id"].argsort()]))


def read_dump(path: Path) -> tuple[list[float | bytes], bytes]:
    """Returns the header's tokens and the atoms' lines. The header's number format depends on the style."""
    header, _, atoms = path.read_bytes().partition(b"ITEM: ATOMS")
    return [float(token) if token[:1].isdigit() else token for token in header.split()], atoms


class Dump(Melt):
    """The reference is the same dump without MPI-IO."""

    REFERENCE = Path("reference")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.source.command(f"write_dump all atom {self.REFERENCE}")

    def count_file_bytes(self, _: Request) -> int:
        return int(WORLD.bcast(self.REFERENCE.stat().st_size if WORLD.rank == 0 else None))

    def transfer(self, request: Request) -> None:
        self.source.command(f"write_dump all atom/mpiio {request.file_name}")
        request.sync_closed_file()

    def verify_file(self, request: Request) -> bool:
        return bool(WORLD.rank > 0 or read_dump(Path(request.file_name)) == read_dump(self.REFERENCE))


WORKLOADS = {"lammps-restart": Restart, "lammps-dump": Dump}
