/* usage: importer healthy|crash LIBRARY...
 * Loads each privately, as Python does, and has no OpenMP of its own. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *library = NULL;
    for (int round = 0; round < 2; round++) {
        for (int i = 2; i < argc; i++) {
            library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
            if (!library)
                return puts(dlerror());
            printf("%d\n", ((int (*)(void))dlsym(library, "count_to_1000"))());
        }
    }
    if (strcmp(argv[1], "crash") == 0)
        ((void (*)(void))dlsym(library, "crash"))();
    return 0;
}
