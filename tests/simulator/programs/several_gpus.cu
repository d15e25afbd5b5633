// One case for each way to order the work of GPUs and streams. Mostly each PE sends a message to the next.
// RUN: mathdx-sim --gpus 2 %{programs}/several-gpus
// RUN: mathdx-sim --gpus 4 %{programs}/several-gpus
// RUN: mathdx-sim --gpus 4 --seed 3 %{programs}/several-gpus
// RUN: mathdx-sim --gpus 2 --no-check races %{programs}/several-gpus narrow_release
// DEFINE: %{case} =
// DEFINE: %{report} =
// DEFINE: %{with} = %{ends_with} 70 mathdx-sim --gpus
// DEFINE: %{checked} = %{programs}/several-gpus %{case} | FileCheck %s --check-prefix=%{report}
// DEFINE: %{fault} = %{with} 2 %{checked} && %{with} 4 %{checked}
// GPUS: global memory {{.*}} since another GPU's access [race]
// STREAMS: global memory {{.*}} since another stream's access [race]
// SCOPE: by two GPUs, with an atomic, a flag or a bulk reduction whose scope is not the system [race]
// PUT: before a put is known to be complete, by a quiet, a barrier or its own signal [race]

// RUN: %{ends_with} 69 mathdx-sim %{programs}/several-gpus | FileCheck %s --check-prefix=OPTION
// OPTION: NVSHMEM is simulated only with mathdx-sim --gpus COUNT
#include <cuda.h>

#include <chrono>

#include "faults.hpp"
#include "pes.hpp"
#include "staged.hpp"

constexpr size_t message_bytes = sizeof(mailbox::message);

__device__ int word_of(int sender) { return (1000 * (sender + 1)) + threadIdx.x; }
__global__ void write_words(int* message, int sender) { message[threadIdx.x] = word_of(sender); }
__global__ void read_words(const int* message, int sender) { expect(message[threadIdx.x] == word_of(sender)); }

enum class sending : char { rightly, with_narrow_fence, with_narrow_flag, before_writing, never };

__global__ void send(mailbox* to, int sender, sending how) {
  if (how == sending::before_writing && threadIdx.x == 0) release_flag(&to->flag, 1);
  to->message[threadIdx.x] = word_of(sender);
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (how == sending::rightly) release_flag(&to->flag, 1);
  if (how == sending::with_narrow_fence) {
    __threadfence();
    *static_cast<volatile flag_word*>(&to->flag) = 1;
  }
  if (how == sending::with_narrow_flag) {
    __threadfence_system();
    atomicExch(&to->flag, 1);
  }
}

__global__ void receive(const mailbox* own, int sender) {
  if (threadIdx.x == 0) await_flag(&own->flag, 1);
  __syncthreads();
  expect(own->message[threadIdx.x] == word_of(sender));
}

// The receiver is queued first, so it must let the sender run.
void exchange(const pe_state& pe, sending fault, int to, int from) {
  receive<<<1, message_size, 0, pe.stream>>>(pe.own, from);
  send<<<1, message_size, 0, pe.other_stream>>>(pe.of(to), pe.number, pe.faulty ? fault : sending::rightly);
}

// REDEFINE: %{case} = narrow_release
// REDEFINE: %{report} = RELEASE
// RUN: %{fault}
// RELEASE: read of global memory {{.*}} since another GPU's access [race]
// RELEASE-NEXT: in kernel receive(mailbox const*, int) on GPU 0
// RELEASE: written by kernel send(mailbox*, int, sending) on GPU {{[13]}}, block (0,0,0), thread
// RELEASE-NEXT: several_gpus.cu:{{[0-9]+}}: st.global
// RELEASE-NEXT: of an allocation of 528 bytes on GPU 0
void narrow_release(const pe_state& pe) { exchange(pe, sending::with_narrow_fence, pe.next, pe.previous); }

// REDEFINE: %{case} = early_flag
// REDEFINE: %{report} = GPUS
// RUN: %{fault}
void early_flag(const pe_state& pe) { exchange(pe, sending::before_writing, pe.next, pe.previous); }

