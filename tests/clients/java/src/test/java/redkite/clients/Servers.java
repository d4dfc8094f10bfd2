package redkite.clients;

/** The independent servers that the pytest driver started. */
final class Servers {
  static final String HOST = "127.0.0.1";

  private Servers() {}

  static int port(int index) {
    return Integer.parseInt(System.getenv("SERVER_PORTS").split(",")[index]);
  }
}
