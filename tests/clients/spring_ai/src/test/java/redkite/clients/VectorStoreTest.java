package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.ai.document.Document;
import org.springframework.ai.vectorstore.SearchRequest;
import org.springframework.ai.vectorstore.redis.RedisVectorStore;
import org.springframework.ai.vectorstore.redis.RedisVectorStore.Algorithm;
import org.springframework.ai.vectorstore.redis.RedisVectorStore.MetadataField;
import org.springframework.ai.vectorstore.redis.RedisVectorStore.TextScorer;
import redis.clients.jedis.JedisPooled;

/** The Redis vector store of Spring AI. */
@ParameterizedClass
@EnumSource(Algorithm.class)
class VectorStoreTest {
  @Parameter Algorithm algorithm;

  private JedisPooled jedis;
  private RedisVectorStore store;

  @BeforeEach
  void storeSomeNotes() {
    jedis = new JedisPooled("127.0.0.1", Integer.parseInt(System.getenv("SERVER_PORTS")));
    jedis.flushAll();
    store = open(TextScorer.BM25);
    store.add(
        List.of(
            new Document("kite", "A kite soars", Map.of("book", "guide", "page", 1)),
            new Document("hawk", "A hawk soaring in the wind", Map.of("book", "guide", "page", 2)),
            new Document("rain", "Rain and wind", Map.of("book", "almanac", "page", 3))));
  }

  @AfterEach
  void disconnect() {
    jedis.close();
  }

  private RedisVectorStore open(TextScorer scorer) {
    var opened =
        RedisVectorStore.builder(jedis, new TopicEmbeddings())
            .vectorAlgorithm(algorithm)
            .textScorer(scorer)
            .metadataFields(MetadataField.tag("book"), MetadataField.numeric("page"))
            .initializeSchema(true)
            .build();
    opened.afterPropertiesSet();
    return opened;
  }

  private static List<String> ids(List<Document> documents) {
    return documents.stream().map(Document::getId).toList();
  }

  private List<String> birdsWhere(String filter) {
    var request = SearchRequest.builder().query("bird").filterExpression(filter);
    return ids(store.similaritySearch(request.build()));
  }

  @Test
  void findsSimilarDocuments() {
    var found = store.similaritySearch(SearchRequest.builder().query("bird").topK(2).build());
    assertThat(ids(found)).containsExactly("kite", "hawk");
    assertThat(found.get(0).getText()).isEqualTo("A kite soars");
    assertThat(found.get(0).getMetadata()).containsEntry("book", "guide");
    assertThat(found.get(0).getScore()).isCloseTo(1, within(1e-5));
  }

  @Test
  void filtersByMetadata() {
    assertThat(birdsWhere("book == 'guide' && page > 1")).containsExactly("hawk");
    assertThat(birdsWhere("book != 'guide' || page <= 1")).containsExactly("kite", "rain");
    assertThat(birdsWhere("book in ['almanac', 'atlas']")).containsExactly("rain");
  }

  @Test
  void findsDocumentsWithinRange() {
    assertThat(ids(store.searchByRange("bird", 0.6))).containsOnly("kite", "hawk");
    assertThat(ids(store.searchByRange("bird", 0.6, "@page:[2 3]"))).containsOnly("hawk");
  }

  @ParameterizedTest
  @EnumSource(TextScorer.class)
  void searchesText(TextScorer scorer) {
    assertThat(ids(open(scorer).searchByText("wind", "content"))).containsOnly("hawk", "rain");
  }

  @Test
  void countsAndDeletes() {
    assertThat(store.count("@book:{guide}")).isEqualTo(2);
    store.delete(List.of("kite"));
    store.delete("book == 'almanac'");
    assertThat(store.count()).isEqualTo(1);
    assertThat(ids(store.similaritySearch("bird"))).containsExactly("hawk");
  }
}
