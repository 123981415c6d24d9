/* Faults in the use of MPI, each of which hangs three ranks. */
#include "program.h"

enum { TOO_LONG_TO_BUFFER = 1 << 20 };

static int data[TOO_LONG_TO_BUFFER];

static void other_call(void)
{
    SUM(comm);
    if (rank == 1)
        MPI_Barrier(comm); // OTHER CALL
    else
        SUM(comm);
    SUM(comm);
}

static void other_root(void)
{
    MPI_Bcast(data, TOO_LONG_TO_BUFFER, MPI_INT, rank == 2 ? 2 : 0, comm); // OTHER ROOT
    SUM(comm);
}

/* MPI lets this pass, and the ranks then disagree on whether to go on. */
static void other_operation(void)
{
    int unconverged = rank == 0;
    MPI_Allreduce(MPI_IN_PLACE, &unconverged, 1, MPI_INT, rank == 1 ? MPI_MIN : MPI_MAX, comm);
    if (rank == 1)
        RECEIVE(0, 1);
    SUM(comm);
}

/* Both MPIs return at once from a broadcast of nothing. */
static void other_size(void)
{
    MPI_Bcast(data, rank == 0 ? 0 : 10, MPI_INT, 0, comm); // OTHER SIZE
    RECEIVE(MPI_ANY_SOURCE, 1);
}

static void extra_barrier(void)
{
    if (rank == 0)
        MPI_Barrier(comm); // EXTRA BARRIER
    else
        RECEIVE(0, 1);
}

static void early_finalize(void)
{
    for (int step = 0; step < (rank == 2 ? 3 : 4); step++)
        SUM(comm);
}

static void one_collective_more(void)
{
    for (int step = 0; step < (rank == 1 ? 4 : 3); step++)
        SUM(comm); // ONE MORE
}

static void wrong_tag(void)
{
    if (rank == 0)
        SEND(1, 3); // TAG SENT
    if (rank == 1)
        RECEIVE(0, 99); // TAG WANTED
    SUM(comm);
}

static void wrong_communicator(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    if (rank == 0)
        MPI_Send(data, 1, MPI_INT, 1, 3, copy);
    if (rank == 1)
        RECEIVE(0, 3);
    SUM(comm);
}

static void never_sent(void)
{
    if (rank == 2)
        MPI_Probe(0, 5, comm, MPI_STATUS_IGNORE); // NEVER SENT
    SUM(comm);
}

static void all_send(void)
{
    MPI_Send(data, TOO_LONG_TO_BUFFER, MPI_INT, (rank + 1) % size, 0, comm); // ALL SEND
    MPI_Recv(data, TOO_LONG_TO_BUFFER, MPI_INT, (rank + size - 1) % size, 0, comm,
             MPI_STATUS_IGNORE);
}

static void two_receive(void)
{
    if (rank > 0) {
        RECEIVE(3 - rank, 0); // TWO RECEIVE
        SEND(3 - rank, 0);
    }
    SUM(comm);
}

static void from_itself(void)
{
    if (rank == 1)
        RECEIVE(rank, 0);
    SUM(comm);
}

/* Rank 1 has done its share and left. Rank 2 wants a second piece before it answers. */
static void wildcard(void)
{
    if (rank == 0) {
        for (int worker = 1; worker < size; worker++)
            SEND(worker, 1);
        for (int worker = 1; worker < size; worker++)
            RECEIVE(MPI_ANY_SOURCE, MPI_ANY_TAG);
        return;
    }
    for (int piece = 0; piece < rank; piece++)
        RECEIVE(0, 1);
    SEND(0, 2);
}

static void wait_any(void)
{
    MPI_Request requests[2];
    int index;
    if (rank == 0) {
        MPI_Irecv(data, 1, MPI_INT, 1, 0, comm, &requests[0]);
        MPI_Irecv(data + 1, 1, MPI_INT, 2, 0, comm, &requests[1]);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE); // WAIT ANY
    }
    SUM(comm);
}

/* In the third step, rank 2 leaves out its send to the left. Rank 1's other requests complete. */
static void halo(void)
{
    int left = (rank + size - 1) % size;
    int right = (rank + 1) % size;
    for (int step = 0; step < 5; step++) {
        MPI_Request requests[4] = {[3] = MPI_REQUEST_NULL};
        MPI_Irecv(data, 1000, MPI_INT, left, 1, comm, &requests[0]);
        MPI_Irecv(data + 1000, 1000, MPI_INT, right, 2, comm, &requests[1]); // HALO RECEIVE
        MPI_Isend(data + 2000, 1000, MPI_INT, right, 1, comm, &requests[2]);
        if (rank != 2 || step != 2)
            MPI_Isend(data + 3000, 1000, MPI_INT, left, 2, comm, &requests[3]);
        MPI_Status statuses[4];
        MPI_Waitall(4, requests, statuses); // HALO WAIT
        SUM(comm);
    }
}

static void nonblocking_collective(void)
{
    MPI_Request request;
    if (rank == 2)
        RECEIVE(0, 0); // BEFORE IBARRIER
    MPI_Ibarrier(comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0)
        SEND(2, 0);
}

static void crossed_communicators(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    SUM(rank == 1 ? copy : comm); // CROSSED
    SUM(rank == 1 ? comm : copy);
}

static MPI_Win new_window(void)
{
    MPI_Win window;
    void *memory;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, comm, &memory, &window);
    return window;
}

static void skipped_fence(void)
{
    MPI_Win window = new_window();
    MPI_Win_fence(0, window);
    if (rank != 1)
        MPI_Win_fence(0, window);
    SUM(comm); // PAST THE FENCE
}

static void window_lock(void)
{
    MPI_Win window = new_window();
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window); // WINDOW LOCK
        MPI_Get(data, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_flush(0, window);
        SEND(2, 0);
        RECEIVE(2, 0);
        MPI_Win_unlock(0, window);
    }
    if (rank == 2) {
        RECEIVE(1, 0);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Put(data, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_unlock(0, window);
        SEND(1, 0);
    }
    SUM(comm);
}

static void exposed_to_nobody(void)
{
    MPI_Win window = new_window();
    MPI_Group all, origin;
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, 1, (int[]){2}, &origin);
    if (rank == 1) {
        MPI_Win_post(origin, 0, window);
        MPI_Win_wait(window); // WINDOW WAIT
    }
    SUM(comm);
}

static void polling_cycle(void)
{
    for (int found = rank == 0; !found; nap(20))
        MPI_Iprobe(3 - rank, 0, comm, &found, MPI_STATUS_IGNORE); // POLL
    SUM(comm);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"other-call", other_call},
        {"other-root", other_root},
        {"other-operation", other_operation},
        {"other-size", other_size},
        {"extra-barrier", extra_barrier},
        {"early-finalize", early_finalize},
        {"one-collective-more", one_collective_more},
        {"wrong-tag", wrong_tag},
        {"wrong-communicator", wrong_communicator},
        {"never-sent", never_sent},
        {"all-send", all_send},
        {"two-receive", two_receive},
        {"from-itself", from_itself},
        {"wildcard", wildcard},
        {"wait-any", wait_any},
        {"halo", halo},
        {"nonblocking-collective", nonblocking_collective},
        {"crossed-communicators", crossed_communicators},
        {"skipped-fence", skipped_fence},
        {"window-lock", window_lock},
        {"exposed-to-nobody", exposed_to_nobody},
        {"polling-cycle", polling_cycle},
        {0},
    };
    return run_mode(argc, argv, modes);
}
