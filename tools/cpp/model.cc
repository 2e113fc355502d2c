#include "model.h"

#include <utility>

#include "absl/status/status.h"

namespace zoo {
namespace {

void ThrowIfFailed(const absl::Status& status) {
  if (status.ok()) return;
  const std::string message(status.message());
  if (absl::IsInvalidArgument(status)) throw std::invalid_argument(message);
  throw std::runtime_error(message);
}

}  // namespace

Model::Model(const std::string& folder) {
  // The ops are so small that handing one to another thread costs more than running it, so each
  // request runs on its caller's thread. For throughput, call from several.
  tensorflow::SessionOptions options;
  options.config.set_inter_op_parallelism_threads(-1);
  options.config.set_intra_op_parallelism_threads(1);
  const absl::Status loaded = tensorflow::LoadSavedModel(
      options, tensorflow::RunOptions(), folder, {"serve"}, &bundle_);
  if (!loaded.ok()) throw std::runtime_error(std::string(loaded.message()));
  const auto found = bundle_.GetSignatures().find("serving_default");
  if (found == bundle_.GetSignatures().end()) {
    throw std::runtime_error(folder + " has no serving_default signature");
  }
  signature_ = found->second;

  // Graph tensor names differ between exports, so they come from the signature. Feeds are in the
  // order of a Tensors map.
  tensorflow::CallableOptions callable;
  const std::map<std::string, tensorflow::TensorInfo> inputs(signature_.inputs().begin(),
                                                             signature_.inputs().end());
  for (const auto& [name, info] : inputs) callable.add_feed(info.name());
  for (const auto& [name, info] : signature_.outputs()) {
    output_names_.push_back(name);
    callable.add_fetch(info.name());
  }
  ThrowIfFailed(bundle_.GetSession()->MakeCallable(callable, &callable_));
}

Tensors Model::Run(const Tensors& inputs) const {
  for (const auto& [name, info] : signature_.inputs()) {
    const auto given = inputs.find(name);
    if (given == inputs.end() || given->second.dtype() != info.dtype()) {
      throw std::invalid_argument("the model needs " + name + " as " +
                                  tensorflow::DataTypeString(info.dtype()));
    }
  }
  std::vector<tensorflow::Tensor> feeds, fetched;
  for (const auto& [name, tensor] : inputs) {
    if (!signature_.inputs().contains(name)) {
      throw std::invalid_argument("the model has no input named " + name);
    }
    feeds.push_back(tensor);
  }
  ThrowIfFailed(bundle_.GetSession()->RunCallable(callable_, feeds, &fetched, nullptr));
  Tensors outputs;
  for (size_t i = 0; i < fetched.size(); ++i) outputs[output_names_[i]] = std::move(fetched[i]);
  return outputs;
}

}  // namespace zoo
