#include <stdio.h>

int main(void) {
    int n;
    scanf("%d", &n);
    printf("%u\n", (unsigned)n * n);
}
