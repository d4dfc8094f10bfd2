package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static redis.clients.jedis.json.Path2.ROOT_PATH;
import static redis.clients.jedis.search.FTSearchParams.searchParams;

import java.util.List;
import java.util.Map;
import org.json.JSONArray;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfEnvironmentVariable;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.args.SortingOrder;
import redis.clients.jedis.json.Path2;
import redis.clients.jedis.search.Document;
import redis.clients.jedis.search.FTCreateParams;
import redis.clients.jedis.search.FTSearchParams;
import redis.clients.jedis.search.IndexDataType;
import redis.clients.jedis.search.RediSearchUtil;
import redis.clients.jedis.search.aggr.AggregationBuilder;
import redis.clients.jedis.search.aggr.Reducers;
import redis.clients.jedis.search.schemafields.NumericField;
import redis.clients.jedis.search.schemafields.TagField;
import redis.clients.jedis.search.schemafields.TextField;
import redis.clients.jedis.search.schemafields.VectorField;

/** The JSON and search commands of Jedis. */
@DisabledIfEnvironmentVariable(named = "HAS_SEARCH", matches = "no")
@ParameterizedClass
@EnumSource(names = {"RESP2", "RESP3"})
class JedisSearchTest {
  @Parameter RedisProtocol protocol;

  private RedisClient jedis;

  @BeforeEach
  void indexSomeBirds() {
    jedis = JedisClients.speaking(protocol);
    Map<String, Object> shape = Map.of("TYPE", "FLOAT32", "DIM", 2, "DISTANCE_METRIC", "L2");
    jedis.ftCreate(
        "birds",
        FTCreateParams.createParams().on(IndexDataType.JSON),
        TextField.of("$.note").as("note"),
        TagField.of("$.foods[*]").as("food"),
        NumericField.of("$.span").as("span").sortable(),
        new VectorField("$.shape", VectorField.VectorAlgorithm.HNSW, shape).as("shape"));
    save("kite", "A red kite soars", List.of("worms", "mice"), 180);
    save("gull", "Soaring above harbours", List.of("fish"), 140);
    save("wren", "Sings in hedges", List.of("worms"), 15);
  }

  @AfterEach
  void disconnect() {
    jedis.flushAll();
    jedis.close();
  }

  private void save(String key, String note, List<String> foods, int span) {
    var bird = Map.of("note", note, "foods", foods, "span", span, "shape", List.of(span, 0));
    jedis.jsonSetWithEscape(key, bird);
  }

  private List<Document> search(String query, FTSearchParams options) {
    return jedis.ftSearch("birds", query, options).getDocuments();
  }

  @Test
  void readsAndChangesDocuments() {
    var foods = Path2.of("$.foods");
    assertThat(jedis.jsonArrAppendWithEscape("kite", foods, "红鸢")).containsExactly(3L);
    assertThat(jedis.jsonArrPop("kite", foods, 0)).containsExactly("worms");
    assertThat(jedis.jsonType("kite", foods)).containsExactly(List.class);
    assertThat(jedis.jsonMerge("kite", ROOT_PATH, "{\"note\":null,\"span\":1}")).isEqualTo("OK");
    assertThat(jedis.jsonDel("kite", Path2.of("$.shape"))).isEqualTo(1);

    assertThat(((JSONArray) jedis.jsonGet("kite", ROOT_PATH)).toList())
        .containsExactly(Map.of("foods", List.of("mice", "红鸢"), "span", 1));
    assertThat(jedis.jsonMGet(Path2.of("$.span"), "gull", "wren")).hasToString("[[140], [15]]");
  }

  @Test
  void searchesAndSorts() {
    assertThat(search("soar|@food:{worms}", searchParams().sortBy("span", SortingOrder.ASC)))
        .extracting(Document::getId)
        .containsExactly("wren", "gull", "kite");
    var found = search("@span:[100 (180]", searchParams().withScores().returnFields("note"));
    assertThat(found).hasSize(1);
    assertThat(found.get(0).get("note")).isEqualTo("Soaring above harbours");
  }

  @Test
  void findsNearestNeighbours() {
    var options =
        searchParams()
            .addParam("v", RediSearchUtil.toByteArray(new float[] {150, 0}))
            .sortBy("d", SortingOrder.ASC);
    assertThat(search("*=>[KNN 2 @shape $v AS d]", options))
        .extracting(each -> each.getId() + " " + each.get("d"))
        .containsExactly("gull 100", "kite 900");
  }

  @Test
  void aggregates() {
    var mean =
        new AggregationBuilder()
            .filter("@span > 100")
            .groupBy(List.of(), List.of(Reducers.avg("@span").as("mean")));
    assertThat(jedis.ftAggregate("birds", mean).getRow(0).getDouble("mean")).isEqualTo(160);
  }

  @Test
  void followsCursors() {
    var first = jedis.ftAggregate("birds", new AggregationBuilder().sortByAsc("@span").cursor(2));
    var rest = jedis.ftCursorRead("birds", first.getCursorId(), 2);
    assertThat(first.getRows()).extracting(row -> row.getLong("span")).containsExactly(15L, 140L);
    assertThat(rest.getRows()).extracting(row -> row.getLong("span")).containsExactly(180L);
    assertThat(rest.getCursorId()).isZero();
  }

  @Test
  void describesAndDropsAnIndex() {
    assertThat(jedis.ftInfo("birds")).containsEntry("index_name", "birds");
    assertThat(jedis.ftTagVals("birds", "food")).containsOnly("worms", "mice", "fish");
    jedis.ftDropIndexDD("birds");
    assertThat(jedis.ftList()).isEmpty();
    assertThat(jedis.dbSize()).isZero();
  }

  @Test
  void suggestsAndChecksSpelling() {
    jedis.ftSugAdd("names", "kite", 1);
    assertThat(jedis.ftSugGet("names", "ki")).containsExactly("kite");
    assertThat(jedis.ftSpellCheck("birds", "kitz").get("kitz")).containsOnlyKeys("kite");
  }
}
