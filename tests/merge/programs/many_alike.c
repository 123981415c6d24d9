/* Faults of sixteen ranks, of which most do the same. None that matters is among the lowest. */
#include "../../hangs/programs/program.h"

enum { ODD_ONE = 11 };

static void wrong_tag(void)
{
    if (rank == 7)
        SEND(ODD_ONE, 3);
    if (rank == ODD_ONE)
        RECEIVE(7, 99);
    SUM(comm);
}

/* The others of its row go on to a collective of all. */
static void alone_in_row(void)
{
    MPI_Comm row;
    MPI_Comm_split(comm, rank / 8, rank, &row);
    if (rank == ODD_ONE)
        MPI_Barrier(row);
    SUM(comm);
}

/* Its row waits for it, and each column for a member of that row. */
static void grid(void)
{
    MPI_Comm row, column;
    MPI_Comm_split(comm, rank / 8, rank, &row);
    MPI_Comm_split(comm, rank % 2, rank, &column);
    if (rank == ODD_ONE)
        RECEIVE(7, 99);
    SUM(row);
    SUM(column);
}

static void half_leave(void)
{
    if (rank % 2)
        SUM(comm);
}

static OWN_FRAME void write_to(volatile int *address)
{
    *address = 1;
}

static OWN_FRAME int read_from(const volatile int *address)
{
    return *address;
}

static void two_crashes(void)
{
    int *nowhere = (int *)(long)(size - 16);
    if (rank % 2)
        write_to(nowhere);
    printf("%d\n", read_from(nowhere));
}

/* The reduction passes, and the crash has nothing to do with it. */
static void old_mismatch(void)
{
    MPI_Comm pair;
    MPI_Comm_split(comm, rank / 2, rank, &pair);
    MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, rank == ODD_ONE ? MPI_MAX : MPI_SUM, pair);
    SUM(comm);
    if (rank == 5)
        write_to((int *)(long)(size - 16));
    SUM(comm);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"wrong-tag", wrong_tag},
                                        {"alone-in-row", alone_in_row},
                                        {"grid", grid},
                                        {"half-leave", half_leave},
                                        {"two-crashes", two_crashes},
                                        {"old-mismatch", old_mismatch},
                                        {0}};
    return run_mode(argc, argv, modes);
}
