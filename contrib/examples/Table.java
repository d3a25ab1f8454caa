/*
 * Table FILE: each rank writes one column of a table, and reads back the next rank's.
 *   contrib/mpi-jar . && javac -cp mpi.jar Table.java
 *   sluice run mpirun -np 4 java -cp mpi.jar:. Table table.dat
 */
import java.nio.IntBuffer;
import mpi.*;

public class Table {
    static final int ROWS = 1000;

    static File openColumn(String name, int mode, int columnIndex, Datatype columnType) throws MPIException {
        File file = new File(MPI.COMM_WORLD, name, mode);
        file.setView(4L * columnIndex, MPI.INT, columnType, "native");
        return file;
    }

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        int rank = MPI.COMM_WORLD.getRank(), rankCount = MPI.COMM_WORLD.getSize(), nextRank = (rank + 1) % rankCount;
        Datatype columnType = Datatype.createVector(ROWS, 1, rankCount, MPI.INT);
        columnType.commit();

        int[] column = new int[ROWS];
        for (int i = 0; i < ROWS; i++)
            column[i] = i * rankCount + rank;
        File file = openColumn(args[0], MPI.MODE_CREATE | MPI.MODE_WRONLY, rank, columnType);
        file.writeAll(column, ROWS, MPI.INT);
        file.close();

        IntBuffer actual = MPI.newIntBuffer(ROWS); // unlike an array, a direct buffer is not copied
        file = openColumn(args[0], MPI.MODE_RDONLY, nextRank, columnType);
        file.readAll(actual, ROWS, MPI.INT);
        file.close();
        for (int i = 0; i < ROWS; i++)
            if (actual.get(i) != i * rankCount + nextRank)
                throw new IllegalStateException("wrong value in row " + i);
        MPI.Finalize();
    }
}
