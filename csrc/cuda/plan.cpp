#include "cuda/plan.h"

#include <functional>

namespace ccreact::cuda {
namespace {

// An element of a padded matrix, by input (or species) and output.
using Matrix = std::function<float(int, int)>;

Matrix transposed(const Matrix& matrix) {
  return [matrix](int input, int output) { return matrix(output, input); };
}

Matrix operator+(const Matrix& a, const Matrix& b) {
  return [a, b](int input, int output) { return a(input, output) + b(input, output); };
}

// An index into an array of shape (slabs, n_rows, kSlab).
struct Cell {
  int row, feature;
  Cell(int index, int n_rows)
      : row(index / kSlab % n_rows), feature(index / kSlab / n_rows * kSlab + index % kSlab) {}
};

// Presents a member's tensors as matrices that are padded with zeros.
class Padding {
 public:
  explicit Padding(const Layout& layout) : layout_(layout), n_(layout.config.n_features) {}

  // Matrix number `index` of a stack.
  Matrix matrix(const float* stack, int index = 0) const {
    return [n = n_, values = stack + index * n_ * n_](int input, int output) {
      return input < n && output < n ? values[input * n + output] : 0;
    };
  }
  Matrix vector(const float* stack, int index = 0) const {
    return [n = n_, values = stack + index * n_](int, int output) {
      return output < n ? values[output] : 0;
    };
  }
  // `interaction`, with `self_weight` to its right.
  Matrix projection(const BlockTensors<const float>& block) const {
    const int n_rows = layout_.n_bands * kBand, width = layout_.n_slabs * n_rows * kSlab;
    const int n = n_, depth = layout_.config.n_sensitivities;
    return [=, self = matrix(block.self_weight)](int input, int output) {
      if (output >= width) return self(input, output - width);
      const Cell cell(output, n_rows);
      const bool real = input < n && cell.row < depth && cell.feature < n;
      return real ? block.interaction[(input * depth + cell.row) * n + cell.feature] : 0;
    };
  }
  // HIP-NN-TS mixes its three invariants with diagonal matrices.
  Matrix mixing(const BlockTensors<const float>& block) const {
    return [block, n = n_, n_rows = layout_.n_invariants](int input, int output) -> float {
      const Cell cell(input, n_rows);
      if (cell.feature >= n || output >= n) return 0;
      if (block.mixing) return block.mixing[(cell.row * n + cell.feature) * n + output];
      if (cell.feature != output) return 0;
      return cell.row == 0 ? 1 : block.scales[(cell.row - 1) * n + output];
    };
  }

 private:
  const Layout& layout_;
  int n_;
};

// Lays out the record, appends one member's parameters to a plan, and lists the steps.
class Planner {
 public:
  Planner(Plan& plan, const MemberTensors<const float>& member)
      : plan_(plan),
        layout_(plan.layout),
        member_(member),
        pad_(plan.layout),
        origin_(plan.parameters.size()) {}

  void plan_member() {
    plan_.steps.clear();
    lay_out_record();
    const int last = layout_.config.n_interactions - 1;
    layout_.stages[0].table = add_rows(pad_.projection(member_.blocks[0]), projected_);
    for (int b = 0; b <= last; ++b) {
      layout_.stages[b].readout = add_rows(pad_.vector(member_.blocks[b].readout), width_);
      // The last block's gradient needs no other atom, so it turns back within the same launch.
      layout_.stages[b].forward = chain([&] {
        forward(b);
        if (b == last) backward(b);
      });
      layout_.stages[b].backward = chain([&] {
        if (b < last) backward(b);
      });
    }
    layout_.parameters_size = cursor();
  }

 private:
  void lay_out_record() {
    layout_.record_size = 0;
    const auto take = [&](int size) { return (layout_.record_size += size) - size; };
    layout_.invariants = take(layout_.n_invariants * width_);
    hidden_ = take(width_), gradient_ = take(width_);
    for (int b = 0; b < layout_.config.n_interactions; ++b) {
      Stage& stage = layout_.stages[b];
      stage.projection = b > 0 ? take(projected_ + width_) : kAbsent;
      stage.tensors = take(kComponents * width_);
      stage.features = take(width_);
      gates_[b] = take((1 + layout_.config.n_atom_layers) * width_);
    }
  }

