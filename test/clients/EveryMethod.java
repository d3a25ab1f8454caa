/* Calls every method of mpi.File, on direct buffers and on arrays. */
import java.nio.Buffer;
import java.nio.IntBuffer;
import mpi.*;

public class EveryMethod {
    /* Large enough for fbtl mmap to map the file, which installs Sluice's SIGBUS handler in addition to the JVM's. */
    static final int COUNT = 1 << 16;
    static final Datatype INT = MPI.INT;
    static int rank, rankCount, iteration;
    static File file;

    interface Access {
        Status invoke(Object buffer) throws MPIException;
    }

    /* If unordered, the shared file pointer determines which block a rank reads. */
    record Routine(String name, boolean directOnly, boolean unordered, Access write, Access read) {
        Routine(String name, Access write, Access read) {
            this(name, name.startsWith("i"), name.endsWith("Shared"), write, read);
        }
    }

    static long getOffset() {
        return (long) rank * COUNT;
    }

    static Routine[] listRoutines() {
        return new Routine[] {
            new Routine("Blocking", b -> file.write(b, COUNT, INT), b -> file.read(b, COUNT, INT)),
            new Routine("All", b -> file.writeAll(b, COUNT, INT), b -> file.readAll(b, COUNT, INT)),
            new Routine("At", b -> file.writeAt(getOffset(), b, COUNT, INT),
                    b -> file.readAt(getOffset(), b, COUNT, INT)),
            new Routine("AtAll", b -> file.writeAtAll(getOffset(), b, COUNT, INT),
                    b -> file.readAtAll(getOffset(), b, COUNT, INT)),
            new Routine("Shared", b -> file.writeShared(b, COUNT, INT), b -> file.readShared(b, COUNT, INT)),
            new Routine("Ordered", b -> file.writeOrdered(b, COUNT, INT), b -> file.readOrdered(b, COUNT, INT)),
            new Routine("i", b -> file.iWrite((Buffer) b, COUNT, INT).waitStatus(),
                    b -> file.iRead((Buffer) b, COUNT, INT).waitStatus()),
            new Routine("iAll", b -> file.iWriteAll((Buffer) b, COUNT, INT).waitStatus(),
                    b -> file.iReadAll((Buffer) b, COUNT, INT).waitStatus()),
            new Routine("iAt", b -> file.iWriteAt(getOffset(), (Buffer) b, COUNT, INT).waitStatus(),
                    b -> file.iReadAt(getOffset(), (Buffer) b, COUNT, INT).waitStatus()),
            new Routine("iAtAll", b -> file.iWriteAtAll(getOffset(), (Buffer) b, COUNT, INT).waitStatus(),
                    b -> file.iReadAtAll(getOffset(), (Buffer) b, COUNT, INT).waitStatus()),
            new Routine("iShared", b -> file.iWriteShared((Buffer) b, COUNT, INT).waitStatus(),
                    b -> file.iReadShared((Buffer) b, COUNT, INT).waitStatus()),
            new Routine("AllBegin", b -> { file.writeAllBegin(b, COUNT, INT); return file.writeAllEnd(b); },
                    b -> { file.readAllBegin(b, COUNT, INT); return file.readAllEnd(b); }),
            new Routine("AtAllBegin",
                    b -> { file.writeAtAllBegin(getOffset(), b, COUNT, INT); return file.writeAtAllEnd(b); },
                    b -> { file.readAtAllBegin(getOffset(), b, COUNT, INT); return file.readAtAllEnd(b); }),
            new Routine("OrderedBegin",
                    b -> { file.writeOrderedBegin(b, COUNT, INT); return file.writeOrderedEnd(b); },
                    b -> { file.readOrderedBegin(b, COUNT, INT); return file.readOrderedEnd(b); }),
        };
    }

    static void check(boolean condition, String message) {
        if (!condition)
            throw new AssertionError(message);
    }

    static IntBuffer transfer(Routine routine, Access access, boolean direct, int firstValue) throws MPIException {
        IntBuffer values = direct ? MPI.newIntBuffer(COUNT) : IntBuffer.allocate(COUNT);
        for (int i = 0; i < COUNT; i++)
            values.put(i, firstValue + i);
        file.seek(getOffset(), MPI.SEEK_SET);
        file.seekShared(0, MPI.SEEK_SET);
        check(access.invoke(direct ? values : values.array()).getCount(INT) == COUNT,
              routine.name() + ": wrong count in the status");
        MPI.COMM_WORLD.barrier();
        return values;
    }

