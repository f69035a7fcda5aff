/* Preloaded into the program, to spoil the call numbered FAULT_AT among those that change the disk.
 *
 * FAULT=kill ends the process there. FAULT=full fails that call and each later one that needs space.
 * FAULT=no-links fails every symlink, as a FAT disk does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int rename(const char *from, const char *to);

static const char *fault;
static int calls_left;

__attribute__((constructor)) static void start(void) {
    fault = getenv("FAULT");
    calls_left = atoi(getenv("FAULT_AT"));
    unsetenv("LD_PRELOAD"); /* Git works as usual. */
}

static int fails(int needs_space) {
    if (strcmp(fault, "kill") == 0 && --calls_left == 0) kill(getpid(), SIGKILL);
    if (strcmp(fault, "full") != 0 || !needs_space || --calls_left > 0) return 0;
    errno = ENOSPC;
    return 1;
}

int mkdir(const char *path, mode_t mode) {
    return access(path, F_OK) != 0 && fails(1) ? -1 : REAL(mkdir)(path, mode);
}

int rename(const char *from, const char *to) {
    return fails(0) ? -1 : REAL(rename)(from, to);
}

int symlink(const char *target, const char *path) {
    if (strcmp(fault, "no-links") == 0) {
        errno = EPERM;
        return -1;
    }
    return fails(1) ? -1 : REAL(symlink)(target, path);
}

ssize_t write(int file, const void *bytes, size_t count) {
    struct stat status;
    int is_on_disk = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    return is_on_disk && fails(1) ? -1 : REAL(write)(file, bytes, count);
}
