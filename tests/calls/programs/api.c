/* Uses all of hybrid.h, as C or as C++, and prints what it is told. */
#include <hybrid.h>
#include <mpi.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>

static struct hybrid_info in_handler;
static struct hybrid_info in_operation;

static void on_signal(int signal)
{
    hybrid_query(signal == 0, &in_handler); // NOLINT(bugprone-signal-handler): it is signal-safe
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    hybrid_query(0, &in_operation);
    return MPI_SUCCESS;
}

static void describe_task(void)
{
    struct hybrid_info task;
    struct hybrid_info region;
    struct hybrid_info beyond;
    int results[] = {hybrid_query(0, &task), hybrid_query(1, &region), hybrid_query(3, &beyond)};
    printf("results %d %d %d\n", results[0], results[1], results[2]);
    printf("task: kind %d, creator %d, levels %u, path %d.%d of %u, state %d\n", task.kind,
           task.creator, task.levels, task.path[0], task.path[1], task.path_length, task.state);
    printf("region: kind %d, distinct %d\n", region.kind,
           region.id != task.id && region.site != task.site);
    printf("beyond: kind %d, levels %u\n", beyond.kind, beyond.levels);
    printf("stack: %d\n", task.stack_depth > 0 && task.stack_used >= task.stack_depth &&
                              task.stack_size > task.stack_used);
    raise(SIGURG);
    printf("handler: same task %d\n", task.id && in_handler.id == task.id);
    printf("ids: %llu %u\n", (unsigned long long)task.id, task.thread_id);
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

/* As callers would that were built with an earlier and with a later hybrid.h. */
static void use_other_sizes(void)
{
    struct {
        struct hybrid_info info;
        int later;
    } both;
    memset(&both, 0xff, sizeof both);
    hybrid_functions_->query(0, &both.info, 8);
    printf("short: size %u, next %d\n", both.info.size, both.info.rank);
    hybrid_functions_->query(0, &both.info, sizeof both);
    printf("long: whole %d, next %d\n", both.info.size == sizeof both.info, both.later);
    printf("invalid: %d %d\n", hybrid_functions_->query(0, NULL, 8), hybrid_query(0, NULL));
}

int main(int argc, char **argv)
{
    int provided;
    int key;
    MPI_Comm comm;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    signal(SIGURG, on_signal);
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
#pragma omp parallel num_threads(3)
        if (omp_get_thread_num() == 2) {
#pragma omp task if (0)
            describe_task();
        }
    }

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_free(&comm);
    printf("callback: state %d\n", in_operation.state);

    int labelled = hybrid_phase(argv[argc - 1]);
    if (labelled == HYBRID_OK)
        use_other_sizes();
    int taken = hybrid_snapshot(); // SNAPSHOT
    printf("phase %d, snapshot %d\n", labelled, taken);
    MPI_Finalize();
    return 0;
}
