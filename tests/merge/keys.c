/* Keys that differ stay apart, whatever their hashes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "merge/symbolize/place.h"
#include "merge/util/intern.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

enum { COLLIDING = 50, LANES = 4 };

static void bytes_with_one_hash_get_different_numbers(void **unused)
{
    (void)unused;
    uint64_t keys[COLLIDING][2 * LANES] = {0};
    uint64_t numbers[COLLIDING];
    for (uint64_t i = 0; i < COLLIDING; i++) {
        /* The second word of the first lane undoes what hash_bytes() has made of the first. */
        uint64_t mixed = i * 0xd6e8feb86659fd93;
        keys[i][0] = i;
        keys[i][LANES] = mixed ^ (mixed >> 29);
        assert_int_equal(hash_bytes(0, keys[i], sizeof *keys), hash_bytes(0, *keys, sizeof *keys));
        numbers[i] = intern_bytes(0, keys[i], sizeof *keys);
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(numbers[i], numbers[j]);
    }
    for (size_t i = 0; i < COLLIDING; i++)
        assert_int_equal(intern_bytes(0, keys[i], sizeof *keys), numbers[i]);
}

static void pairs_with_one_hash_stay_apart(void **unused)
{
    (void)unused;
    struct map map = {0};
    struct map numbers = {0};
    for (uint64_t first = 0; first < COLLIDING; first++) {
        uint64_t second = -((first ^ 0x51) * 0x9e3779b97f4a7c15);
        assert_int_equal(hash_number(first, second), 0);
        assert_true(map_add_key(&map, first, second));
        assert_true(map_add_key(&numbers, intern_number(first, second), 0));
        assert_false(map_add_key(&numbers, intern_number(first, second), 0));
    }
}

static void the_parts_of_a_key_do_not_run_together(void **unused)
{
    (void)unused;
    assert_int_not_equal(intern_text(intern_text(0, "ab"), "c"),
                         intern_text(intern_text(0, "a"), "bc"));
    assert_int_not_equal(intern_text(0, NULL), intern_text(0, ""));
    assert_int_not_equal(intern_text(0, "a"), intern_text(1, "a"));
}

static void a_number_outlasts_the_callers_memory(void **unused)
{
    (void)unused;
    uint64_t number = intern_text(0, words("node%d", 1));
    memory_release_all();
    assert_int_not_equal(intern_text(0, words("node%d", 2)), number);
    assert_int_equal(intern_text(0, "node1"), number);
}

static void a_number_does_not_depend_on_what_came_before(void **unused)
{
    (void)unused;
    intern_text(0, "node4");
    uint64_t number = intern_text(intern_text(0, "main"), "halo.c");
    intern_forget();
    assert_int_equal(intern_text(intern_text(0, "main"), "halo.c"), number);
}

static void places_differ_as_a_reader_sees_them(void **unused)
{
    (void)unused;
    struct place place = {.function = "f", .file = "f.c", .line = 3, .offset = 16};
    struct place same_line = {.function = "f", .file = "f.c", .line = 3, .offset = 24};
    struct place next_line = {.function = "f", .file = "f.c", .line = 4, .offset = 16};
    assert_int_equal(place_id(&place), place_id(&same_line));
    assert_int_not_equal(place_id(&place), place_id(&next_line));
    assert_int_not_equal(place_id(&(struct place){0}), place_id(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_with_one_hash_get_different_numbers),
        cmocka_unit_test(pairs_with_one_hash_stay_apart),
        cmocka_unit_test(the_parts_of_a_key_do_not_run_together),
        cmocka_unit_test(a_number_outlasts_the_callers_memory),
        cmocka_unit_test(a_number_does_not_depend_on_what_came_before),
        cmocka_unit_test(places_differ_as_a_reader_sees_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
