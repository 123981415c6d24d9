/* Runs the fuzz target without libFuzzer: every command on each of the files that are named. */
#include <stdio.h>

#include "tests/merge/fuzz_input.h"

int main(int count, char **paths)
{
    static uint8_t bytes[1 << 20];
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rbe");
        if (!file) {
            perror(paths[i]);
            return 1;
        }
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        for (size_t trial = 0; trial < fuzz_trials; trial++) {
            bytes[BYTE_TRIAL] = (uint8_t)trial;
            LLVMFuzzerTestOneInput(bytes, size);
        }
    }
    return 0;
}
