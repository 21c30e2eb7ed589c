/*
 * Times a program's own calls of NVRTC, which CUPTI does not report. With this library in LD_AUDIT, the
 * dynamic linker lets it replace each binding of nvrtcCompileProgram, whether that comes from linking or from
 * dlsym. That copy of the library is apart from the one that the driver loads, and shares only the log with
 * it.
 */
#include "base/clock.h"
#include "inject/library/log.h"
#include "inject/protocol.h"

#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

typedef int compile_function(void *program, int option_count, const char *const *options);

/* A process may have loaded both NVRTC 12 and NVRTC 13. */
static atomic_uintptr_t originals[2];

static int compile_and_log(size_t slot, void *program, int option_count, const char *const *options)
{
    uint64_t start_ns = clock_ns();
    int status = ((compile_function *)originals[slot])(program, option_count,
                                                       options); /* NOLINT(performance-no-int-to-ptr) */
    const char *folder = getenv(INJECTION_FOLDER);
    if (folder) {
        log_start(folder); /* each time, as this may be a forked child */
        log_record("nvrtc=%" PRIu64, clock_ns() - start_ns);
    }
    return status;
}

static int compile_with_first(void *program, int option_count, const char *const *options)
{
    return compile_and_log(0, program, option_count, options);
}

static int compile_with_second(void *program, int option_count, const char *const *options)
{
    return compile_and_log(1, program, option_count, options);
}

EXPORTED unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

static char **program_arguments;
static bool has_started;
static size_t static_tls_bytes;

__attribute__((constructor)) static void note_arguments(int count, char **arguments)
{
    (void)count;
    program_arguments = arguments;
}

static size_t static_tls_of(const struct link_map *map)
{
    bool has_any = false;
    for (const ElfW(Dyn) *entry = map->l_ld; map->l_name[0] && map->l_addr && entry->d_tag != DT_NULL;
         entry++)
        has_any |= entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_STATIC_TLS;
    const ElfW(Ehdr) *file = (const ElfW(Ehdr) *)map->l_addr; /* NOLINT(performance-no-int-to-ptr) */
    for (size_t i = 0; has_any && i < file->e_phnum; i++) {
        const ElfW(Phdr) *segment = (const ElfW(Phdr) *)((const char *)file + file->e_phoff) + i;
        if (segment->p_type == PT_TLS)
            return segment->p_memsz;
    }
    return 0;
}

/* gputune puts this library first in the list. */
static void start_again_unaudited(void)
{
    char path[PATH_MAX];
    const char *auditors = getenv("LD_AUDIT"), *others = auditors ? strchr(auditors, ':') : NULL;
    if (auditors && *auditors && realpath("/proc/self/exe", path) &&
        setenv("LD_AUDIT", others ? others + 1 : "", 1) == 0)
        execv(path, program_arguments);
}

/* Under an auditor glibc sizes thread-local storage before it has seen the program's libraries, and then has
 * no room for one such as jemalloc or a sanitizer. None of the program's code has run by then. */
EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) /* NOLINT(readability-*) */
{
    enum { SPARE_TLS_BYTES = 512 };
    (void)cookie;
    static_tls_bytes += !has_started && lmid == LM_ID_BASE ? static_tls_of(map) : 0;
    if (!has_started && static_tls_bytes > SPARE_TLS_BYTES)
        start_again_unaudited();
    return LA_FLG_BINDFROM | (strstr(map->l_name, "libnvrtc") ? LA_FLG_BINDTO : 0);
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned flag) /* NOLINT(readability-*) */
{
    (void)cookie;
    has_started |= flag == LA_ACT_CONSISTENT && static_tls_bytes; /* the C library has some */
}

/* NOLINTNEXTLINE(readability-*): link.h fixes the signature */
EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *to,
                                unsigned *flags, const char *name)
{
    static compile_function *const wrappers[] = {compile_with_first, compile_with_second};
    (void)index, (void)from, (void)to;
    *flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
    for (size_t slot = 0; slot < 2 && strcmp(name, "nvrtcCompileProgram") == 0; slot++) {
        uintptr_t held = 0;
        if (atomic_compare_exchange_strong(&originals[slot], &held, symbol->st_value) ||
            held == symbol->st_value)
            return (uintptr_t)wrappers[slot];
    }
    return symbol->st_value;
}
