// Python arguments as the plain structs of network.h and neighbours.h, for every backend.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <string>

#include "common/neighbours.h"
#include "common/network.h"

namespace ccreact {

namespace py = pybind11;

// Converted on the way in if it is strided or of another type.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

// From a NetworkConfig, which has checked its own ranges.
inline Config read_config(const py::object& source) {
  const auto integer = [&](const char* name) { return source.attr(name).cast<int>(); };
  const auto real = [&](const char* name) { return source.attr(name).cast<double>(); };
  Config config{};
  config.hip_hop = source.attr("kind").cast<std::string>() == "hip-hop";
  config.n_features = integer("n_features");
  config.n_sensitivities = integer("n_sensitivities");
  config.n_interactions = integer("n_interactions");
  config.n_atom_layers = integer("n_atom_layers");
  config.l_max = integer("l_max");
  for (int& slot : config.slot) slot = -1;
  if (config.hip_hop) {
    for (auto k : source.attr("invariants")) config.slot[k.cast<int>()] = config.n_invariants++;
  }
  config.cutoff = real("cutoff");
  config.first_centre = 1 / real("soft_max");
  config.centre_spacing =
      (1 / real("soft_min") - config.first_centre) / (config.n_sensitivities - 1);
  config.sensitivity_width = real("sensitivity_width");
  config.epsilon = real("epsilon");
  return config;
}

// A tensor's name in the weights file, from the arguments that for_each_tensor passes.
inline std::string tensor_name(int block, const char* name) {
  return block < 0 ? name : "block" + std::to_string(block) + "." + name;
}

// A view of tensors with a leading member axis. It is valid for as long as `owners` lives.
template <class T>
EnsembleView<T> read_tensors(const Config& config, const py::dict& tensors, py::list& owners) {
  EnsembleView<T> members(py::len(tensors["embedding"]));
  if (members.empty()) throw py::value_error("an ensemble needs at least one member");
  size_t member = 0, index = 0;
  const auto fill = [&](int block, const char* name, const T*& pointer, size_t size) {
    if (member == 0) owners.append(tensors[tensor_name(block, name).c_str()].cast<Array<T>>());
    const auto array = owners[index++].cast<Array<T>>();
    if (size_t(array.size()) != members.size() * size) {
      throw py::value_error("tensor " + tensor_name(block, name) + " has the wrong size");
    }
    pointer = array.data() + member * size;
  };
  for (const size_t start = owners.size(); member < members.size(); ++member) {
    index = start;
    for_each_tensor(config, members[member], fill);
  }
  return members;
}

// Checks all that an engine relies on, and throws BadStructure.
inline Batch read_batch(const Array<int32_t>& numbers, const Array<double>& positions,
                        const Array<int64_t>& offsets) {
  if (numbers.ndim() != 1 || positions.ndim() != 2 || positions.shape(0) != numbers.size() ||
      positions.shape(1) != 3) {
    throw BadStructure("need one atomic number and three coordinates for each atom");
  }
  const Batch batch{numbers.data(), positions.data(), offsets.data(), offsets.size() - 1};
  bool ordered = offsets.ndim() == 1 && offsets.size() > 0 && batch.offsets[0] == 0 &&
                 batch.n_atoms() == numbers.size();
  for (int64_t b = 0; ordered && b < batch.n_molecules; ++b) {
    ordered = batch.offsets[b] <= batch.offsets[b + 1];
  }
  if (!ordered) throw BadStructure("offsets must rise from 0 to the number of atoms");
  check(batch);
  return batch;
}

// Call once in each extension module.
inline void translate_errors() {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const BadStructure& error) {
      py::set_error(py::module_::import("pyccreact.errors").attr("StructureError"), error.what());
    }
  });
}

}  // namespace ccreact
