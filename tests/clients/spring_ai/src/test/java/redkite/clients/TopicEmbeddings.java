package redkite.clients;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.Embedding;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.embedding.EmbeddingRequest;
import org.springframework.ai.embedding.EmbeddingResponse;

/** Stands in for a model: a text's vector counts its words on each topic. */
final class TopicEmbeddings implements EmbeddingModel {
  private static final List<Set<String>> TOPICS =
      List.of(Set.of("kite", "hawk", "bird"), Set.of("rain", "wind"), Set.of("soup", "food"));

  @Override
  public EmbeddingResponse call(EmbeddingRequest request) {
    var embeddings = new ArrayList<Embedding>();
    for (String text : request.getInstructions()) {
      embeddings.add(new Embedding(vectorOf(text), embeddings.size()));
    }
    return new EmbeddingResponse(embeddings);
  }

  @Override
  public float[] embed(Document document) {
    return vectorOf(document.getText());
  }

  private static float[] vectorOf(String text) {
    var words = List.of(text.toLowerCase(Locale.ROOT).split("\\W+"));
    var vector = new float[TOPICS.size()];
    for (int topic = 0; topic < vector.length; topic++) {
      vector[topic] = words.stream().filter(TOPICS.get(topic)::contains).count();
    }
    return vector;
  }
}
