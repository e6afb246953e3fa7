/* A Kattis input validator: a shift from 1 to 25, a space, and 1 to 8000 letters and spaces. */
#include <ctype.h>
#include <stdio.h>

enum { VALID = 42, INVALID = 43 };

int main(void) {
    int shift = 0, len = 0, c = getchar();
    if (c == '0') return INVALID;
    for (; isdigit(c) && shift <= 25; c = getchar()) shift = 10 * shift + c - '0';
    if (shift < 1 || shift > 25 || c != ' ') return INVALID;
    for (c = getchar(); (isalpha(c) || c == ' ') && len <= 8000; c = getchar()) len++;
    return len >= 1 && len <= 8000 && c == '\n' && getchar() == EOF ? VALID : INVALID;
}
