class Solution {
    public static void main(String[] args) throws Exception {
        var words = new java.util.StringTokenizer(new String(System.in.readAllBytes()));
        int turns = 2 * Integer.parseInt(words.nextToken()), start = Integer.parseInt(words.nextToken());
        char[] kind = new char[turns + 2];
        int[] damage = new int[turns + 2], health = {start, start};
        for (int first = 1; first <= 2; first++)
            for (int turn = first; turn <= turns; turn += 2) {
                kind[turn] = words.nextToken().charAt(0);
                damage[turn] = Integer.parseInt(words.nextToken());
            }
        for (int turn = 1; turn <= turns && health[0] > 0 && health[1] > 0; turn++) {
            if (kind[turn] == 'A' && kind[turn - 1] != 'D') health[turn % 2] -= damage[turn];
            if (kind[turn] == 'D' && kind[turn + 1] != 'A') health[1 - turn % 2] -= damage[turn];
        }
        System.out.println(health[0] <= 0 ? "DEFEAT" : health[1] <= 0 ? "VICTORY" : "TIE");
    }
}
