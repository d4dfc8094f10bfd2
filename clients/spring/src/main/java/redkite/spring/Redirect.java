package redkite.spring;

/**
 * A MOVED or ASK error.
 *
 * @param isAsk whether it holds for one command only, because the slot is still on the move
 * @param host empty if it is the sender's own
 */
record Redirect(boolean isAsk, int slot, String host, int port) {
  static Redirect of(Throwable failure) {
    String[] words = Failures.unwrap(failure).getMessage().split(" ");
    int colon = words[2].lastIndexOf(':');
    return new Redirect(
        words[0].equals("ASK"),
        Integer.parseInt(words[1]),
        words[2].substring(0, colon),
        Integer.parseInt(words[2].substring(colon + 1)));
  }
}
