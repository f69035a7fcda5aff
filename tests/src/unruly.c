/* A source that misbehaves to order. It has one skill, `unruly`, whose body is its build and its process id.
 *
 * Its order is a string that the tests overwrite in copies of the built file: "BUILD CALL FAULT".
 * With the option `while`, it misbehaves only while that file exists, and adds a byte to it at each abort.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "skillrack.h"

#define TEXT SKILLRACK_LITERAL
#define CALL(name) \
    static skillrack_status name(void *source, const skillrack_request *request, const skillrack_reply *reply)

char order[] = "ORDER-OF-THE-TEST.......................................";
static char build[64], call[64], fault[64];
static const skillrack_host *host;

static size_t recurse(size_t depth) {
    volatile char frame[1024];
    frame[0] = (char)depth;
    return recurse(depth + 1) + frame[0];
}

static int is_fault(const char *name) {
    return strcmp(fault, name) == 0;
}

static void misbehave(const char *now, const skillrack_reply *reply) {
    static char noise[1 << 16] = "noise";
    const skillrack_entry entry = {.size = sizeof entry, .key = TEXT("again"), .name = TEXT("again")};
    skillrack_str condition = {0};
    if (host != NULL) {
        condition = host->option(host, skillrack_cstr("while"));
    }
    if (strcmp(call, now) != 0 || (condition.len > 0 && access(condition.data, F_OK) != 0)) {
        return;
    }
    if (is_fault("abort")) {
        if (condition.len > 0) {
            write(open(condition.data, O_WRONLY | O_APPEND), "!", 1);
        }
        fputs("out of cheese\n", stderr);
        abort();
    }
    if (is_fault("overflow")) {
        recurse(0);
    }
    if (is_fault("linger") && open("lifeline", O_WRONLY) >= 0) {
        system("exec 9>lifeline; sleep 600 & echo >&9; sleep 600");
    }
    for (;;) {
        if (is_fault("flood")) {
            /* The child keeps its two pipes to the host on the first free descriptors. */
            for (int descriptor = 3; descriptor < 64; descriptor++) {
                if ((fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0) {
                    write(descriptor, noise, sizeof noise);
                }
            }
        } else if (is_fault("print")) {
            write(STDOUT_FILENO, noise, sizeof noise);
        } else if (is_fault("allocate")) {
            memset(malloc(1 << 20), 1, 1 << 20);
            usleep(2000);
        } else if (is_fault("repeat")) {
            reply->entries(reply, &entry, 1);
        } else {
            pause();
        }
    }
}

__attribute__((constructor)) static void initialise(void) {
    sscanf(order, "%s %s %s", build, call, fault);
    misbehave("initialiser", NULL);
}

static skillrack_status open_source(const skillrack_host *given, const skillrack_reply *reply, void **source) {
    host = given;
    misbehave("open", reply);
    return SKILLRACK_OK;
}

/* It has no head, so the host calls `get` as a part of each first listing. */
CALL(list) {
    const skillrack_entry entry = {
        .size = sizeof entry, .key = TEXT("unruly"), .name = TEXT("unruly"), .revision = skillrack_cstr(build),
    };
    misbehave("list", reply);
    reply->entries(reply, &entry, 1);
    return SKILLRACK_OK;
}

CALL(list_nested) {
    misbehave("list_nested", reply);
    return SKILLRACK_OK;
}

CALL(get) {
    char text[128];
    skillrack_document document = {.size = sizeof document, .revision = skillrack_cstr(build)};
    misbehave("get", reply);
    snprintf(text, sizeof text, "%s %d", build, (int)getpid());
    document.bytes = skillrack_cstr(text);
    reply->document(reply, &document);
    return SKILLRACK_OK;
}

CALL(find) {
    misbehave("find", reply);
    return SKILLRACK_OK;
}

CALL(files) {
    const skillrack_file file = {.size = sizeof file, .path = TEXT("build.txt"), .length = strlen(build)};
    misbehave("files", reply);
    reply->file(reply, &file);
    return SKILLRACK_OK;
}

CALL(read_file) {
    const skillrack_document document = {.size = sizeof document, .bytes = skillrack_cstr(build)};
    misbehave("read_file", reply);
    reply->document(reply, &document);
    return SKILLRACK_OK;
}

static void close_source(void *source) {
    misbehave("close", NULL);
}

static void destroy(void *source) {
    misbehave("destroy", NULL);
}

const skillrack_provider *skillrack_provider_v1(void) {
    static const skillrack_provider provider = {
        .size = sizeof provider, .id = TEXT("unruly"), .version = TEXT("1.0.0"), .open = open_source, .list = list,
        .get = get, .list_nested = list_nested, .find = find, .files = files, .read_file = read_file,
        .close = close_source, .destroy = destroy,
    };
    misbehave("describe", NULL);
    return &provider;
}
