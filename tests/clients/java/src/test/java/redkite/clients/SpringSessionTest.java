package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.session.FindByIndexNameSessionRepository;
import org.springframework.session.Session;
import org.springframework.session.SessionRepository;
import org.springframework.session.data.redis.RedisIndexedSessionRepository;
import org.springframework.session.data.redis.RedisSessionRepository;
import org.springframework.session.data.redis.config.annotation.web.http.EnableRedisHttpSession;
import org.springframework.session.data.redis.config.annotation.web.http.EnableRedisIndexedHttpSession;
import org.springframework.session.events.AbstractSessionEvent;
import org.springframework.session.events.SessionCreatedEvent;
import org.springframework.session.events.SessionDeletedEvent;
import org.springframework.session.events.SessionExpiredEvent;

/** Both of Spring Session's repositories, configured by their annotations. */
class SpringSessionTest extends SpringScenario {
  private final List<AbstractSessionEvent> events = new CopyOnWriteArrayList<>();

  @Configuration
  @EnableRedisHttpSession
  static class Plain {}

  /** Turns keyspace notifications on with CONFIG SET as it starts. */
  @Configuration
  @EnableRedisIndexedHttpSession
  static class Indexed {}

  // Closing a context stops the connections that it was lent.
  @AfterEach
  void reconnect() {
    connections.start();
  }

  @Test
  void storesRenamesAndDeletesSessions() throws Exception {
    try (var context = start(Plain.class)) {
      var sessions = context.getBean(RedisSessionRepository.class);
      Crowd.run(50, n -> exercise(sessions, "user" + n));
      assertThat(redis.keys("*")).isEmpty();
    }
  }

  @Test
  void findsSessionsByUserAndAnnouncesTheirEnd() {
    try (var context = start(Indexed.class)) {
      var sessions = context.getBean(RedisIndexedSessionRepository.class);
      String phone = logIn(sessions, "ada").getId();
      String laptop = logIn(sessions, "ada").getId();
      assertThat(sessions.findByPrincipalName("ada")).containsOnlyKeys(phone, laptop);
      awaitEvent(SessionCreatedEvent.class, laptop);

      sessions.deleteById(phone);
      awaitEvent(SessionDeletedEvent.class, phone);
      assertThat(sessions.findByPrincipalName("ada")).containsOnlyKeys(laptop);

      redis.expire("spring:session:sessions:expires:" + laptop, Duration.ofMillis(20));
      awaitEvent(SessionExpiredEvent.class, laptop);
      assertThat(sessions.findByPrincipalName("ada")).isEmpty();
    }
  }

  private AnnotationConfigApplicationContext start(Class<?> configuration) {
    var context = new AnnotationConfigApplicationContext();
    context.getBeanFactory().registerSingleton("connections", connections);
    context.addApplicationListener(
        event -> {
          if (event instanceof AbstractSessionEvent sessionEvent) {
            events.add(sessionEvent);
          }
        });
    context.register(configuration);
    context.refresh();
    return context;
  }

  private void awaitEvent(Class<?> kind, String id) {
    await()
        .until(
            () -> events.stream().anyMatch(e -> kind.isInstance(e) && e.getSessionId().equals(id)));
  }

  private static <S extends Session> S logIn(SessionRepository<S> sessions, String user) {
    S session = sessions.createSession();
    session.setAttribute(FindByIndexNameSessionRepository.PRINCIPAL_NAME_INDEX_NAME, user);
    sessions.save(session);
    return session;
  }

  private static <S extends Session> void exercise(SessionRepository<S> sessions, String user) {
    S session = logIn(sessions, user);
    session.setAttribute("basket", List.of("tea", user));
    String oldId = session.getId();
    String newId = session.changeSessionId();
    sessions.save(session);

    assertThat(sessions.findById(oldId)).isNull();
    assertThat(sessions.findById(newId).<List<String>>getAttribute("basket"))
        .containsExactly("tea", user);
    assertThat(redis.getExpire("spring:session:sessions:" + newId)).isPositive();
    sessions.deleteById(newId);
  }
}
