/* Finds one permutation in the archive that the command line names. */

#include <stdio.h>

#include "tint.h"

static unsigned char archive[1 << 20];

int main(int count, char **arguments) {
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file) {
        fputs("usage: load shaders/tint.kiln\n", stderr);
        return 2;
    }
    size_t size = fread(archive, 1, sizeof archive, file);
    fclose(file);

    kiln_tint_key key = {.axis_DIM = kiln_tint_DIM_1, .axis_INVERT = kiln_tint_INVERT_0};
    KilnBinary binary = kiln_tint_find(archive, size, key);
    if (binary.status != KILN_OK) {
        fprintf(stderr, "no binary: status %d\n", (int)binary.status);
        return 1;
    }
    printf("%zu bytes of %.4s\n", binary.size, (const char *)binary.data);
    return 0;
}