    static void testRoundTrip(Routine routine, boolean direct) throws MPIException {
        int base = ++iteration * rankCount * COUNT;
        transfer(routine, routine.write(), direct, base + rank * COUNT);
        IntBuffer actual = transfer(routine, routine.read(), direct, -COUNT);
        int firstValue = routine.unordered() ? actual.get(0) : base + rank * COUNT;
        check(firstValue >= base, routine.name() + ": read stale values");
        for (int i = 0; i < COUNT; i++)
            check(actual.get(i) == firstValue + i, routine.name() + ": wrong values");
    }

    static void testSizesAndPointers() throws MPIException {
        file.setSize(400);
        check(file.getSize() == 400, "setSize");
        MPI.COMM_WORLD.barrier();
        file.preallocate(808);
        file.sync();
        check(file.getSize() == 808, "preallocate");
        file.setView(8, INT, INT, "native");
        file.seek(-1, MPI.SEEK_END);
        check(file.getPosition() == 199 && file.getByteOffset(199) == 804, "seek");
        file.seekShared(7, MPI.SEEK_CUR);
        check(file.getPositionShared() == 7, "seekShared");
        check(file.getTypeExtent(MPI.DOUBLE) == 1, "getTypeExtent, in elements");
        FileView view = file.getView();
        check(view.getDisp() == 8 && view.getDataRep().equals("native"), "getView");
    }

    static void testProperties(Info info) throws MPIException {
        check(file.getAMode() == (MPI.MODE_CREATE | MPI.MODE_RDWR), "getAMode");
        check(file.getGroup().getSize() == rankCount, "getGroup");
        info.set("cb_buffer_size", "65536");
        file.setInfo(info);
        check("65536".equals(file.getInfo().get("cb_buffer_size")), "setInfo");
        for (boolean atomic : new boolean[] {true, false}) {
            file.setAtomicity(atomic);
            check(file.getAtomicity() == atomic, "setAtomicity");
        }
        file.setErrhandler(MPI.ERRORS_RETURN);
        check(file.getErrhandler() != null, "getErrhandler");
        file.callErrhandler(MPI.ERR_IO);
    }

    static void testDelete(String name, Info info) throws MPIException {
        new File(MPI.COMM_SELF, name, MPI.MODE_CREATE | MPI.MODE_WRONLY).close();
        File.delete(name);
        try {
            File.delete(name, info);
            check(false, "a second delete succeeded");
        } catch (MPIException error) {
            check(error.getErrorClass() == MPI.ERR_NO_SUCH_FILE, "expected ERR_NO_SUCH_FILE from a second delete");
        }
    }

    /* The JVM converts a SIGBUS in its own mapping to an InternalError, provided that Sluice forwards the signal. */
    static void testSigbusForwarding(String name) throws java.io.IOException {
        try (var javaFile = new java.io.RandomAccessFile(name, "rw")) {
            var mapping = javaFile.getChannel().map(java.nio.channels.FileChannel.MapMode.READ_WRITE, 0, COUNT);
            javaFile.setLength(0);
            mapping.get(COUNT / 2);
            javaFile.length(); // the error may be deferred until the next native call
            check(false, "expected an InternalError from the truncated mapping");
        } catch (InternalError expected) {
            check(new java.io.File(name).delete(), "delete");
        }
    }

    public static void main(String[] args) throws Exception {
        MPI.Init(args);
        rank = MPI.COMM_WORLD.getRank();
        rankCount = MPI.COMM_WORLD.getSize();
        Info info = new Info();
        file = new File(MPI.COMM_WORLD, args[0], MPI.MODE_CREATE | MPI.MODE_RDWR, info);
        file.setView(0, INT, INT, "native", info);
        for (Routine routine : listRoutines()) {
            testRoundTrip(routine, true);
            if (!routine.directOnly())
                testRoundTrip(routine, false);
        }
        testSigbusForwarding("mapped" + rank);
        testSizesAndPointers();
        testProperties(info);
        file.close();
        testDelete("other" + rank, info);
        MPI.Finalize();
    }
}
