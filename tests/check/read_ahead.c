/* The replay at the limit of its reading ahead, on made-up logs: a real job would need thousands of
 * ranks. The two functions of the log reader are replaced. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "format/calls.h"
#include "merge/check/model.h"

/* More steps than are read ahead. */
enum { FAR = 270000 };
enum { AT_SEND = 1, AT_RECEIVE, AT_BARRIER };
enum { COMM = 1, USUAL_TAG = 1, RARE_TAG, LISTENER = 1 };

static LIST(struct log_entry) * logs;
static int size;

struct log_reader log_reader_open(const struct job *job, const struct rank_dump *rank)
{
    (void)job;
    return (struct log_reader){.part = (size_t)rank->process.rank};
}

const struct log_entry *log_reader_next(struct log_reader *reader)
{
    return reader->next < logs[reader->part].count ? &logs[reader->part].items[reader->next++]
                                                   : NULL;
}

static void begin(int ranks)
{
    size = ranks;
    logs = allocate((size_t)size * sizeof *logs);
    for (int rank = 0; rank < size; rank++)
        list_add(logs[rank], {.kind = LOG_JOIN, .comm = COMM, .bytes = (uint64_t)size});
}

static struct log_entry *call(int rank, uint8_t kind, uint32_t origin, int peer, int tag)
{
    list_add(logs[rank], {kind, LOG_BLOCKS, .origin = origin, COMM, BYTES_UNKNOWN, peer, {tag}});
    return list_last(logs[rank]);
}

static struct log_entry *sends(int rank, int to, int tag)
{
    return call(rank, LOG_SEND, AT_SEND, to, tag);
}

static struct log_entry *receives(int rank, int from, int tag)
{
    return call(rank, LOG_RECEIVE, AT_RECEIVE, from, tag);
}

static void enters_barrier(int rank)
{
    call(rank, LOG_COLLECTIVE, AT_BARRIER, PEER_NONE, 1);
}

static void talk_for_long(int sender, int receiver)
{
    for (int i = 0; i < FAR; i++) {
        sends(sender, receiver, USUAL_TAG);
        receives(receiver, sender, USUAL_TAG);
    }
}

static const struct replay_findings *replayed(void)
{
    static const uint16_t calls[] = {CALL_Send, CALL_Recv, CALL_Barrier};
    struct job *job = NEW(struct job);
    for (int number = 0; number < size; number++) {
        struct rank_dump *rank = NEW(struct rank_dump);
        rank->process = (struct process){.rank = number, .size = size, .mpi_state = MPI_ENDED};
        for (size_t i = 0; i < LENGTH_OF(calls); i++)
            list_add(rank->call_origins, {.site = 0x1000 + i, .call = calls[i]});
        list_add(rank->check_states, {.entries = logs[number].count, .last_origin = AT_BARRIER});
        list_add(job->ranks, rank);
    }
    job_settle(job);
    return replay_logs(duplicate(&(struct evidence){job}, sizeof(struct evidence)));
}

static uint64_t times(const struct answer *answer)
{
    uint64_t sum = 0;
    list_each (sighting, answer->sightings)
        sum += sighting->times;
    return sum;
}

static void every_circle_through_thousands_of_ranks_is_found(void **unused)
{
    (void)unused;
    enum { RANKS = 4400, ROUNDS = 34 };
    begin(RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        for (int round = 0; round < ROUNDS; round++) {
            sends(rank, (rank + 1) % RANKS, USUAL_TAG);
            receives(rank, (rank + RANKS - 1) % RANKS, USUAL_TAG);
        }
    }
    const struct replay_findings *findings = replayed();
    assert_int_equal(times(findings->deadlocks), ROUNDS);
    assert_int_equal(rank_set_count(&findings->unfollowed), 0);
}

/* Rank 2's message is never received, so no circle can pass through it. */
static void waits_whose_partners_are_out_of_reach_are_named(void **unused)
{
    (void)unused;
    begin(4);
    sends(1, 0, RARE_TAG);
    sends(2, 0, RARE_TAG);
    enters_barrier(3);
    talk_for_long(1, 0);
    receives(0, 1, RARE_TAG);
    for (int rank = 0; rank < 3; rank++)
        enters_barrier(rank);
    const struct replay_findings *findings = replayed();
    assert_string_equal(rank_set_text(&findings->unfollowed), "1,3");
    assert_int_equal(times(findings->unreceived), 1);
}

static void a_thread_that_waits_all_through_the_run_is_followed(void **unused)
{
    (void)unused;
    begin(2);
    receives(1, 0, RARE_TAG)->strand = LISTENER;
    talk_for_long(0, 1);
    sends(0, 1, RARE_TAG);
    const struct replay_findings *findings = replayed();
    assert_int_equal(times(findings->deadlocks), 0);
    assert_int_equal(rank_set_count(&findings->unfollowed), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_circle_through_thousands_of_ranks_is_found),
        cmocka_unit_test(waits_whose_partners_are_out_of_reach_are_named),
        cmocka_unit_test(a_thread_that_waits_all_through_the_run_is_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
