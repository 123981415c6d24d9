#include "merge/symbolize/addresses.h"

#include <string.h>

#include "merge/symbolize/names.h"
#include "merge/symbolize/packages.h"
#include "merge/symbolize/python.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

/* Beyond that, a name says nothing about the code. */
enum { NEAR_BYTES = 4096 };

static struct {
    struct binary no_binary;
    struct map python_places;
} cache;

const struct place *offset_place(struct binary *binary, uint64_t offset, uint64_t back)
{
    void **known = map_place(&binary->places, offset, back);
    if (*known)
        return *known;
    struct place *place = NEW(struct place);
    *place = (struct place){.module = binary->name,
                            .offset = offset,
                            .library = binary->library,
                            .package = binary->package};
    const struct symbol *symbol = symbols_before(&binary->symbols, offset - back);
    if (symbol && offset - back - symbol->start < symbol->size + NEAR_BYTES) {
        const char *name =
            name_demangle(words("%.*s", (int)strcspn(symbol->name, "@"), symbol->name));
        bool inside = offset - back - symbol->start < symbol->size;
        *(inside ? &place->function : &place->near) = name;
        place->exported = inside && symbol->exported;
        place->entry = inside ? symbol->start : 0;
        if (inside && !place->package && binary->library == LIBRARY_PROGRAM)
            place->package = package_of_function(name);
    }
    *known = binary->debug_info
                 ? (void *)debug_info_describe(binary->debug_info, offset - back, back != 0, place)
                 : place;
    const char *question = back ? "return" : "at";
    if (binary->answers.recalled)
        *known = (void *)recall_place(binary->answers, question, offset, place);
    keep_place(binary->answers, question, offset, *known);
    return *known;
}

const struct place *address_place(const struct rank_dump *rank, uint64_t address, uint64_t back)
{
    static const struct place nowhere;
    const struct module *module = rank_module(rank, address - back);
    if (!module && address == 0 && back)
        return &nowhere;
    struct heap *callers = binaries_enter_heap();
    const struct place *place =
        address_is_python(address) ? python_place_at(&cache.python_places, rank, address)
        : module ? offset_place(binary_of(rank, module), address - module->bias, back)
                 : offset_place(&cache.no_binary, address, back);
    heap_switch(callers);
    return place;
}

const struct place *symbolize_frame(const struct rank_dump *rank, const struct frame *frame)
{
    return address_place(rank, frame->pc, !frame->interrupted);
}

const struct place *symbolize_call_site(const struct rank_dump *rank, uint64_t return_address)
{
    return address_place(rank, return_address, 1);
}

const struct place *symbolize_live(const char *path, uint64_t return_offset)
{
    struct heap *callers = binaries_enter_heap();
    const struct place *place = offset_place(binary_at_path(path), return_offset, 1);
    heap_switch(callers);
    return place;
}

void addresses_forget(void)
{
    memset(&cache, 0, sizeof cache);
}
