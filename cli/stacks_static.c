#include "cli/stacks_static.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "merge/render/static_stacks.h"
#include "merge/util/words.h"

/* A bound from part of a program would be too low, so one bad file fails the whole. */
static struct prediction predict_from_compiler_output(const char *path)
{
    struct program *program = program_read(path);
    list_each (problem, program->problems)
        remark("%s", *problem);
    if (program->problems.count)
        fail("compile those files again, or remove them");
    program_link(program);
    struct prediction prediction = {bounds_of(program), frames_of_program(program),
                                    program->externals};
    if (prediction.roots.count == 0 && prediction.frames.functions.count == 0)
        fail("%s has no frame sizes. Compile with -fcallgraph-info=su (gcc, gfortran) or "
             "-fstack-usage "
             "(clang), or name the executable",
             path);
    return prediction;
}

int stacks_static(const char *path, const char *format, FILE *out)
{
    struct stat status;
    if (stat(path, &status) != 0)
        fail("cannot read %s: %s", path, strerror(errno));
    struct prediction prediction = {0};
    const char *problem = NULL;
    if (S_ISDIR(status.st_mode) || words_end_with(path, ".su") || words_end_with(path, ".ci"))
        prediction = predict_from_compiler_output(path);
    else
        problem = frames_of_elf(path, &prediction.frames);
    if (problem)
        fail("%s: %s", path, problem);

    if (strcmp(format, "json") == 0)
        prediction_as_json(out, &prediction);
    else if (strcmp(format, "csv") == 0)
        prediction_as_csv(out, &prediction);
    else
        prediction_as_text(out, &prediction);
    return STATUS_DONE;
}
