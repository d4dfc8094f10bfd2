package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.PatternTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** Message queues on lists and on pub/sub. */
class QueueTest extends SpringScenario {
  private static final List<String> MESSAGES =
      IntStream.range(0, 200).mapToObj(n -> "message " + n).toList();

  @Test
  void listHandsEachMessageToOneConsumer() throws Exception {
    int consumers = 4;
    var received = new ConcurrentLinkedQueue<String>();

    Crowd.run(
        consumers + MESSAGES.size(),
        n -> {
          if (n >= consumers) {
            redis.opsForList().leftPush("jobs", MESSAGES.get(n - consumers));
            return;
          }
          for (int taken = 0; taken < MESSAGES.size() / consumers; taken++) {
            received.add(redis.opsForList().rightPop("jobs", Duration.ofSeconds(20)));
          }
        });

    assertThat(received).containsExactlyInAnyOrderElementsOf(MESSAGES);
    assertThat(redis.hasKey("jobs")).isFalse();
  }

  @Test
  void pubSubHandsEachMessageToEverySubscriber() throws Exception {
    var byName = new ConcurrentLinkedQueue<String>();
    var byPattern = new ConcurrentLinkedQueue<String>();
    var listeners = new RedisMessageListenerContainer();
    listeners.setConnectionFactory(connections);
    listeners.setMaxSubscriptionRegistrationWaitingTime(Patience.LIMIT.toMillis());
    listeners.addMessageListener(
        (message, pattern) -> byName.add(message.toString()), new ChannelTopic("news.uk"));
    listeners.addMessageListener(
        (message, pattern) -> byPattern.add(message.toString()), new PatternTopic("news.*"));
    listeners.afterPropertiesSet();
    listeners.start();
    try {
      Crowd.run(
          MESSAGES.size(),
          n -> assertThat(redis.convertAndSend("news.uk", MESSAGES.get(n))).isEqualTo(2));

      await().until(() -> byName.size() + byPattern.size() >= 2 * MESSAGES.size());
      assertThat(byName).containsExactlyInAnyOrderElementsOf(MESSAGES);
      assertThat(byPattern).containsExactlyInAnyOrderElementsOf(MESSAGES);
    } finally {
      listeners.destroy();
    }
  }
}
