// The kernel of ../cuda_engine as a torch operator, torch.ops.engine.backtrack.

#include <ATen/ATen.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include "engine/backtrack.h"

namespace {

at::Tensor backtrack(const at::Tensor& stepIds, const at::Tensor& parentIds, const at::Tensor& lengths,
                     const at::Tensor& endIds) {
  TORCH_CHECK(stepIds.dim() == 3 && parentIds.sizes() == stepIds.sizes(), "ids and parents must be [B, W, L]");
  TORCH_CHECK(lengths.sizes() == stepIds.sizes().slice(0, 1) && endIds.sizes() == lengths.sizes(),
              "lengths and end ids must be [B]");
  const c10::cuda::CUDAGuard guard(stepIds.device());
  const at::Tensor inputs[] = {stepIds.contiguous(), parentIds.contiguous(), lengths.contiguous(), endIds.contiguous()};
  at::Tensor ids = at::empty_like(inputs[0]);

  engine::BacktrackParams<int32_t> params;
  params.stepIds = inputs[0].const_data_ptr<int32_t>();
  params.parentIds = inputs[1].const_data_ptr<int32_t>();
  params.lengths = inputs[2].const_data_ptr<int32_t>();
  params.endIds = inputs[3].const_data_ptr<int32_t>();
  params.outputIds = ids.mutable_data_ptr<int32_t>();
  params.shape = {int(ids.size(0)), int(ids.size(1)), int(ids.size(2))};
  engine::invokeBacktrack(params, c10::cuda::getCurrentCUDAStream());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return ids;
}

}  // namespace

TORCH_LIBRARY(engine, library) {
  library.def("backtrack(Tensor step_ids, Tensor parent_ids, Tensor lengths, Tensor end_ids) -> Tensor");
}

TORCH_LIBRARY_IMPL(engine, CUDA, library) { library.impl("backtrack", &backtrack); }
