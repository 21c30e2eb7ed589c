/* Writes in.bin and planes.bin, for the number of bytes given. */
#include "repack_host.h"

#include <stdio.h>
#include <stdlib.h>

static int save(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return 0;
    size_t written = fwrite(bytes, 1, size, file);
    return fclose(file) == 0 && written == size;
}

int main(int count, char **arguments)
{
    size_t bytes = count > 1 ? strtoull(arguments[1], NULL, 10) : 8;
    uint16_t *words = malloc(bytes);
    uint8_t *planes = malloc(bytes);
    fill_words(words, bytes / 2);
    repack_on_host(words, bytes / 2, planes);
    int saved = save("in.bin", words, bytes) && save("planes.bin", planes, bytes);
    free(words);
    free(planes);
    return !saved;
}
