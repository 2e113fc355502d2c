package zoo;

import java.nio.file.Path;
import java.util.Map;
import org.tensorflow.Result;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.SessionFunction;
import org.tensorflow.Signature;
import org.tensorflow.Tensor;
import org.tensorflow.exceptions.TFInvalidArgumentException;
import org.tensorflow.proto.ConfigProto;

/**
 * A commodity-zoo SavedModel, called by the names in its signature. Tensors and results hold native
 * memory, so close them:
 *
 * <pre>{@code
 * try (var model = new Model(Path.of("out/models/gbm/1"));
 *     var history = TFloat32.tensorOf(Shape.of(1, 1, 2), DataBuffers.of(21.5f, 48.0f));
 *     var paths = TInt32.scalarOf(1000);
 *     var steps = TInt32.scalarOf(30);
 *     var seed = TInt64.scalarOf(7);
 *     var reply = model.run(
 *         Map.of("history", history, "num_paths", paths, "num_steps", steps, "seed", seed))) {
 *   float price = ((TFloat32) reply.get("paths").orElseThrow()).getFloat(0, 999, 30, 1);
 * }
 * }</pre>
 */
public final class Model implements AutoCloseable {
  // The ops are so small that handing one to another thread costs more than running it, so each
  // request runs on its caller's thread. For throughput, call from several.
  private static final ConfigProto CALLERS_THREAD =
      ConfigProto.newBuilder()
          .setInterOpParallelismThreads(-1)
          .setIntraOpParallelismThreads(1)
          .build();

  private final SavedModelBundle bundle;
  private final SessionFunction function;

  /** Loads one version, {@code OUT/models/NAME/VERSION}. */
  public Model(Path folder) {
    bundle = SavedModelBundle.loader(folder.toString()).withConfigProto(CALLERS_THREAD).load();
    function = bundle.function(Signature.DEFAULT_KEY);
  }

  /** Returns the name, type and shape of each input and output. */
  public Signature signature() {
    return function.signature();
  }

  /**
   * Answers one request, and may be called from many threads.
   *
   * @throws IllegalArgumentException with the model's own message, if the request is refused
   */
  public Result run(Map<String, Tensor> inputs) {
    var names = signature().inputNames();
    if (!inputs.keySet().equals(names)) {
      throw new IllegalArgumentException("the model takes " + names + ", not " + inputs.keySet());
    }
    try {
      return function.call(inputs);
    } catch (TFInvalidArgumentException refusal) {
      throw new IllegalArgumentException(refusal.getMessage(), refusal);
    }
  }

  @Override
  public void close() {
    bundle.close();
  }
}
