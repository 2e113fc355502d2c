package zoo;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.tensorflow.Result;
import org.tensorflow.Tensor;
import org.tensorflow.TensorFlow;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.proto.DataType;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TInt64;

/**
 * Runs the example.json of each export, and compares the reply with the one that Python gave. With
 * {@code --time} it also times the example's first row. The exit code is 1 if any export fails.
 */
public final class RunExample {
  private static final String TIME = "--time=";
  private static final double TOLERANCE = 1e-5;
  private static final int WARM_UP_CALLS = 1000;

  private RunExample() {}

  public static void main(String[] arguments) {
    boolean timed = arguments.length > 0 && arguments[0].matches(TIME + "\\d{1,9}");
    int calls = timed ? Integer.parseInt(arguments[0].substring(TIME.length())) : 0;
    List<String> folders = List.of(arguments).subList(timed ? 1 : 0, arguments.length);
    if (folders.isEmpty() || folders.get(0).startsWith("-")) {
      System.err.println("usage: run-example [--time=CALLS] OUT/models/NAME/VERSION...");
      System.exit(2);
    }
    System.out.println("TensorFlow " + TensorFlow.version());
    int code = 0;
    for (String folder : folders) {
      try {
        System.out.println(folder + ": " + runExample(Path.of(folder), calls));
      } catch (IOException | RuntimeException error) {
        System.err.println(folder + ": FAILED: " + error.getMessage());
        code = 1;
      }
    }
    System.exit(code);
  }

  private static String runExample(Path folder, int calls) throws IOException {
    Path file = folder.resolve("assets.extra/example.json");
    if (!Files.isRegularFile(file)) {
      throw new IOException("no example.json here; give OUT/models/NAME/VERSION");
    }
    JsonObject example = JsonParser.parseString(Files.readString(file)).getAsJsonObject();
    JsonObject inputs = example.getAsJsonObject("inputs");
    try (var model = new Model(folder);
        var request = Request.of(model, inputs);
        var reply = model.run(request.tensors())) {
      double largest = compare(reply, example.getAsJsonObject("outputs"));
      String timing = calls > 0 ? time(model, inputs, calls) : "";
      return String.format(Locale.ROOT, "ok, largest difference %.1e%s", largest, timing);
    }
  }

  /** Returns the largest |actual - expected| / (1 + |expected|), and throws if it is too large. */
  private static double compare(Result reply, JsonObject example) {
    double largest = 0;
    for (var output : reply) {
      JsonElement nested = example.get(output.getKey());
      if (!output.getValue().shape().equals(shapeOf(nested))) {
        throw new IllegalStateException(output.getKey() + " differs in shape");
      }
      var actual = ((NdArray<?>) output.getValue()).scalars().iterator();
      for (double expected : flatten(nested).mapToDouble(JsonElement::getAsFloat).toArray()) {
        double value = ((Number) actual.next().getObject()).doubleValue();
        largest = Math.max(largest, Math.abs(value - expected) / (1 + Math.abs(expected)));
      }
      if (!(largest <= TOLERANCE)) {
        throw new IllegalStateException(output.getKey() + " differs from the example");
      }
    }
    return largest;
  }

  private static String time(Model model, JsonObject inputs, int calls) {
    JsonObject firstRow = inputs.deepCopy();
    for (JsonElement input : firstRow.asMap().values()) {
      if (input.isJsonArray()) {
        List<JsonElement> rows = input.getAsJsonArray().asList();
        rows.subList(1, rows.size()).clear();
      }
    }
    double[] times = new double[calls];
    try (var request = Request.of(model, firstRow)) {
      for (int call = -WARM_UP_CALLS; call < calls; call++) {
        long start = System.nanoTime();
        model.run(request.tensors()).close();
        times[Math.max(call, 0)] = (System.nanoTime() - start) / 1e6;
      }
    }
    Arrays.sort(times);
    double median = times[calls / 2];
    double tail = times[(int) (calls * 99L / 100)];
    return String.format(Locale.ROOT, ", median %.3f ms, p99 %.3f ms", median, tail);
  }

  private static Shape shapeOf(JsonElement nested) {
    if (!nested.isJsonArray()) {
      return Shape.scalar();
    }
    return shapeOf(nested.getAsJsonArray().get(0)).prepend(nested.getAsJsonArray().size());
  }

  private static Stream<JsonElement> flatten(JsonElement nested) {
    if (!nested.isJsonArray()) {
      return Stream.of(nested);
    }
    return nested.getAsJsonArray().asList().stream().flatMap(RunExample::flatten);
  }

  /** Nested lists as tensors of the types that a model's signature gives. */
  private record Request(Map<String, Tensor> tensors) implements AutoCloseable {
    static Request of(Model model, JsonObject inputs) {
      var tensors = new HashMap<String, Tensor>();
      model.signature().getInputs()
          .forEach((name, input) -> tensors.put(name, toTensor(inputs.get(name), input.dataType)));
      return new Request(tensors);
    }

    private static Tensor toTensor(JsonElement nested, DataType type) {
      Shape shape = shapeOf(nested);
      Stream<JsonElement> values = flatten(nested);
      return switch (type) {
        case DT_FLOAT -> TFloat32.tensorOf(shape, DataBuffers.of(floats(values.toList())));
        case DT_INT32 -> TInt32.tensorOf(
            shape, DataBuffers.of(values.mapToInt(JsonElement::getAsInt).toArray()));
        case DT_INT64 -> TInt64.tensorOf(
            shape, DataBuffers.of(values.mapToLong(JsonElement::getAsLong).toArray()));
        default -> throw new IllegalStateException("no commodity-zoo model takes " + type);
      };
    }

    private static float[] floats(List<JsonElement> values) {
      float[] floats = new float[values.size()];
      for (int i = 0; i < floats.length; i++) {
        floats[i] = values.get(i).getAsFloat();
      }
      return floats;
    }

    @Override
    public void close() {
      tensors.values().forEach(Tensor::close);
    }
  }
}
