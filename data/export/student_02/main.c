#include <stdio.h>

#include "square.h"

int main(void) {
    long long n;
    scanf("%lld", &n);
    printf("%lld\n", square(n));
}
