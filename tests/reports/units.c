/* The parsers and the formats that every report rests on. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "format/libraries.h"
#include "format/settings.h"
#include "merge/read/rank_dump.h"
#include "merge/symbolize/names.h"
#include "merge/util/rank_set.h"
#include "merge/util/words.h"

#define REJECTED UINT64_MAX

static void settings_are_read_as_people_type_them(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *text;
        uint64_t value;
    } rows[] = {
        {"GRACE", "90", 90000},
        {"GRACE", "5m", 300000},
        {"GRACE", "00:05:00", 300000},
        {"GRACE", "1:30", 90000},
        {"GRACE", "1-00:00:01", 86401000},
        {"GRACE", "1h 30min", 5400000},
        {"GRACE", " '2.5 S'\r", 2500},
        {"GRACE", "never", 0},
        {"GRACE", "1h30", REJECTED},
        {"GRACE", "1,5", REJECTED},
        {"GRACE", "-1", REJECTED},
        {"GRACE", "5:", REJECTED},
        {"GRACE", "0:99", REJECTED},
        {"GRACE", "99999999999999999999", REJECTED},
        {"TRACE", "Yes", 1},
        {"TRACE", "OFF", 0},
        {"TRACE", "2", REJECTED},
        {"ABORT_ON", "Stall", ABORT_ON_STALL},
        {"ABORT_ON", "dead", REJECTED},
        {"HISTORY", "1000", 1000},
        {"HISTORY", "0", REJECTED},
        {"HISTORY", "1.000", REJECTED},
    };
    for (size_t i = 0; i < LENGTH_OF(rows); i++) {
        uint64_t value = REJECTED;
        setting_parse(setting_find(rows[i].name, strlen(rows[i].name)), rows[i].text, &value);
        if (value != rows[i].value)
            fail_msg("%s=%s gives %lu", rows[i].name, rows[i].text, value);
    }
}

static void rank_sets_agree_with_a_bitmap(void **state)
{
    (void)state;
    enum { SIZE = 64 };
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        struct rank_set set = {0};
        uint64_t bits = 0;
        for (int i = 0; i <= round % 12; i++) {
            int first = rand_r(&seed) % (SIZE - 4);
            int last = first + rand_r(&seed) % 5;
            rank_set_add_range(&set, first, last);
            for (int rank = first; rank <= last; rank++)
                bits |= 1ULL << rank;
        }
        struct rank_set parsed = {0};
        struct rank_set rest = rank_set_complement(&set, SIZE);
        assert_true(rank_set_parse(&parsed, rank_set_text(&set)));
        assert_int_equal(set.ranges.count, __builtin_popcountll(bits & ~(bits << 1)));
        for (int rank = 0; rank < SIZE; rank++) {
            assert_int_equal(rank_set_has(&parsed, rank), bits >> rank & 1);
            assert_int_equal(rank_set_has(&rest, rank), !(bits >> rank & 1));
        }
    }
}

static struct rank_set set_of(unsigned bits)
{
    struct rank_set set = {0};
    for (int rank = 0; bits >> rank; rank++)
        if (bits >> rank & 1)
            rank_set_add(&set, rank);
    return set;
}

static void assert_set(struct rank_set set, unsigned bits)
{
    const struct rank_set expected = set_of(bits);
    assert_string_equal(rank_set_text(&set), rank_set_text(&expected));
}

static void rank_sets_join_and_meet_as_bits_do(void **state)
{
    (void)state;
    enum { SETS = 1 << 6 };
    for (unsigned a = 0; a < SETS; a++) {
        for (unsigned b = 0; b < SETS; b++) {
            struct rank_set first = set_of(a);
            const struct rank_set second = set_of(b);
            struct rank_set heap = {0};
            assert_set(rank_set_common(&first, &second), a & b);
            rank_set_heap_up(&heap, &first);
            rank_set_heap_up(&heap, &second);
            rank_set_settle(&heap);
            assert_set(heap, a | b);
            rank_set_add_all(&first, &second);
            assert_set(first, a | b);
        }
    }
}

static void names_are_demangled_and_shortened(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"__mesh_MOD_smooth", "mesh::smooth"},
        {"_QMmeshPsmooth", "mesh::smooth"},
        {"_ZN4mesh4stepEi._omp_fn.1", "mesh::step._omp_fn.1"},
        {"_Z3sumIdET_RKSt6vectorIS0_SaIS0_EE", "sum<>"},
        {"_ZN12_GLOBAL__N_14GridclEi", "Grid::operator()"},
        {"_ZNK4GridltERKS_", "Grid::operator<"},
        {"_Zbroken\xff", "_Zbroken\\xff"},
    };
    for (size_t i = 0; i < LENGTH_OF(rows); i++)
        assert_string_equal(name_shorten(name_demangle(rows[i][0])), rows[i][1]);
}

static void libraries_are_told_by_their_whole_name(void **state)
{
    (void)state;
    assert_int_equal(library_of("/lib/libc.so.6"), LIBRARY_SYSTEM);
    assert_int_equal(library_of("/wheel/libgomp-a34b3233.so.1"), LIBRARY_OPENMP);
    assert_int_equal(library_of("/lib/libmpi_usempif08.so.40"), LIBRARY_MPI);
    assert_int_equal(library_of("/home/libclimate.so"), LIBRARY_PROGRAM);
    assert_int_equal(library_of("/home/libmpiP.so"), LIBRARY_PROGRAM);
    assert_int_equal(library_of("/home/mca_solver"), LIBRARY_PROGRAM);
}

enum { FRAMES = 2000 }; /* more than one section holds */