// REDEFINE: %{case} = early_flag_in_one_gpu
// REDEFINE: %{report} = STREAMS
// RUN: %{fault}
void early_flag_in_one_gpu(const pe_state& pe) { exchange(pe, sending::before_writing, pe.number, pe.number); }

// REDEFINE: %{case} = narrow_flag
// REDEFINE: %{report} = SCOPE
// RUN: %{fault}
void narrow_flag(const pe_state& pe) { exchange(pe, sending::with_narrow_flag, pe.next, pe.previous); }

// REDEFINE: %{case} = no_flag
// REDEFINE: %{report} = LATE
// RUN: %{fault}
// LATE: the kernel trapped: the flag is late [trap]
// LATE-NEXT: in kernel receive(mailbox const*, int) on GPU 0
void no_flag(const pe_state& pe) { exchange(pe, sending::never, pe.next, pe.previous); }

__global__ void poll(const mailbox* own, int sender, bool fences) {
  while (*static_cast<const volatile flag_word*>(&own->flag) == 0) {
  }
  fences ? __threadfence_system() : __threadfence();
  expect(own->message[threadIdx.x] == word_of(sender));
}

// REDEFINE: %{case} = narrow_acquire
// REDEFINE: %{report} = GPUS
// RUN: %{fault}
void narrow_acquire(const pe_state& pe) {
  poll<<<1, message_size, 0, pe.stream>>>(pe.own, pe.previous, !pe.faulty);
  send<<<1, message_size, 0, pe.other_stream>>>(pe.of(pe.next), pe.number, sending::rightly);
}

// REDEFINE: %{case} = sender_behind_receiver
// REDEFINE: %{report} = ENDLESS
// RUN: %{fault}
// ENDLESS: no stream can go on, and no thread of the host is running [deadlock]
// ENDLESS: in kernel poll(mailbox const*, int, bool) on GPU {{[13]}}
// ENDLESS-NEXT: warp 0-1 polls the address
void sender_behind_receiver(const pe_state& pe) {
  poll<<<1, message_size, 0, pe.stream>>>(pe.own, pe.number, true);
  send<<<1, message_size, 0, pe.faulty ? pe.stream : pe.other_stream>>>(pe.own, pe.number, sending::rightly);
}

__global__ void receive_soon(const mailbox* own) { await_flag(&own->flag, 1, second / 1000); }

// The host works for much longer than the receiver's limit, and only then queues the sender.
void slow_host(const pe_state& pe) {
  if (pe.number != 0) return;
  receive_soon<<<1, 1, 0, pe.stream>>>(pe.own);
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(150);
  while (std::chrono::steady_clock::now() < end) {
  }
  send<<<1, message_size, 0, pe.other_stream>>>(pe.own, pe.number, sending::rightly);
}

// The timer keeps real time while the host sleeps, which is within the limit.
void sleeping_host(const pe_state& pe) {
  if (pe.number != 0) return;
  receive<<<1, message_size, 0, pe.stream>>>(pe.own, pe.number);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  send<<<1, message_size, 0, pe.other_stream>>>(pe.own, pe.number, sending::rightly);
}

// Each block writes a part, and the last to count itself within the GPU tells the other GPU.
__global__ void send_together(mailbox* own, mailbox* to, int sender, bool fences) {
  if (threadIdx.x % gridDim.x == blockIdx.x) to->message[threadIdx.x] = word_of(sender);
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (fences) __threadfence();
  if (atomicAdd(&own->count, 1) == gridDim.x - 1) release_flag(&to->flag, 1);
}

// REDEFINE: %{case} = chain_of_scopes
// REDEFINE: %{report} = GPUS
// RUN: %{fault}
void chain_of_scopes(const pe_state& pe) {
  send_together<<<4, message_size, 0, pe.stream>>>(pe.own, pe.of(pe.next), pe.number, !pe.faulty);
  receive<<<1, message_size, 0, pe.stream>>>(pe.own, pe.previous);
}

enum class adding : char { in_system, in_gpu, in_bulk };

