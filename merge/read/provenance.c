#include "merge/read/provenance.h"

#include <stdlib.h>
#include <string.h>

#include "format/libraries.h"
#include "format/text.h"
#include "merge/read/hosts.h"
#include "merge/util/intern.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

static int by_name(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* "MPICH Version:\t4.0.2" and "Open MPI v4.1.4, package: Debian OpenMPI, ident: ..." */
static const char *short_version(const char *text)
{
    const char *brief = NULL;
    char *rest = words("%.*s", (int)strcspn(text, ","), text);
    for (const char *word; (word = strsep(&rest, " \t"));)
        if (strcasecmp(word, "version:") != 0)
            brief = words_join(brief, " ", word);
    return brief;
}

/* Its bindings and plug-ins have longer names. */
static bool is_mpi_itself(const char *name)
{
    return text_starts(name, "libmpi.") || text_starts(name, "libmpich.") ||
           text_starts(name, "libmpi_abi.") || text_starts(name, "libmpi_ibm.") ||
           text_starts(name, "libmpi_cray.") || text_starts(name, "libmpi_gnu");
}

static const char *with_file(const char *version, const char *path)
{
    path = path ? words_foreign(path, SIZE_MAX) : NULL;
    return version && path ? words("%s (%s)", version, path) : version ? version : path;
}

static void name_runtimes(struct provenance *provenance, const struct rank_dump *rank,
                          const char *ompt, const char *gomp)
{
    const char *mpi = NULL;
    list_each (module, rank->modules) {
        const char *path = rank_string(rank, module->path);
        const char *name = text_basename(path);
        mpi = !mpi && is_mpi_itself(name) ? path : mpi;
        if (text_starts(name, "libomptarget") || library_of_module(module, path) != LIBRARY_OPENMP)
            continue;
        bool is_gnu = module->exports == EXPORTS_GNU_OPENMP || text_starts(name, "libgomp");
        const char *version = !is_gnu ? ompt : gomp ? words("GNU libgomp with %s", gomp) : NULL;
        provenance->openmp = words_join(provenance->openmp, " and ", with_file(version, path));
    }
    provenance->openmp = provenance->openmp ? provenance->openmp : ompt;
    provenance->mpi = with_file(provenance->mpi, mpi);
}

struct provenance provenance_of(const struct rank_dump *rank)
{
    struct provenance provenance = {0};
    const char *ompt = NULL;
    const char *gomp = NULL;
    size_t size = rank->provenance.count < PROVENANCE_BYTES ? rank->provenance.count : 0;
    for (size_t at = 0, length; at < size; at += length + 1) {
        const char *entry = rank->provenance.items + at;
        length = strnlen(entry, size - at);
        const char *text = length ? words_foreign(entry + 1, length - 1) : "";
        switch (*entry) {
        case PROVENANCE_USER:
            provenance.user = text;
            break;
        case PROVENANCE_FOLDER:
            provenance.folder = text;
            break;
        case PROVENANCE_BATCH_JOB:
            provenance.batch_job = text;
            break;
        case PROVENANCE_ARGUMENT:
            list_add(provenance.command, text);
            break;
        case PROVENANCE_SETTING:
            list_add(provenance.settings, text);
            break;
        case PROVENANCE_MPI:
            provenance.mpi = short_version(text);
            break;
        case PROVENANCE_OMPT:
            ompt = short_version(text);
            break;
        case PROVENANCE_GOMP:
            gomp = text;
            break;
        default: /* from a later version */
            break;
        }
    }
    list_sort(provenance.settings, by_name);
    name_runtimes(&provenance, rank, ompt, gomp);
    return provenance;
}

static time_t seconds_of(const struct rank_dump *rank, struct instant instant)
{
    return instant.wall_ns ? (time_t)(rank_job_time(rank, instant.wall_ns) / 1000000000) : 0;
}

time_t job_started(const struct job *job)
{
    time_t first = 0;
    list_each (rank, job->ranks) {
        time_t start = seconds_of(*rank, (*rank)->process.start);
        first = start && (!first || start < first) ? start : first;
    }
    return first;
}

time_t job_dumped(const struct job *job)
{
    time_t last = 0;
    list_each (rank, job->ranks) {
        time_t now = seconds_of(*rank, (*rank)->process.now);
        last = now > last ? now : last;
    }
    return last;
}

static bool has_missing_rank(const struct job *job, const struct rank_set *ranks)
{
    list_each (range, job->missing.ranges)
        if (rank_set_has(ranks, range->first))
            return true;
    return false;
}

string_list job_hosts(const struct job *job, const struct rank_set *ranks)
{
    string_list hosts = {0};
    struct map known = {0};
    const placement all = job_placement(job);
    list_each (host, all) {
        if (ranks && rank_set_common(&host->ranks, ranks).ranges.count == 0)
            continue;
        map_add_key(&known, intern_text(0, host->name), 0);
        list_add(hosts, words_foreign(host->name, HOST_SIZE));
    }
    if (!ranks || has_missing_rank(job, ranks))
        list_each (node, job->silent_nodes)
            if (map_add_key(&known, intern_text(0, *node), 0))
                list_add(hosts, *node);
    list_sort(hosts, by_name);
    return hosts;
}
