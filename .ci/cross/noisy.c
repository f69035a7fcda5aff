/* Makes a library print as it loads, which must not reach the answers of its process. */
#include <stdio.h>

__attribute__((constructor)) static void announce(void) {
    puts("loaded");
    fflush(stdout);
}
