int main(void) {
    return n * n;
}