__global__ void add(mailbox* to, adding how, bool releases) {
  __shared__ staged ones;
  if (how == adding::in_system) atomicAdd_system(&to->message[threadIdx.x], 1);
  if (how == adding::in_gpu) atomicAdd(&to->message[threadIdx.x], 1);
  ones.tile[threadIdx.x] = 1;
  fence_proxy();
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (how == adding::in_bulk) {
    asm volatile(
        "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], 256;"
        "cp.async.bulk.commit_group;" ::"l"(to->message),
        "r"(shared(ones.tile))
        : "memory");
    wait_for_stores();
  }
  if (releases) __threadfence_system();
  atomicAdd_system(&to->flag, 1);
}

__global__ void read_sums(const mailbox* own, int count) {
  await_flag(&own->flag, count);
  expect(own->message[threadIdx.x] == count);
}

void sum_on_first(const pe_state& pe, adding fault, bool releases) {
  add<<<1, message_size, 0, pe.stream>>>(pe.of(0), pe.faulty ? fault : adding::in_system, releases);
  if (pe.number == 0) read_sums<<<1, message_size, 0, pe.stream>>>(pe.own, pe.count);
}

// REDEFINE: %{case} = narrow_atomics
// REDEFINE: %{report} = SCOPE
// RUN: %{fault}
void narrow_atomics(const pe_state& pe) { sum_on_first(pe, adding::in_gpu, true); }

// REDEFINE: %{case} = bulk_reduction
// RUN: %{fault}
void bulk_reduction(const pe_state& pe) { sum_on_first(pe, adding::in_bulk, true); }

// REDEFINE: %{case} = one_sum_not_released
// REDEFINE: %{report} = GPUS
// RUN: %{fault}
void one_sum_not_released(const pe_state& pe) { sum_on_first(pe, adding::in_system, !pe.faulty); }

__global__ void send_in_bulk(mailbox* to, int sender, bool waits) {
  __shared__ staged box;
  box.tile[threadIdx.x] = word_of(sender);
  fence_proxy();
  __syncthreads();
  if (threadIdx.x != 0) return;
  box.start_store(to->message);
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  if (waits) wait_for_stores();
  release_flag(&to->flag, 1);
}

// REDEFINE: %{case} = flag_before_store_ends
// REDEFINE: %{report} = UNFINISHED
// RUN: %{fault}
// UNFINISHED: before waiting for the bulk store that writes it (wait_group.read is not enough) [missing-wait]
void flag_before_store_ends(const pe_state& pe) {
  send_in_bulk<<<1, message_size, 0, pe.stream>>>(pe.of(pe.next), pe.number, !pe.faulty);
  receive<<<1, message_size, 0, pe.stream>>>(pe.own, pe.previous);
}

__global__ void receive_in_bulk(const mailbox* own, int sender, bool fences) {
  __shared__ staged box;
  if (threadIdx.x == 0) {
    box.expect(message_bytes);
    await_flag(&own->flag, 1);
    if (fences) fence_proxy();
    box.copy(own->message);
  }
  __syncthreads();
  box.wait(0);
  expect(box.tile[threadIdx.x] == word_of(sender));
}

// REDEFINE: %{case} = no_proxy_fence
// REDEFINE: %{report} = UNFENCED
// RUN: %{fault}
// UNFENCED: with no fence.proxy.async for global memory since it was written [missing-proxy-fence]
void no_proxy_fence(const pe_state& pe) {
  send<<<1, message_size, 0, pe.stream>>>(pe.of(pe.next), pe.number, sending::rightly);
  receive_in_bulk<<<1, message_size, 0, pe.stream>>>(pe.own, pe.previous, !pe.faulty);
}

void write_draft(const pe_state& pe) { write_words<<<1, message_size, 0, pe.stream>>>(pe.own->draft, pe.number); }
void read_message(const pe_state& pe) { read_words<<<1, message_size, 0, pe.stream>>>(pe.own->message, pe.previous); }

