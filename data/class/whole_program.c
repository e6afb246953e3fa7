#include <stdio.h>

int main(void) {
    int n, c;
    scanf("%d%*c", &n);
    while ((c = getchar()) != EOF) {
        for (int step = 0; step < n && c >= 'A'; step++) c = c == 'z' ? 'a' : c == 'Z' ? 'A' : c + 1;
        putchar(c);
    }
}
