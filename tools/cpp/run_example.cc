// Runs the example.json of each export, and compares the reply with the one that Python gave.
//
//   run_example [--time=CALLS] OUT/models/NAME/VERSION...
//
// With --time it also times the example's first row. The exit code is 1 if any export fails.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "model.h"
#include "tensorflow/compiler/jit/flags.h"
#include "tensorflow/core/framework/tensor_util.h"

namespace {

using nlohmann::json;
using tensorflow::Tensor;

constexpr double kTolerance = 1e-5;
constexpr int kWarmUpCalls = 100;

template <typename T>
void Flatten(const json& nested, std::vector<T>& values) {
  if (!nested.is_array()) return values.push_back(nested.get<T>());
  for (const json& item : nested) Flatten(item, values);
}

template <typename T>
Tensor ToTensor(const json& nested) {
  std::vector<int64_t> shape;
  for (const json* level = &nested; level->is_array(); level = &level->at(0)) {
    shape.push_back(level->size());
  }
  std::vector<T> values;
  Flatten(nested, values);
  return zoo::MakeTensor(shape, values);
}

template <typename Infos>
zoo::Tensors ToTensors(const json& named, const Infos& infos) {
  zoo::Tensors tensors;
  for (const auto& [name, info] : infos) {
    switch (info.dtype()) {
      case tensorflow::DT_FLOAT: tensors[name] = ToTensor<float>(named.at(name)); break;
      case tensorflow::DT_INT32: tensors[name] = ToTensor<int32_t>(named.at(name)); break;
      case tensorflow::DT_INT64: tensors[name] = ToTensor<int64_t>(named.at(name)); break;
      default: throw std::runtime_error(name + " has a type that no commodity-zoo model uses");
    }
  }
  return tensors;
}

double At(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == tensorflow::DT_FLOAT) return tensor.flat<float>()(index);
  return tensor.flat<int32_t>()(index);
}

// Returns the largest |actual - expected| / (1 + |expected|), and throws if it is too large.
double Compare(const zoo::Tensors& reply, const zoo::Tensors& example) {
  double largest = 0;
  for (const auto& [name, expected] : example) {
    const Tensor& actual = reply.at(name);
    if (actual.shape() != expected.shape()) throw std::runtime_error(name + " differs in shape");
    for (int64_t i = 0; i < expected.NumElements(); ++i) {
      const double gap = std::abs(At(actual, i) - At(expected, i)) / (1 + std::abs(At(expected, i)));
      if (!(gap <= kTolerance)) throw std::runtime_error(name + " differs from the example");
      largest = std::max(largest, gap);
    }
  }
  return largest;
}

// Returns the sorted times, in milliseconds, of calls on the first row.
std::vector<double> Time(const zoo::Model& model, zoo::Tensors inputs, int calls) {
  for (auto& [name, tensor] : inputs) {
    if (tensor.dims() > 0) tensor = tensorflow::tensor::DeepCopy(tensor.Slice(0, 1));
  }
  std::vector<double> times;
  for (int call = -kWarmUpCalls; call < calls; ++call) {
    const auto start = std::chrono::steady_clock::now();
    model.Run(inputs);
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    if (call >= 0) times.push_back(took.count());
  }
  std::sort(times.begin(), times.end());
  return times;
}

void RunExample(const std::string& folder, int calls) {
  std::ifstream file(folder + "/assets.extra/example.json");
  if (!file) throw std::runtime_error("no example.json here; give OUT/models/NAME/VERSION");
  const json example = json::parse(file);
  const zoo::Model model(folder);
  const zoo::Tensors inputs = ToTensors(example.at("inputs"), model.signature().inputs());
  const zoo::Tensors expected = ToTensors(example.at("outputs"), model.signature().outputs());
  const double largest = Compare(model.Run(inputs), expected);
  std::printf("%s: ok, largest difference %.1e", folder.c_str(), largest);
  if (calls > 0) {
    const std::vector<double> times = Time(model, inputs, calls);
    std::printf(", median %.3f ms, p99 %.3f ms", times[times.size() / 2],
                times[times.size() * 99 / 100]);
  }
  std::printf("\n");
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> folders(argv + 1, argv + argc);
  int calls = 0;
  if (argc > 1 && std::sscanf(argv[1], "--time=%d", &calls) == 1) folders.erase(folders.begin());
  if (folders.empty() || folders.front()[0] == '-') {
    std::fprintf(stderr, "usage: run_example [--time=CALLS] OUT/models/NAME/VERSION...\n");
    return 2;
  }
  // As in TF Serving, so that an export which needs XLA fails here too.
  tensorflow::DisableXlaCompilation();
  int code = EXIT_SUCCESS;
  for (const std::string& folder : folders) {
    try {
      RunExample(folder, calls);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s: FAILED: %s\n", folder.c_str(), error.what());
      code = EXIT_FAILURE;
    }
  }
  return code;
}
