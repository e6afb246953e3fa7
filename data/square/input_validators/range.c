// An input is one line, with a number from -2,000,000,000 to 2,000,000,000.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    long long number;
    int is_one_line = scanf("%lld", &number) == 1 && getchar() == '\n' && getchar() == EOF;
    return is_one_line && llabs(number) <= 2000000000 ? 42 : 43;
}