static size_t write_sample(char *bytes, size_t capacity)
{
    static struct dump_writer writer;
    static struct frame frames[FRAMES];
    for (int i = 0; i < FRAMES; i++)
        frames[i].pc = (uint64_t)i;
    struct {
        struct thread_state state;
        uint64_t from_a_later_version;
    } thread = {{.id = 3, .life = THREAD_ALIVE}, 9};
    int fd = memfd_create("dump", 0);
    dump_writer_start(&writer, fd);
    dump_write_header(&writer);
    dump_write_array(&writer, SECTION_PROCESS, 0, &(struct process){.rank = 5, .size = 8},
                     sizeof(struct process), 1);
    dump_write_array(&writer, 999, 0, "unknown", 1, 7);
    dump_write_array(&writer, SECTION_THREADS, 0, &thread, sizeof thread, 1);
    dump_write_array(&writer, SECTION_FRAMES, 3, frames, sizeof *frames, FRAMES);
    assert_int_equal(dump_finish(&writer), 0);
    ssize_t size = pread(fd, bytes, capacity, 0);
    close(fd);
    return (size_t)size;
}

static struct rank_dump *read_bytes(char *bytes, size_t size, const char **problem)
{
    FILE *file = fmemopen(bytes, size, "rb");
    struct rank_dump *rank = rank_dump_read(file, "sample", problem);
    fclose(file);
    return rank;
}

static void a_dump_reads_back_past_what_a_later_version_adds(void **state)
{
    (void)state;
    static char bytes[1 << 17];
    const char *problem;
    const struct rank_dump *rank = read_bytes(bytes, write_sample(bytes, sizeof bytes), &problem);
    assert_null(problem);
    assert_int_equal(rank->process.rank, 5);
    assert_int_equal(rank_thread(rank, 3)->frames.count, FRAMES);
    assert_int_equal(list_last(rank_thread(rank, 3)->frames)->pc, FRAMES - 1);
    assert_int_equal(dump_checksum(0, "123456789", 9), 0xe3069283);
}

static void no_cut_or_flipped_dump_passes_for_whole(void **state)
{
    (void)state;
    static char bytes[1 << 17];
    size_t size = write_sample(bytes, sizeof bytes);
    for (size_t at = 1; at < size; at += at < 1500 ? 1 : 499) {
        const char *problem;
        read_bytes(bytes, at, &problem);
        assert_non_null(problem);
        bytes[at] ^= 0x40;
        const struct rank_dump *rank = read_bytes(bytes, size, &problem);
        bytes[at] ^= 0x40;
        /* Only padding is covered by no checksum. */
        assert_true(problem || (bytes[at] == 0 && rank_thread(rank, 3)->frames.count == FRAMES));
        memory_release_all();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_are_read_as_people_type_them),
        cmocka_unit_test(rank_sets_agree_with_a_bitmap),
        cmocka_unit_test(rank_sets_join_and_meet_as_bits_do),
        cmocka_unit_test(names_are_demangled_and_shortened),
        cmocka_unit_test(libraries_are_told_by_their_whole_name),
        cmocka_unit_test(a_dump_reads_back_past_what_a_later_version_adds),
        cmocka_unit_test(no_cut_or_flipped_dump_passes_for_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
