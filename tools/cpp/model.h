// A commodity-zoo SavedModel, called by the names in its signature.
//
//   const zoo::Model model("out/models/gbm/1");
//   const zoo::Tensors reply = model.Run({
//       {"history", zoo::MakeTensor<float>({1, 1, 2}, {21.5f, 48.0f})},
//       {"num_paths", zoo::MakeScalar<int32_t>(1000)},
//       {"num_steps", zoo::MakeScalar<int32_t>(30)},
//       {"seed", zoo::MakeScalar<int64_t>(7)},
//   });
//   const auto paths = reply.at("paths").tensor<float, 4>();  // paths(row, path, step, asset)

#ifndef ZOO_MODEL_H_
#define ZOO_MODEL_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "tensorflow/cc/saved_model/loader.h"
#include "tensorflow/core/framework/tensor.h"

namespace zoo {

using Tensors = std::map<std::string, tensorflow::Tensor>;

class Model {
 public:
  // Loads one version, OUT/models/NAME/VERSION, or throws std::runtime_error.
  explicit Model(const std::string& folder);

  // Answers one request, and may be called from many threads. Throws std::invalid_argument,
  // with the model's own message, if the request is refused.
  Tensors Run(const Tensors& inputs) const;

  // The name, type and shape of each input and output.
  const tensorflow::SignatureDef& signature() const { return signature_; }

 private:
  tensorflow::SavedModelBundleLite bundle_;
  tensorflow::SignatureDef signature_;
  std::vector<std::string> output_names_;
  tensorflow::Session::CallableHandle callable_;
};

// Copies row-major values into a tensor.
template <typename T>
tensorflow::Tensor MakeTensor(const std::vector<int64_t>& shape, const std::vector<T>& values) {
  tensorflow::TensorShape checked;
  if (!tensorflow::TensorShape::BuildTensorShape(shape, &checked).ok() ||
      checked.num_elements() != static_cast<int64_t>(values.size())) {
    throw std::invalid_argument("the values do not fit the shape");
  }
  tensorflow::Tensor tensor(tensorflow::DataTypeToEnum<T>::value, checked);
  std::copy(values.begin(), values.end(), tensor.flat<T>().data());
  return tensor;
}

template <typename T>
tensorflow::Tensor MakeScalar(T value) {
  return MakeTensor<T>({}, {value});
}

}  // namespace zoo

#endif  // ZOO_MODEL_H_
