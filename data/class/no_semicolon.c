char *solution(const char *s, int n) {
    return 0
}
