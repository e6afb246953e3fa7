#include <stdio.h>

int main(void) {
    int shift;
    if (scanf("%d", &shift) != 1 || getchar() != ' ') return 1;
    for (int c; (c = getchar()) != EOF; putchar(c)) {
        if (c >= 'a' && c <= 'z') c = 'a' + (c - 'a' + shift) % 26;
        if (c >= 'A' && c <= 'Z') c = 'A' + (c - 'A' + shift) % 26;
    }
    return 0;
}
