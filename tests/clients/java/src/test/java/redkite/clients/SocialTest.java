package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.BitFieldSubCommands;
import org.springframework.data.redis.connection.BitFieldSubCommands.BitFieldType;
import org.springframework.data.redis.core.ZSetOperations.TypedTuple;

/** Follows, likes, feeds and sign-in streaks. */
class SocialTest extends SpringScenario {
  @Test
  void findsCommonFollows() throws Exception {
    Crowd.run(
        300,
        n -> {
          redis.opsForSet().add("follows:ada", String.valueOf(2 * n));
          redis.opsForSet().add("follows:bo", String.valueOf(3 * n));
        });

    assertThat(redis.opsForSet().intersect("follows:ada", "follows:bo"))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, 100).mapToObj(n -> String.valueOf(6 * n)).toList());
  }

  @Test
  void ranksPostsByLikesCountingEachReaderOnce() throws Exception {
    // Post p has 10 * p readers, who each click twice.
    for (int post = 1; post <= 5; post++) {
      String name = "post" + post;
      Crowd.run(
          20 * post,
          click -> {
            if (redis.opsForZSet().addIfAbsent("likers:" + name, "reader" + click / 2, click / 2)) {
              redis.opsForZSet().incrementScore("ranking", name, 1);
            }
          });
    }

    assertThat(redis.opsForZSet().reverseRangeWithScores("ranking", 0, 1))
        .containsExactly(TypedTuple.of("post5", 50.0), TypedTuple.of("post4", 40.0));
    assertThat(redis.opsForZSet().range("likers:post5", 0, 1))
        .containsExactly("reader0", "reader1");
    assertThat(redis.opsForZSet().score("likers:post1", "reader10")).isNull();
  }

  @Test
  void pagesThroughTiedScoresWhileNewPostsArrive() throws Exception {
    long epochMs = 1_800_000_000_000L;
    // Twelve posts share each timestamp, so whole pages tie.
    List<String> posts = IntStream.range(0, 60).mapToObj("post%02d"::formatted).toList();
    Crowd.run(posts.size(), n -> redis.opsForZSet().add("feed", posts.get(n), epochMs + n / 12));

    Crowd.run(
        16,
        reader -> {
          var seen = new ArrayList<String>();
          double oldest = epochMs + 100;
          int seenAtOldest = 0;
          Set<TypedTuple<String>> page;
          do {
            page =
                redis
                    .opsForZSet()
                    .reverseRangeByScoreWithScores("feed", 0, oldest, seenAtOldest, 5);
            for (TypedTuple<String> post : page) {
              seenAtOldest = post.getScore() == oldest ? seenAtOldest + 1 : 1;
              oldest = post.getScore();
              seen.add(0, post.getValue());
            }
            redis.opsForZSet().add("feed", UUID.randomUUID().toString(), epochMs + 200);
          } while (!page.isEmpty());
          assertThat(seen).isEqualTo(posts);
        });
  }

  @Test
  void countsSignInStreaks() throws Exception {
    int today = 30;
    // User u missed only day u, and days count from 1.
    Crowd.run(
        today * today,
        n -> {
          int user = 1 + n / today;
          int day = 1 + n % today;
          if (day != user) {
            redis.opsForValue().setBit("signins:" + user, day - 1, true);
          }
        });

    var monthSoFar = BitFieldSubCommands.create().get(BitFieldType.unsigned(today)).valueAt(0);
    for (int user = 1; user <= today; user++) {
      long days = redis.opsForValue().bitField("signins:" + user, monthSoFar).get(0);
      assertThat(Long.numberOfTrailingZeros(~days)).isEqualTo(today - user);
      assertThat(Long.bitCount(days)).isEqualTo(today - 1);
    }
  }
}