// REDEFINE: %{case} = no_proxy_fence_after_put
// RUN: %{fault}
void no_proxy_fence_after_put(const pe_state& pe) {
  write_draft(pe);
  nvshmemx_putmem_signal_on_stream(pe.own->message, pe.own->draft, message_bytes, &pe.own->flag, 1, signal_add, pe.next,
                                   pe.stream);
  receive_in_bulk<<<1, message_size, 0, pe.stream>>>(pe.own, pe.previous, !pe.faulty);
}

// REDEFINE: %{case} = signal_without_quiet
// REDEFINE: %{report} = PUT
// RUN: %{fault}
void signal_without_quiet(const pe_state& pe) {
  write_draft(pe);
  nvshmemx_putmem_on_stream(pe.own->message, pe.own->draft, message_bytes, pe.next, pe.stream);
  if (!pe.faulty) nvshmemx_quiet_on_stream(pe.stream);
  nvshmemx_signal_op_on_stream(&pe.own->flag, 7, signal_set, pe.next, pe.stream);
  nvshmemx_signal_wait_until_on_stream(&pe.own->flag, at_least, 7, pe.stream);
  read_message(pe);
}

// REDEFINE: %{case} = sync_for_barrier
// RUN: %{fault}
void sync_for_barrier(const pe_state& pe) {
  write_draft(pe);
  nvshmemx_putmem_on_stream(pe.own->message, pe.own->draft, message_bytes, pe.next, pe.stream);
  (pe.faulty ? nvshmemx_sync_all_on_stream : nvshmemx_barrier_all_on_stream)(pe.stream);
  read_message(pe);
}

// REDEFINE: %{case} = source_reused
// RUN: %{fault}
void source_reused(const pe_state& pe) {
  const auto put = pe.faulty ? nvshmemx_putmem_nbi_on_stream : nvshmemx_putmem_on_stream;
  put(pe.own->message, pe.own->draft, message_bytes, pe.next, pe.stream);
  write_draft(pe);
}

CUdeviceptr address_of(const flag_word* flag) { return reinterpret_cast<CUdeviceptr>(flag); }

// REDEFINE: %{case} = flag_in_other_stream
// REDEFINE: %{report} = GPUS
// RUN: %{fault}
void flag_in_other_stream(const pe_state& pe) {
  write_draft(pe);
  cudaMemcpyAsync(pe.of(pe.next)->message, pe.own->draft, message_bytes, cudaMemcpyDefault, pe.stream);
  cuStreamWriteValue64(pe.faulty ? pe.other_stream : pe.stream, address_of(&pe.of(pe.next)->flag), 1, 0);
  cuStreamWaitValue64(pe.stream, address_of(&pe.own->flag), 1, CU_STREAM_WAIT_VALUE_GEQ);
  read_message(pe);
}

// Counts wrap round, so the last PE's fault is to wait for one that is ahead.
// REDEFINE: %{case} = count_ahead
// REDEFINE: %{report} = AHEAD
// RUN: %{fault}
// AHEAD: [deadlock]
// AHEAD: cuStreamWaitValue32_v2 on GPU {{[13]}} compares byte 512 of {{.*}} with 3, and it holds 2
void count_ahead(const pe_state& pe) {
  write_draft(pe);
  cudaMemcpyPeerAsync(pe.of(pe.next)->message, pe.next, pe.own->draft, pe.number, message_bytes, pe.stream);
  cuStreamWriteValue32(pe.stream, address_of(&pe.of(pe.next)->flag), 2, 0);
  cuStreamWaitValue32(pe.stream, address_of(&pe.own->flag), 6, CU_STREAM_WAIT_VALUE_AND);
  cuStreamWaitValue32(pe.stream, address_of(&pe.own->flag), pe.faulty ? 3 : ~0U, CU_STREAM_WAIT_VALUE_GEQ);
  read_message(pe);
}

