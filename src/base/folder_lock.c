#include "base/folder_lock.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/key.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BEAT_S = 1, SILENCE_LIMIT_S = 20, WAIT_LIMIT_S = 120, LONGEST_PAUSE_US = 8000 };

struct folder_lock {
    struct arena arena;
    const char *folder, *machine, *name, *file; /* the name is MACHINE.PID.MOMENT */
    int descriptor;
    sem_t released;
    pthread_t beater;
};

/* What a waiter has seen of the owner. Only its own clock is used, since machines' clocks differ. */
struct sighting {
    struct key owner, beat;
    uint64_t owner_since_ns, beat_since_ns;
};

/* Equal where process ids mean the same: in one boot of one machine, and one container. */
static const char *this_machine(struct arena *arena)
{
    struct buf boot = {0};
    struct stat container = {0};
    char host[256] = "";
    file_read("/proc/sys/kernel/random/boot_id", sizeof host, &boot, &(struct error){0});
    stat("/proc/self/ns/pid", &container);
    gethostname(host, sizeof host - 1);
    struct key key = key_join(key_of_text(buf_finish(&boot, arena)), key_of_number(container.st_ino));
    return arena_printf(arena, "%.64s-%" PRIx64, text_to_name(arena, host), key.low);
}

/* The name of a file in the folder that is not this process's, or null. */
static const char *other_owner(const struct folder_lock *lock, struct arena *arena)
{
    const char *name = NULL;
    DIR *folder = opendir(lock->folder);
    if (!folder)
        return NULL;
    for (const struct dirent *item; !name && (item = readdir(folder));)
        if (item->d_name[0] != '.' && !text_equal(item->d_name, lock->name))
            name = arena_text(arena, item->d_name);
    closedir(folder);
    return name;
}

static void leave(struct folder_lock *lock)
{
    close(lock->descriptor); /* first, or NFS would keep the file under another name */
    unlink(lock->file);
    rmdir(lock->folder);
}

enum attempt { ATTEMPT_TAKEN, ATTEMPT_BUSY, ATTEMPT_FAILED };

/* A waiter may remove the folder while it is empty, so having made it proves nothing. */
static enum attempt try_to_take(struct folder_lock *lock, struct arena *arena)
{
    struct stat parent;
    if (mkdir(lock->folder, 0777) != 0)
        return errno == EEXIST ? ATTEMPT_BUSY : ATTEMPT_FAILED;
    /* Whoever may write beside the lock may take it over. */
    if (stat(path_folder(arena, lock->folder), &parent) == 0)
        chmod(lock->folder, (parent.st_mode & 02777) | 0700);
    lock->descriptor = open(lock->file, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (lock->descriptor < 0)
        return errno == ENOENT || errno == ESTALE ? ATTEMPT_BUSY : ATTEMPT_FAILED;
    if (!other_owner(lock, arena))
        return ATTEMPT_TAKEN;
    leave(lock);
    return ATTEMPT_BUSY;
}

/* As in /proc: R or S while it runs, T when stopped, Z once it has ended. Zero if it is on another machine.
 */
static char owner_state(const struct folder_lock *lock, const char *owner, struct arena *arena)
{
    const char *prefix = arena_printf(arena, "%s.", lock->machine);
    pid_t pid = text_starts(owner, prefix) ? (pid_t)strtol(owner + strlen(prefix), NULL, 10) : 0;
    if (pid <= 0)
        return '\0';
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return 'Z';
    struct buf status = {0};
    file_read(arena_printf(arena, "/proc/%d/stat", pid), 4096, &status, &(struct error){0});
    const char *name_end = strrchr(buf_finish(&status, arena), ')');
    return (char)(name_end ? name_end[2] : 'R');
}

/* Opening the file makes NFS ask its server. */
static struct key last_beat(const char *file)
{
    struct stat status = {0};
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        stat(file, &status);
    } else {
        fstat(descriptor, &status);
        close(descriptor);
    }
    return key_of(&status.st_mtim, sizeof status.st_mtim);
}

