#include <stdio.h>

/* By turn, from 1. The player has the odd turns, and there is no action before or after them all. */
static char kind[2002];
static int damage[2002];

int main(void) {
    int rounds, health[2];
    if (scanf("%d %d", &rounds, &health[0]) != 2) return 1;
    health[1] = health[0];
    for (int first = 1; first <= 2; first++)
        for (int turn = first; turn <= 2 * rounds; turn += 2)
            if (scanf(" %c %d", &kind[turn], &damage[turn]) != 2) return 1;

    for (int turn = 1; turn <= 2 * rounds && health[0] > 0 && health[1] > 0; turn++) {
        int side = (turn - 1) % 2;
        if (kind[turn] == 'A' && kind[turn - 1] != 'D') health[1 - side] -= damage[turn];
        if (kind[turn] == 'D' && kind[turn + 1] != 'A') health[side] -= damage[turn];
    }
    puts(health[0] <= 0 ? "DEFEAT" : health[1] <= 0 ? "VICTORY" : "TIE");
    return 0;
}
