#include <ctype.h>
#include <string.h>

char *solution(const char *s, int n) {
    char *shifted = strdup(s);
    for (char *c = shifted; *c; c++) {
        char first = isupper(*c) ? 'A' : 'a';
        if (*c != ' ') *c = first + (*c - first + n) % 26;
    }
    return shifted;
}
