#include "core/code/frame_table.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/code/users_code.h"

namespace fw {
namespace {

struct FrameRule {
  std::string_view module;     // The start of the file's path within its package.
  std::string_view functions;  // Apart by spaces; one that ends in * is a start. Empty for all.
  FrameKind kind;
  std::string_view words = {};
};

namespace rules {

using enum FrameKind;

// The first row that matches counts.
// clang-format off
constexpr FrameRule kFrameRules[] = {
  {"<frozen importlib", "", kImport, "importing"},
  {"importlib/", "import_module", kImport, "importing"},

  // PyTorch
  {"torch/serialization.py", "save _save _legacy_save", kCheckpoint, "torch.save"},
  {"torch/serialization.py", "load _load _legacy_load", kRead, "torch.load"},
  {"torch/distributed/checkpoint/state_dict_loader.py", "", kSetUp, "loading a checkpoint"},
  {"torch/distributed/checkpoint/state_dict_saver.py", "", kCheckpoint, "torch.distributed.checkpoint"},
  {"torch/distributed/checkpoint/state_dict.py", "get_*", kCheckpoint, "gathering the state"},
  {"torch/nn/modules/module.py", "state_dict", kHelper, "gathering the state"},
  {"torch/nn/modules/module.py", "_call_impl _wrapped_call_impl", kForward, "the model"},
  {"torch/nn/modules/module.py", "_apply load_state_dict", kSetUp, "setting up the model"},
  {"torch/nn/init.py", "", kSetUp, "setting up the model"},
  {"torch/nn/parallel/distributed.py", "__init__", kSetUp, "setting up DistributedDataParallel"},
  {"torch/nn/parallel/distributed.py", "_distributed_broadcast_coalesced _sync_buffers _sync_module_buffers", kCollective, "broadcasting buffers"},
  {"torch/distributed/distributed_c10d.py", "init_process_group new_group _new_process_group_helper", kRendezvous, "joining the other ranks"},
  {"torch/distributed/rendezvous.py", "", kRendezvous, "joining the other ranks"},
  {"torch/distributed/distributed_c10d.py", "barrier monitored_barrier", kCollective, "barrier"},
  {"torch/distributed/distributed_c10d.py", "all_reduce*", kCollective, "all_reduce"},
  {"torch/distributed/distributed_c10d.py", "all_gather* gather*", kCollective, "gather"},
  {"torch/distributed/distributed_c10d.py", "broadcast*", kCollective, "broadcast"},
  {"torch/distributed/distributed_c10d.py", "reduce* scatter* all_to_all* send* recv* isend irecv batch_isend_irecv destroy_process_group", kCollective, "torch.distributed"},
  {"torch/distributed/_functional_collectives", "", kCollective, "torch.distributed"},
  {"torch/autograd/__init__.py", "backward grad", kBackward, "backward"},
  {"torch/autograd/graph.py", "_engine_run_backward", kBackward, "backward"},
  {"torch/_tensor.py", "backward", kBackward, "backward"},
  {"torch/_tensor.py", "__format__ __repr__ __array__ __contains__", kSynchronize, "reading a tensor's value"},
  {"torch/optim/optimizer.py", "wrapper _use_grad", kOptimizer, "the optimizer"},
  {"torch/amp/grad_scaler.py", "step", kOptimizer, "the optimizer"},
  {"torch/cuda/", "synchronize", kSynchronize, "torch.cuda.synchronize"},
  {"torch/cuda/memory.py", "empty_cache", kSynchronize, "torch.cuda.empty_cache"},
  {"torch/cuda/__init__.py", "_lazy_init", kSetUp, "starting CUDA"},
  {"torch/cuda/graphs.py", "replay", kForward, "a CUDA graph"},
  {"torch/accelerator/", "synchronize", kSynchronize, "torch.accelerator.synchronize"},
  {"torch/utils/data/dataloader.py", "_get_data _try_get_data", kLoaderWait, "waiting for the loader"},
  {"torch/utils/data/dataloader.py", "_get_iterator _shutdown_workers", kLoaderWait, "starting and ending workers"},
  {"torch/utils/data/dataloader.py", "__next__ __iter__ _next_data", kLoader},
  {"torch/utils/data/_utils/worker.py", "_worker_loop", kWorkerLoop},
  {"torch/utils/data/_utils/fetch.py", "", kLoader},
  {"torch/utils/data/_utils/collate.py", "", kDataLibrary, "collating"},
  {"torch/utils/data/_utils/pin_memory.py", "pin_memory", kDataLibrary, "pinning memory"},
  {"torch/utils/_contextlib.py", "decorate_context", kNoGradient},
  {"torch/utils/tensorboard/", "", kReporting, "TensorBoard"},
  {"torch/utils/cpp_extension.py", "_jit_compile", kCompile, "building an extension"},
  {"torch/_dynamo/convert_frame.py", "_compile compile_inner _compile_inner", kCompile, "torch.compile"},
  {"torch/_inductor/compile_fx.py", "compile_fx* fx_codegen_and_compile", kCompile, "torch.compile"},
  {"torch/_inductor/runtime/triton_heuristics.py", "precompile autotune* benchmark*", kCompile, "tuning kernels"},
  {"torch/jit/", "script trace trace_module", kCompile, "TorchScript"},
  {"torch/multiprocessing/spawn.py", "join", kWait, "waiting for its ranks"},
  {"torch/distributed/elastic/", "", kHelper},
  {"torch/multiprocessing/", "", kHelper},
  {"torch/", "", kArithmetic},
  {"triton/compiler/", "", kCompile, "Triton"},
  {"triton/runtime/autotuner.py", "_bench", kCompile, "tuning kernels"},
  {"numba/core/dispatcher.py", "compile _compile_for_args", kCompile, "Numba"},
  {"safetensors/", "save*", kCheckpoint, "safetensors: saving"},
  {"safetensors/", "load*", kRead, "safetensors: loading"},
  {"torchmetrics/", "", kReporting, "torchmetrics"},

  // Transformers and Accelerate
  {"transformers/trainer", "_save_checkpoint save_model _save _save_optimizer_and_scheduler", kCheckpoint, "Trainer: saving"},
  {"transformers/trainer", "evaluate _evaluate evaluation_loop predict", kEvaluation, "Trainer: evaluating"},
  {"transformers/trainer", "get_batch_samples", kLoader},
  {"transformers/trainer", "__init__ _load_from_checkpoint", kSetUp, "setting up Trainer"},
  {"transformers/", "save_pretrained", kCheckpoint, "save_pretrained"},
  {"transformers/", "from_pretrained", kSetUp, "from_pretrained"},
  {"transformers/tokenization_utils", "", kDataLibrary, "tokenizing"},
  {"transformers/image_processing", "", kDataLibrary, "processing images"},
  {"transformers/data/", "", kDataLibrary, "collating"},
  {"transformers/integrations/integration_utils.py", "on_*", kReporting, "a tracker"},
  {"transformers/", "", kFramework},
  {"accelerate/accelerator.py", "save_state save_model save", kCheckpoint, "Accelerate: saving"},
  {"accelerate/accelerator.py", "__init__ prepare load_state", kSetUp, "setting up Accelerate"},
  {"accelerate/data_loader.py", "__iter__", kLoader},
  {"accelerate/tracking.py", "", kReporting, "a tracker"},
  {"accelerate/", "", kFramework},
  {"peft/", "save_pretrained", kCheckpoint, "save_pretrained"},
  {"peft/", "", kFramework},
  {"trl/", "", kFramework},
  {"diffusers/", "save_pretrained", kCheckpoint, "save_pretrained"},
  {"diffusers/", "from_pretrained", kSetUp, "from_pretrained"},
  {"diffusers/", "", kFramework},

  // Lightning, which users_code.cpp gives one name
  {"lightning/", "save_checkpoint _save_checkpoint dump_checkpoint", kCheckpoint, "Lightning: saving"},
  {"lightning/fabric/fabric.py", "save", kCheckpoint, "Fabric: saving"},
  {"lightning/pytorch/loops/evaluation_loop.py", "run _evaluation_step", kEvaluation, "Lightning: validating"},
  {"lightning/pytorch/loops/fetchers.py", "__next__ __iter__", kLoader},
  {"lightning/pytorch/loggers/", "", kReporting, "a logger"},
  {"lightning/fabric/loggers/", "", kReporting, "a logger"},
  {"lightning/", "", kFramework},

  // DeepSpeed and Megatron
  {"deepspeed/runtime/", "save_checkpoint save_16bit_model", kCheckpoint, "DeepSpeed: saving"},
  {"deepspeed/runtime/", "load_checkpoint", kSetUp, "loading a checkpoint"},
  {"deepspeed/runtime/", "eval_batch", kEvaluation, "DeepSpeed: evaluating"},
  {"deepspeed/runtime/dataloader.py", "", kLoader},
  {"deepspeed/runtime/pipe/p2p.py", "send* recv* wait", kCollective, "the pipeline's neighbour"},
  {"deepspeed/__init__.py", "initialize", kSetUp, "setting up DeepSpeed"},
  {"deepspeed/comm/comm.py", "init_distributed", kRendezvous, "joining the other ranks"},
  {"deepspeed/comm/comm.py", "log_wrapper", kCollective, "deepspeed.comm"},
  {"deepspeed/ops/op_builder/", "jit_load", kCompile, "building an extension"},
  {"deepspeed/", "", kFramework},
  {"megatron/", "save_checkpoint save_checkpoint_and_time", kCheckpoint, "Megatron: saving"},
  {"megatron/", "evaluate evaluate_and_print_results", kEvaluation, "Megatron: evaluating"},
  {"megatron/", "initialize_megatron setup_model_and_optimizer load_checkpoint build_train_valid_test_data_iterators", kSetUp, "setting up Megatron"},
  {"megatron/", "training_log", kReporting, "Megatron: logging"},
  {"megatron/core/pipeline_parallel/p2p_communication.py", "", kCollective, "the pipeline's neighbour"},
  {"megatron/core/datasets/", "", kDataLibrary, "Megatron: reading samples"},
  {"megatron/", "backward_step", kBackward, "backward"},
  {"megatron/", "", kFramework},
  {"horovod/", "allreduce* allgather* broadcast* synchronize", kCollective, "Horovod"},

  // JAX, Keras and TensorFlow
  {"jax/_src/compiler.py", "", kCompile, "XLA"},
  {"jax/_src/interpreters/partial_eval.py", "trace_to_*", kCompile, "JAX: tracing"},
  {"jax/_src/interpreters/mlir.py", "lower_jaxpr_to_module", kCompile, "JAX: lowering"},
  {"jax/_src/interpreters/pxla.py", "compile from_hlo lower_sharding_computation", kCompile, "XLA"},
  {"jax/_src/pjit.py", "_pjit_lower* _resolve_and_lower _create_pjit_jaxpr _trace_for_jit", kCompile, "JAX: tracing"},
  {"jax/_src/xla_bridge.py", "backends", kSetUp, "starting JAX"},
  {"jax/_src/distributed.py", "initialize", kRendezvous, "joining the other ranks"},
  {"jax/_src/array.py", "_value __float__ __int__ __bool__ __array__ __format__ block_until_ready", kSynchronize, "waiting for a result"},
  {"jax/_src/api.py", "block_until_ready device_get", kSynchronize, "waiting for a result"},
  {"jax/experimental/multihost_utils.py", "", kCollective, "multihost_utils"},
  {"jax/", "", kArithmetic},
  {"optax/", "", kArithmetic},
  {"flax/training/checkpoints.py", "save_checkpoint*", kCheckpoint, "Flax: saving"},
  {"flax/serialization.py", "to_bytes msgpack_serialize", kCheckpoint, "Flax: saving"},
  {"flax/", "", kFramework},
  {"orbax/", "save wait_until_finished", kCheckpoint, "Orbax: saving"},
  {"keras/src/saving/", "save*", kCheckpoint, "Keras: saving"},
  {"keras/src/backend/", "evaluate", kEvaluation, "Keras: evaluating"},
  {"keras/src/trainers/data_adapters/", "", kLoader},
  {"keras/", "", kFramework},
  {"tensorflow/python/data/", "__next__ get_next", kLoaderWait, "waiting for tf.data"},
  {"tensorflow/python/framework/func_graph.py", "func_graph_from_py_func", kCompile, "TensorFlow: tracing"},
  {"tensorflow/python/checkpoint/", "save write", kCheckpoint, "TensorFlow: saving"},
  {"tensorflow/python/eager/execute.py", "quick_execute", kForward, "the model"},
  {"tensorflow/", "", kFramework},
  {"cupy/", "", kArithmetic},

  // vLLM
  {"vllm/compilation/backends.py", "compile", kCompile, "vLLM: compiling"},
  {"vllm/", "capture_model", kCompile, "capturing CUDA graphs"},
  {"vllm/", "load_model profile_run init_device", kSetUp, "vLLM: loading the model"},
  {"vllm/distributed/", "all_reduce all_gather reduce_scatter broadcast* send* recv*", kCollective, "vLLM: exchanging"},
  {"vllm/", "execute_model", kForward, "the model"},
  {"vllm/", "", kFramework},

  // Data
  {"PIL/", "save _save* _encode_tile", kWrite, "PIL: encoding"},
  {"PIL/", "open _open* load load_* decode", kDataLibrary, "PIL: decoding"},
  {"PIL/", "", kDataLibrary, "PIL: transforming"},
  {"torchvision/io/", "", kDataLibrary, "torchvision: decoding"},
  {"torchvision/transforms/", "", kDataLibrary, "torchvision: transforming"},
  {"torchvision/datasets/", "", kDataLibrary, "torchvision: reading"},
  {"torchvision/utils.py", "", kReporting, "drawing images"},
  {"torchaudio/", "load", kDataLibrary, "torchaudio: decoding"},
  {"torchcodec/", "", kDataLibrary, "torchcodec: decoding"},
  {"torchdata/", "__next__ __iter__", kLoader},
  {"albumentations/", "", kDataLibrary, "Albumentations: transforming"},
  {"imageio/", "imread read", kDataLibrary, "imageio: decoding"},
  {"librosa/", "", kDataLibrary, "librosa"},
  {"soundfile.py", "read", kDataLibrary, "soundfile: decoding"},
  {"decord/", "", kDataLibrary, "decord: decoding"},
  {"nibabel/", "", kDataLibrary, "NiBabel: reading"},
  {"datasets/", "", kDataLibrary, "datasets"},
  {"webdataset/", "", kDataLibrary, "WebDataset"},
  {"streaming/", "", kDataLibrary, "Streaming"},
  {"grain/", "", kDataLibrary, "Grain"},
  {"nvidia/dali/", "", kDataLibrary, "DALI"},
  {"tiktoken/", "", kDataLibrary, "tokenizing"},
  {"sentencepiece/", "", kDataLibrary, "tokenizing"},
  {"h5py/", "__setitem__ create_dataset flush", kWrite, "h5py: writing"},
  {"h5py/", "", kRead, "h5py: reading"},
  {"zarr/", "__getitem__", kRead, "Zarr: reading"},
  {"pyarrow/", "read*", kRead, "Arrow: reading"},
  {"pandas/io/", "read_* _read", kRead, "pandas: reading"},
  {"pandas/", "to_csv to_parquet to_json", kWrite, "pandas: writing"},
  {"numpy/", "load loadtxt genfromtxt read_array", kRead, "NumPy: reading"},
  {"numpy/", "save savez savez_compressed", kCheckpoint, "NumPy: saving"},
  {"numpy/_core/memmap.py", "__getitem__", kRead, "reading a mapped file"},
  {"numpy/core/memmap.py", "__getitem__", kRead, "reading a mapped file"},
  {"numpy/linalg/", "", kArithmetic},
  {"joblib/", "dump", kCheckpoint, "joblib: saving"},
  {"fsspec/", "read cat* get*", kRead, "fsspec: reading"},
  {"botocore/", "", kWait, "waiting for object storage"},
  {"huggingface_hub/", "hf_hub_download snapshot_download upload*", kWait, "the Hugging Face Hub"},

  // Reporting
  {"wandb/", "", kReporting, "W&B"},
  {"mlflow/", "", kReporting, "MLflow"},
  {"tensorboardX/", "", kReporting, "TensorBoard"},
  {"matplotlib/", "", kReporting, "Matplotlib"},
  {"sklearn/metrics/", "", kReporting, "scikit-learn's metrics"},
  {"tqdm/", "refresh display update set_postfix set_description", kReporting, "tqdm"},
  {"rich/", "", kReporting, "rich"},
  {"logging/", "", kReporting, "logging"},

  // Python's own
  {"concurrent/futures/process.py", "_process_worker", kWorkerLoop},
  {"concurrent/futures/thread.py", "_worker", kWorkerLoop},
  {"multiprocessing/pool.py", "worker", kWorkerLoop},
  {"multiprocessing/pool.py", "next get map starmap", kQueueWait, "waiting for a pool of workers"},
  {"multiprocessing/queues.py", "get", kQueueWait, "waiting for a queue"},
  {"multiprocessing/queues.py", "put", kQueueFull, "waiting for room in a queue"},
  {"multiprocessing/", "join", kWait, "waiting for a process"},
  {"concurrent/futures/_base.py", "result", kQueueWait, "waiting for a pool of workers"},
  {"queue.py", "get", kQueueWait, "waiting for a queue"},
  {"queue.py", "put", kQueueFull, "waiting for room in a queue"},
  {"threading.py", "wait join", kWait, "waiting for a thread"},
  {"subprocess.py", "", kWait, "waiting for a command"},
  {"socket.py", "", kWait, "the network"},
  {"ssl.py", "", kWait, "the network"},
  {"selectors.py", "select", kWait},
  {"pathlib", "read_bytes read_text", kRead, "reading a file"},
  {"pathlib", "write_bytes write_text", kWrite, "writing a file"},
  {"gzip.py", "read* decompress", kRead, "gzip: decompressing"},
  {"tarfile.py", "extract* next read*", kRead, "tarfile: reading"},
  {"zipfile", "read*", kRead, "zipfile: reading"},
  {"csv.py", "__next__", kRead, "csv: reading"},
  {"shutil.py", "", kWrite, "copying files"},
  {"json/", "load", kRead, "json: reading"},
  {"json/decoder.py", "", kHelper, "json: parsing"},
  {"json/encoder.py", "", kHelper, "json: encoding"},
  {"copy.py", "deepcopy", kHelper, "copy.deepcopy"},
};

// Here `module` is the start of the name, and `functions` its last part.
constexpr FrameRule kCalleeRules[] = {
  {"", "item tolist cpu numpy synchronize block_until_ready nonzero cuda to", kSynchronize},
  {"", "sleep acquire wait poll select waitpid system input recv accept", kWait},
  {"", "Allreduce allreduce Barrier barrier Bcast bcast Allgather allgather", kCollective},
  {"", "fsync fdatasync", kCheckpoint},
  {"pickle.", "dump", kCheckpoint},
  {"pickle.", "load", kRead},
  {"cv2.", "imread imdecode", kDataLibrary},
  {"", "read readline readlines readinto pread fromfile", kRead},
  {"", "write writelines flush tofile", kWrite},
  {"", "print", kReporting},
  {"torch.", "", kArithmetic},
  {"F.", "", kArithmetic},
  {"jnp.", "", kArithmetic},
  {"jax.", "", kArithmetic},
  {"cp.", "", kArithmetic},
  {"", "@ dot matmul einsum mm bmm", kArithmetic},
  {"np.", "", kHelper},
  {"numpy.", "", kHelper},
  {"zlib.", "", kHelper},
  {"hashlib.", "", kHelper},
  {"gc.", "", kHelper},
  {"os.", "", kHelper},
  {"", "open sorted sum compress decompress digest hexdigest", kHelper},
};
// clang-format on

}  // namespace rules

bool names_function(std::string_view patterns, std::string_view function) {
  return patterns.empty() || std::ranges::any_of(words(patterns), [&](std::string_view pattern) {
           return pattern.ends_with('*') ? function.starts_with(pattern.substr(0, pattern.size() - 1))
                                         : function == pattern;
         });
}

template <std::size_t kSize>
FrameMark first_match(const FrameRule (&table)[kSize], std::string_view module, std::string_view function) {
  for (const FrameRule& rule : table) {
    if (module.starts_with(rule.module) && names_function(rule.functions, function))
      return {rule.kind, rule.words};
  }
  return {};
}

}  // namespace

FrameMark mark_library_frame(const CodeFrame& frame) {
  return frame.function == "<module>"
             ? FrameMark()
             : first_match(rules::kFrameRules, module_path(frame.file), frame.function);
}

FrameMark mark_callee(std::string_view callee) {
  if (callee.empty()) return {};
  const std::string_view last = callee.substr(callee.rfind('.') + 1);
  // A handle of an asynchronous collective has no Python frame to show.
  if (last == "wait" && contains_any(callee, {"work", "handle", "req"})) return {FrameKind::kCollective};
  return first_match(rules::kCalleeRules, callee, last);
}

}  // namespace fw
