#include <iostream>
#include <vector>

int main() {
    int rounds, start;
    std::cin >> rounds >> start;
    std::vector<char> kind(2 * rounds + 2);
    std::vector<int> damage(2 * rounds + 2), health(2, start);
    for (int first : {1, 2})
        for (int turn = first; turn <= 2 * rounds; turn += 2) std::cin >> kind[turn] >> damage[turn];
    for (int turn = 1; turn <= 2 * rounds && health[0] > 0 && health[1] > 0; turn++) {
        if (kind[turn] == 'A' && kind[turn - 1] != 'D') health[turn % 2] -= damage[turn];
        if (kind[turn] == 'D' && kind[turn + 1] != 'A') health[1 - turn % 2] -= damage[turn];
    }
    std::cout << (health[0] <= 0 ? "DEFEAT\n" : health[1] <= 0 ? "VICTORY\n" : "TIE\n");
}
