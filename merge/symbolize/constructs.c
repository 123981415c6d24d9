#include "merge/symbolize/constructs.h"

#include "merge/symbolize/addresses.h"
#include "merge/symbolize/symbolize.h"

static struct map constructs; /* by the places of their site and body */

/* The start of the function that is called directly before that return address, or 0. */
static uint64_t function_called(struct binary *binary, uint64_t offset)
{
    uint64_t target = binary->elf ? symbols_call_target(binary->elf, offset) : 0;
    const struct symbol *symbol = target ? symbols_before(&binary->symbols, target) : NULL;
    target = symbol && symbol->start == target ? target
                                               : recall_offset(binary->answers, "callee", offset);
    keep_offset(binary->answers, "callee", offset, target);
    return target;
}

/* Gives the place the file and line on which the function at `entry` begins, if that is known. */
static void move_to_first_line(struct binary *binary, uint64_t entry, struct place *place)
{
    struct place first = {0};
    if (binary->debug_info)
        debug_info_first_line(binary->debug_info, entry, &first);
    first = *recall_place(binary->answers, "first", entry, &first);
    if (!first.file)
        return;
    keep_place(binary->answers, "first", entry, &first);
    place->file = first.file;
    place->source_path = first.source_path;
    place->line = first.line;
    place->line_doubt = first.line_doubt;
    place->is_fortran = first.is_fortran;
}

/* The function that a return address shows being called, if that is the program's own and not the
 * runtime's. It has then left by a tail call. */
static const struct place *tail_caller(const struct rank_dump *rank, uint64_t return_address)
{
    const struct module *module = rank_module(rank, return_address);
    struct binary *binary = module ? binary_of(rank, module) : NULL;
    uint64_t target = binary ? function_called(binary, return_address - module->bias) : 0;
    return target ? place_outermost(offset_place(binary, target, 0)) : NULL;
}

/* gcc gives the runtime call the line of the statement before it, and any compiler may make it a
 * tail call; but the outlined function starts on the directive's line. */
static const struct place *find_construct(const struct rank_dump *rank, const struct scope *scope)
{
    const struct place *site = symbolize_call_site(rank, scope->site);
    const struct module *module = rank_module(rank, scope->body);
    if (!module)
        return site;
    const struct place *body = address_place(rank, scope->body, 0);
    void **known = map_place(&constructs, (uintptr_t)site, (uintptr_t)body);
    if (*known)
        return *known;
    const struct place *opener =
        rank_module(rank, scope->site) == module ? tail_caller(rank, scope->site) : body;
    struct place *place = *known = NEW(struct place);
    *place = opener ? *opener : *site;
    if (opener) {
        place->inlined = false;
        place->caller = site;
    }
    move_to_first_line(binary_of(rank, module), scope->body - module->bias, place);
    return place;
}

const struct place *symbolize_construct(const struct rank_dump *rank, const struct scope *scope)
{
    struct heap *callers = binaries_enter_heap();
    const struct place *place = find_construct(rank, scope);
    heap_switch(callers);
    return place;
}

void constructs_ask_all(const struct rank_dump *rank, const struct module *module, uint64_t address)
{
    struct binary *binary = binary_of(rank, module);
    uint64_t offset = address - module->bias;
    const struct place *place = place_outermost(offset_place(binary, offset, 0));
    if (place->entry == offset || (!place->entry && place->file))
        move_to_first_line(binary, offset, &(struct place){0});
    tail_caller(rank, address);
}

void constructs_forget(void)
{
    constructs = (struct map){0};
}
