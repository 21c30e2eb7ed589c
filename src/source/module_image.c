#include "source/module_image.h"

#include "source/elf.h"

#include <string.h>

static const uint32_t WRAPPER_MAGIC = 0x466243B1, FAT_BINARY_MAGIC = 0xBA55ED50;

struct mapping module_image_measure(const unsigned char *image)
{
    uint32_t magic = 0;
    uint16_t header_bytes = 0;
    uint64_t bytes = 0;
    memcpy(&magic, image, sizeof magic);
    if (magic == WRAPPER_MAGIC)
        return module_image_measure(((const unsigned char *const *)image)[1]);
    if (magic != FAT_BINARY_MAGIC)
        return (struct mapping){
            image, is_elf((struct mapping){image, sizeof magic}) ? 0 : strlen((const char *)image)};
    memcpy(&header_bytes, image + 6, sizeof header_bytes);
    memcpy(&bytes, image + 8, sizeof bytes);
    return (struct mapping){image, header_bytes + bytes};
}

bool module_image_read(const char *path, struct buf *image)
{
    enum { FILE_LIMIT = 1 << 30, HEADER_BYTES = 16 };
    return file_is_regular(path) && file_read(path, FILE_LIMIT, image, &(struct error){0}) &&
           image->size >= HEADER_BYTES && memcmp(image->data, &WRAPPER_MAGIC, sizeof WRAPPER_MAGIC) != 0 &&
           module_image_measure((const unsigned char *)image->data).size <= image->size;
}
