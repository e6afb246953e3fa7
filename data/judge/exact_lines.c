/* A Kattis output validator. Lines must match exactly, but for their ends and for empty lines at
 * the end. */
#include <stdio.h>

enum { ACCEPTED = 42, WRONG_ANSWER = 43 };

/* The next character, with CRLF and CR read as LF. */
static int next(FILE *file) {
    int c = getc(file);
    if (c != '\r') return c;
    if ((c = getc(file)) != '\n') ungetc(c, file);
    return '\n';
}

/* Whether c and the rest of the file are only line ends. */
static int is_over(int c, FILE *file) {
    while (c == '\n') c = next(file);
    return c == EOF;
}

int main(int argc, char **argv) {
    FILE *answer = argc > 2 ? fopen(argv[2], "rb") : NULL;
    if (!answer) return 1;
    int expected, found;
    do {
        expected = next(answer);
        found = next(stdin);
    } while (expected == found && found != EOF);
    return is_over(expected, answer) && is_over(found, stdin) ? ACCEPTED : WRONG_ANSWER;
}