// The reader has long finished, but nothing says so.
// REDEFINE: %{case} = overwritten
// REDEFINE: %{report} = OVERWRITTEN
// RUN: %{fault}
// OVERWRITTEN: write of global memory {{.*}} since another GPU's access [race]
// OVERWRITTEN-NEXT: in cudaMemsetAsync on GPU {{[02]}}
// OVERWRITTEN-NEXT: read by kernel read_words(int const*, int) on GPU {{[13]}}
void overwritten(const pe_state& pe) {
  write_words<<<1, message_size, 0, pe.stream>>>(pe.of(pe.next)->message, pe.number);
  nvshmemx_barrier_all_on_stream(pe.stream);
  read_message(pe);
  cuStreamWriteValue64(pe.stream, address_of(&pe.of(pe.previous)->flag), 1,
                       pe.faulty ? CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER : 0);
  cuStreamWaitValue64(pe.stream, address_of(&pe.own->flag), 1, CU_STREAM_WAIT_VALUE_GEQ);
  cudaMemsetAsync(pe.of(pe.next)->message, 0, message_bytes, pe.stream);
}

// Makes `waiting` come after what `stream` holds.
void follow(cudaStream_t waiting, cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(waiting, event);
  cudaEventDestroy(event);
}

void read_draft_beside(const pe_state& pe) {
  read_words<<<1, message_size, 0, pe.other_stream>>>(pe.own->draft, pe.number);
}

// REDEFINE: %{case} = no_event
// REDEFINE: %{report} = STREAMS
// RUN: %{fault}
void no_event(const pe_state& pe) {
  write_draft(pe);
  if (!pe.faulty) follow(pe.other_stream, pe.stream);
  read_draft_beside(pe);
}

// REDEFINE: %{case} = wrong_stream_awaited
// RUN: %{fault}
void wrong_stream_awaited(const pe_state& pe) {
  write_draft(pe);
  while (cudaStreamQuery(pe.faulty ? pe.other_stream : pe.stream) == cudaErrorNotReady) {
  }
  read_draft_beside(pe);
}

// REDEFINE: %{case} = legacy_stream
// RUN: %{fault}
void legacy_stream(const pe_state& pe) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, pe.faulty ? cudaStreamNonBlocking : cudaStreamDefault);
  write_words<<<1, message_size>>>(pe.own->draft, pe.number);
  read_words<<<1, message_size, 0, stream>>>(pe.own->draft, pe.number);
  cudaStreamDestroy(stream);
  cudaMemset(pe.own->draft, 0, message_bytes);
}

// REDEFINE: %{case} = freed_in_other_stream
// RUN: %{fault}
void freed_in_other_stream(const pe_state& pe) {
  int* scratch = nullptr;
  cudaMallocAsync(&scratch, message_bytes, pe.stream);
  write_words<<<1, message_size, 0, pe.stream>>>(scratch, pe.number);
  cuStreamWriteValue64(pe.stream, address_of(&pe.own->flag), 1,
                       pe.faulty ? CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER : 0);
  cuStreamWaitValue64(pe.other_stream, address_of(&pe.own->flag), 1, CU_STREAM_WAIT_VALUE_EQ);
  cudaFreeAsync(scratch, pe.other_stream);
}

