#include <ctype.h>
#include <string.h>

char *solution(const char *s, int n) {
    char *shifted = strdup(s);
    for (char *c = shifted; *c; c++)
        if (*c != ' ') *c = isalpha(*c + n) ? *c + n : *c + n - 26;
    return shifted;
}