/* Gives how long the key has stayed the same. */
static uint64_t unchanged_ns(struct key *seen, uint64_t *since_ns, struct key now)
{
    if (!key_equal(*seen, now)) {
        *seen = now;
        *since_ns = clock_ns();
    }
    return clock_ns() - *since_ns;
}

/* Clears the lock if its owner is dead. False if waiting is of no more use. */
static bool watch_owner(const struct folder_lock *lock, struct sighting *seen, struct arena *arena,
                        struct error *err)
{
    const char *owner = other_owner(lock, arena);
    if (unchanged_ns(&seen->owner, &seen->owner_since_ns, key_of_text(owner ? owner : "")) >
        WAIT_LIMIT_S * SECOND_NS) {
        error_write(err, ERROR_MACHINE, "%s has been locked for %d s by %s", lock->folder, WAIT_LIMIT_S,
                    owner ? owner : "something other than gputune");
        return error_hint(err, "that names a machine and a process. Let it go on, or end it; if no gputune "
                               "is running there, remove the folder");
    }
    if (owner) {
        const char *file = path_join(arena, lock->folder, owner);
        char state = owner_state(lock, owner, arena);
        uint64_t silent_ns =
            unchanged_ns(&seen->beat, &seen->beat_since_ns, key_join(seen->owner, last_beat(file)));
        if (state != 'Z' && (state == 'T' || silent_ns < SILENCE_LIMIT_S * SECOND_NS))
            return true;
        unlink(file);
    }
    rmdir(lock->folder);
    return true;
}

static void *beat(void *argument)
{
    struct folder_lock *lock = argument;
    for (;;) {
        struct timespec until = {.tv_sec = (time_t)(clock_ns() / SECOND_NS) + BEAT_S};
        if (sem_clockwait(&lock->released, CLOCK_MONOTONIC, &until) == 0)
            return NULL;
        futimens(lock->descriptor, NULL);
    }
}

static bool wait_and_take(struct folder_lock *lock, struct error *err)
{
    struct sighting seen = {0};
    for (bool ok = true; ok; usleep((useconds_t)(key_of_number(clock_ns()).low % LONGEST_PAUSE_US))) {
        struct arena arena = {0};
        enum attempt attempt = try_to_take(lock, &arena);
        if (attempt == ATTEMPT_FAILED)
            error_write_errno(err, "cannot make the lock %s", lock->folder);
        ok = attempt == ATTEMPT_BUSY && watch_owner(lock, &seen, &arena, err);
        arena_free(&arena);
        if (attempt == ATTEMPT_TAKEN)
            return true;
    }
    return false;
}

struct folder_lock *folder_lock_take(const char *path, struct error *err)
{
    struct folder_lock *lock = memory_new(1, sizeof *lock);
    struct arena *arena = &lock->arena;
    lock->folder = arena_text(arena, path);
    lock->machine = this_machine(arena);
    lock->name = arena_printf(arena, "%s.%d.%d-%" PRIx64, lock->machine, getpid(), gettid(), clock_ns());
    lock->file = arena_printf(arena, "%s/%s", path, lock->name);
    sem_init(&lock->released, 0, 0);
    if (wait_and_take(lock, err)) {
        if (pthread_create(&lock->beater, NULL, beat, lock) == 0)
            return lock;
        leave(lock);
        error_write(err, ERROR_MACHINE, "cannot start a thread");
    }
    arena_free(arena);
    free(lock);
    return NULL;
}

bool folder_lock_is_held(const struct folder_lock *lock)
{
    int descriptor = open(lock->file, O_RDONLY | O_CLOEXEC);
    return descriptor >= 0 && close(descriptor) == 0;
}

void folder_lock_release(struct folder_lock *lock)
{
    if (!lock)
        return;
    sem_post(&lock->released);
    pthread_join(lock->beater, NULL);
    leave(lock);
    arena_free(&lock->arena);
    free(lock);
}