// Its branches must run side by side, and each launch has a barrier of its own.
// REDEFINE: %{case} = graph
// REDEFINE: %{report} = GPUS
// RUN: %{fault}
void graph(const pe_state& pe) {
  cudaStreamBeginCapture(pe.stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(&pe.own->flag, 0, sizeof(flag_word), pe.stream);
  nvshmemx_barrier_all_on_stream(pe.stream);
  follow(pe.other_stream, pe.stream);
  exchange(pe, sending::with_narrow_fence, pe.next, pe.previous);
  follow(pe.stream, pe.other_stream);
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamEndCapture(pe.stream, &captured);
  cudaGraphInstantiate(&executable, captured);
  for (int round = 0; round < 3; ++round) cudaGraphLaunch(executable, pe.stream);
  cudaGraphExecDestroy(executable);
}

// REDEFINE: %{case} = skipped_barrier
// REDEFINE: %{report} = SKIPPED
// RUN: %{fault}
// SKIPPED: no stream can go on, and no thread of the host is running [deadlock]
// SKIPPED-DAG: nvshmemx_barrier_all_on_stream on GPU 0 waits for PE {{[13]$}}
// SKIPPED-DAG: nvshmem_free on GPU {{[13]}} waits for PE 0
void skipped_barrier(const pe_state& pe) {
  if (!pe.faulty) nvshmemx_barrier_all_on_stream(pe.stream);
}

// REDEFINE: %{case} = unequal_blocks
// REDEFINE: %{report} = UNEQUAL
// RUN: %{fault}
// UNEQUAL: nvshmem_calloc is out of step: PE {{.}} allocates {{[89]}} bytes while PE {{.}} allocates {{[89]}} bytes
// [nvshmem]
void unequal_blocks(const pe_state& pe) { nvshmem_free(nvshmem_calloc(pe.faulty ? 9 : 8, 1)); }

// REDEFINE: %{case} = put_past_the_end
// REDEFINE: %{report} = PAST-THE-END
// RUN: %{fault}
// PAST-THE-END: nvshmemx_putmem_on_stream is given 9 bytes that are not within one block {{.*}} [nvshmem]
void put_past_the_end(const pe_state& pe) {
  nvshmemx_putmem_on_stream(&pe.own->count, pe.own->draft, pe.faulty ? 9 : 8, pe.next, pe.stream);
}

// REDEFINE: %{case} = no_peer_access
// REDEFINE: %{report} = PRIVATE
// RUN: %{fault}
// PRIVATE: write of another GPU's memory with no peer access: byte 0 of an allocation of 256 bytes on GPU 0
void no_peer_access(const pe_state& pe) {
  int has_atomics = 0;
  cudaDeviceGetP2PAttribute(&has_atomics, cudaDevP2PAttrNativeAtomicSupported, pe.number, pe.next);
  confirm(has_atomics == 1);
  int* remote = nullptr;
  cudaSetDevice(pe.next);
  cudaMalloc(&remote, message_bytes);
  cudaSetDevice(pe.number);
  if (!pe.faulty) cudaDeviceEnablePeerAccess(pe.next, 0);
  write_words<<<1, message_size, 0, pe.stream>>>(remote, pe.number);
}

__device__ int variable[message_size];

// Each GPU has variables of its own, and the host may reuse pageable memory at once.
void variables(const pe_state& pe) {
  std::vector<int> values(message_size, pe.number);
  cudaMemcpyToSymbolAsync(variable, values.data(), message_bytes, 0, cudaMemcpyDefault, pe.stream);
  values.assign(message_size, -1);
  nvshmemx_barrier_all_on_stream(pe.stream);
  cudaMemcpyFromSymbolAsync(values.data(), variable, message_bytes, 0, cudaMemcpyDefault, pe.stream);
  confirm(values == std::vector<int>(message_size, pe.number));
}

int main(int /*count*/, char** arguments) {
  return run_on_pes(arguments[1], {ON_PES(narrow_release),
                                   ON_PES(early_flag),
                                   ON_PES(early_flag_in_one_gpu),
                                   ON_PES(narrow_flag),
                                   ON_PES(no_flag),
                                   ON_PES(narrow_acquire),
                                   ON_PES(sender_behind_receiver),
                                   ON_PES(slow_host),
                                   ON_PES(sleeping_host),
                                   ON_PES(chain_of_scopes),
                                   ON_PES(narrow_atomics),
                                   ON_PES(bulk_reduction),
                                   ON_PES(one_sum_not_released),
                                   ON_PES(flag_before_store_ends),
                                   ON_PES(no_proxy_fence),
                                   ON_PES(no_proxy_fence_after_put),
                                   ON_PES(signal_without_quiet),
                                   ON_PES(sync_for_barrier),
                                   ON_PES(source_reused),
                                   ON_PES(flag_in_other_stream),
                                   ON_PES(count_ahead),
                                   ON_PES(overwritten),
                                   ON_PES(no_event),
                                   ON_PES(wrong_stream_awaited),
                                   ON_PES(legacy_stream),
                                   ON_PES(freed_in_other_stream),
                                   ON_PES(graph),
                                   ON_PES(skipped_barrier),
                                   ON_PES(unequal_blocks),
                                   ON_PES(put_past_the_end),
                                   ON_PES(no_peer_access),
                                   ON_PES(variables)});
}
