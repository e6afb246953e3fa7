/* A Kattis input validator: one fight, with no number above 1000. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { VALID = 42, INVALID = 43, MOST = 1000 };

static void require(int condition) {
    if (!condition) exit(INVALID);
}

/* A number with no sign and no leading zero, and the character after it. */
static int number(int least, int after) {
    int value = 0, digits = 0, c;
    while (isdigit(c = getchar())) {
        require(digits++ == 0 || value > 0);
        value = 10 * value + c - '0';
        require(value <= MOST);
    }
    require(digits > 0 && value >= least && c == after);
    return value;
}

int main(void) {
    int rounds = number(1, ' ');
    number(1, '\n');
    for (int line = 0; line < 2 * rounds; line++) {
        int kind = getchar();
        require((kind == 'A' || kind == 'D') && getchar() == ' ');
        number(0, '\n');
    }
    return getchar() == EOF ? VALID : INVALID;
}
