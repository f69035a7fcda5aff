/* Stands in for bash.exe and powershell.exe, which wine lacks. It prints its own path and its last argument.
 *
 * If that is `spawn` or `spawn hang`, it first starts a process that keeps the file `alive` open to itself alone,
 * until there is a file `stop`. If it is `probe`, it says whether that process has ended.
 */
#include <stdio.h>
#include <string.h>
#include <windows.h>

static void wait_for(const char *file) {
    for (int tries = 0; tries < 1200 && GetFileAttributesA(file) == INVALID_FILE_ATTRIBUTES; tries++) {
        Sleep(50);
    }
}

int main(int count, char **arguments) {
    char own[MAX_PATH], line[] = "stand_in hold";
    const char *script = arguments[count - 1];
    GetModuleFileNameA(NULL, own, sizeof own);
    if (strcmp(script, "hold") == 0) {
        CreateFileA("alive", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
        wait_for("stop");
        return 0;
    }
    if (strcmp(script, "probe") == 0) {
        /* Windows deletes no file that a process holds. */
        for (int tries = 0; tries < 100 && !DeleteFileA("alive"); tries++) {
            if (GetLastError() == ERROR_FILE_NOT_FOUND) {
                return puts("never started") < 0;
            }
            Sleep(50);
        }
        return puts(GetFileAttributesA("alive") == INVALID_FILE_ATTRIBUTES ? "ended" : "alive") < 0;
    }
    if (strncmp(script, "spawn", 5) == 0) {
        STARTUPINFOA start = {.cb = sizeof start};
        PROCESS_INFORMATION child;
        /* Like a shell's background job, it inherits the command's output. */
        CreateProcessA(own, line, NULL, NULL, TRUE, CREATE_NEW_PROCESS_GROUP, NULL, NULL, &start, &child);
        wait_for(strcmp(script, "spawn hang") == 0 ? "stop" : "alive");
    }
    printf("%s runs %s", own, script);
    return 0;
}