  void forward(int b) {
    const auto& block = member_.blocks[b];
    const int z = layout_.stages[b].features;
    // z is one-hot in the first block, so its products are biases by species.
    Matrix self_bias = pad_.vector(block.self_bias), out_bias = pad_.vector(block.out_bias);
    if (b == 0) self_bias = self_bias + pad_.matrix(block.self_weight);
    if (b == 0) out_bias = out_bias + pad_.matrix(member_.embedding);

    Step& mix = add(layout_.invariants, layout_.n_invariants * width_, pad_.mixing(block), hidden_,
                    width_, self_bias);
    gated(mix, Step::kSoftplusSavingGate, b, 0).addend = b > 0 ? self(b) : kAbsent;
    add_square(hidden_, pad_.matrix(block.out_weight), z, out_bias).addend =
        b > 0 ? layout_.stages[b - 1].features : kAbsent;
    for (int n = 0; n < layout_.config.n_atom_layers; ++n) {
      Step& up = add_square(z, pad_.matrix(block.layer_weights, 2 * n), hidden_,
                            pad_.vector(block.layer_biases, 2 * n));
      gated(up, Step::kSoftplusSavingGate, b, n + 1);
      add_square(hidden_, pad_.matrix(block.layer_weights, 2 * n + 1), z,
                 pad_.vector(block.layer_biases, 2 * n + 1))
          .addend = z;
    }
    if (b + 1 < layout_.config.n_interactions) {
      add(z, width_, pad_.projection(member_.blocks[b + 1]), layout_.stages[b + 1].projection,
          projected_ + width_);
    }
  }

  void backward(int b) {
    const auto& block = member_.blocks[b];
    const Matrix readout = pad_.vector(block.readout);
    if (b + 1 < layout_.config.n_interactions) {
      const Matrix back = transposed(pad_.projection(member_.blocks[b + 1]));
      add(layout_.stages[b + 1].projection, projected_ + width_, back, gradient_, width_, readout)
          .addend = gradient_;
    } else {
      add(0, 0, nullptr, gradient_, width_, readout);
    }
    for (int n = layout_.config.n_atom_layers - 1; n >= 0; --n) {
      Step& down =
          add_square(gradient_, transposed(pad_.matrix(block.layer_weights, 2 * n + 1)), hidden_);
      gated(down, Step::kMultiplyByGate, b, n + 1);
      add_square(hidden_, transposed(pad_.matrix(block.layer_weights, 2 * n)), gradient_).addend =
          gradient_;
    }
    const int mixed = b > 0 ? self(b) : hidden_;
    gated(add_square(gradient_, transposed(pad_.matrix(block.out_weight)), mixed),
          Step::kMultiplyByGate, b, 0);
    add(mixed, width_, transposed(pad_.mixing(block)), layout_.invariants,
        layout_.n_invariants * width_);
  }

  // Where z . self_weight lies, and later its gradient.
  int self(int b) const { return layout_.stages[b].projection + projected_; }

  Step& gated(Step& step, Step::Finish finish, int b, int layer) const {
    step.finish = finish, step.gate = gates_[b] + layer * width_;
    return step;
  }

  template <class AddSteps>
  Chain chain(AddSteps add_steps) {
    const int begin = int(plan_.steps.size());
    add_steps();
    return {begin, int(plan_.steps.size())};
  }

  Step& add(int input, int n_inputs, const Matrix& matrix, int output, int n_outputs,
            const Matrix& bias = nullptr) {
    Step step{input, n_inputs, output, n_outputs, cursor()};
    for (int first = 0; first < n_outputs; first += kSlab) {
      for (int k = 0; k < n_inputs; ++k) {
        for (int c = first; c < first + kSlab; ++c) plan_.parameters.push_back(matrix(k, c));
      }
    }
    if (bias) step.bias = add_rows(bias, n_outputs);
    return plan_.steps.emplace_back(step);
  }

  Step& add_square(int input, const Matrix& matrix, int output, const Matrix& bias = nullptr) {
    return add(input, width_, matrix, output, width_, bias);
  }

  // Appends one row for each species, and returns their offset.
  int add_rows(const Matrix& rows, int length) {
    const int offset = cursor();
    for (int species = 0; species < kSpecies; ++species) {
      for (int c = 0; c < length; ++c) plan_.parameters.push_back(rows(species, c));
    }
    return offset;
  }

  int cursor() const { return int(plan_.parameters.size() - origin_); }

  Plan& plan_;
  Layout& layout_;
  const MemberTensors<const float>& member_;
  const Padding pad_;
  const size_t origin_;
  const int width_ = layout_.n_slabs * kSlab, projected_ = layout_.n_bands * kBand * width_;
  int hidden_, gradient_, gates_[kMaxBlocks];  // in the record
};

}  // namespace

Plan make_plan(const Config& config, const EnsembleView<float>& members) {
  Plan plan{};
  Layout& layout = plan.layout;
  layout.config = config;
  layout.n_members = int(members.size());
  layout.n_slabs = divide_up(config.n_features, kSlab);
  layout.n_bands = divide_up(config.n_sensitivities, kBand);
  layout.n_invariants = config.hip_hop ? config.n_invariants : config.l_max + 1;
  for (const auto& member : members) Planner(plan, member).plan_member();
  return plan;
}

}  // namespace ccreact::cuda
