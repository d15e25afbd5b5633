// Written by scripts/stamp-headers.sh. Included once, it hides a program's macros that have names of ours, such as N or
// Complex. Included again, it brings them back.
// clang-format off
#ifndef MATHDX_SHIELDED
#define MATHDX_PRAGMA(text) _Pragma(#text)
#define MATHDX_SAVE(name) MATHDX_PRAGMA(push_macro(#name))
#define MATHDX_RESTORE(name) MATHDX_PRAGMA(pop_macro(#name))
#define MATHDX_SHIELDED(_) \
  _(A) _(Acc) _(Accs) _(Accumulated) _(Accumulator) _(Accumulators) _(Across) _(Action) _(AddStage) _(Adjoint) \
  _(Agree) _(Ahead) _(Alignment) _(All) _(Along) _(AlongK) _(Alpha) _(Any) _(Arg) _(Args) _(Asked) _(Async) _(At) \
  _(AtDiagonal) _(Attribute) _(Awaits) _(Axis) _(B) _(B0) _(B1) _(BCount) _(Batch) _(Begin) _(Beta) _(Bits) \
  _(BlockWarps) _(Body) _(Boxes) _(Buffer) _(ByTma) _(ByWarp) _(Byte) _(ByteAt) _(Bytes) _(C) _(CUdeviceptr) \
  _(CUresult) _(CUstream) _(Call) _(Callers) _(Checked) _(Claim) _(Class) _(Clears) _(Code) _(Codes) _(Col) _(ColMap) \
  _(Cols) _(Columns) _(Complex) _(Conjugate) _(Conjugated) _(Const) _(Consumers) _(Copier) _(Copies) _(Count) \
  _(Create) _(Current) _(Cycles) _(D) _(Deferred) _(Depth) _(Descriptor) _(Descriptors) _(Digits) _(Dim) _(Down) \
  _(DownBlocks) _(Ds) _(E) _(Eagerly) _(Earlier) _(EarlierPipelines) _(Element) _(End) _(Entries) _(Epilogue) \
  _(Exchanged) _(Extent) _(F) _(Factor) _(Factors) _(Family) _(Field) _(Fifth) _(Fill) _(Filled) _(Fillers) _(Find) \
  _(First) _(FirstBarrier) _(Fits) _(Flags) _(ForC) _(Form) _(Format) _(Fourth) _(Fragment) _(From) _(Functor) \
  _(Functors) _(G) _(Given) _(Grain) _(Group) _(Groups) _(H) _(Half) _(HasColGroups) _(Holder) _(How) _(I) _(Id) \
  _(Imaginary) _(In) _(InPlace) _(InRuns) _(InSpans) _(InStep) _(Index) _(Indices) _(Inner) _(Input) _(Inputs) \
  _(Instead) _(Inverse) _(IsA) _(IsRaw) _(IsUnpacked) _(IsWhole) _(IsWritten) _(J) _(Job) _(Join) _(K) _(KMajor) \
  _(Kernel) _(Key) _(Kind) _(Kinds) _(L) _(Lanes) _(Last) _(LastRow) _(Later) _(Layout) _(Ld) _(LeavesScale) _(Left) \
  _(Length) _(Lines) _(Listener) _(Load) _(LoadA) _(LoadB) _(Loading) _(Longer) _(Lower) _(M) _(MM) _(Map) _(Mapped) \
  _(Maps) _(Math) _(Matrices) _(Matrix) _(Max) _(MayBeGlobal) _(MayBeShared) _(MayBeSubnormal) _(MayFuse) \
  _(MayHaveGroups) _(Meanwhile) _(Memory) _(Merge) _(Method) _(Middle) _(Min) _(More) _(Most) _(MovesAcross) \
  _(MovesK) _(N) _(Name) _(Needed) _(Next) _(Nth) _(O) _(Object) _(OfB) _(OfRows) _(OfX) _(Offset) _(OneByOne) \
  _(OnlyLower) _(Op) _(Operand) _(Operations) _(Order) _(Other) _(Others) _(Out) _(Output) _(Own) _(P) _(Packed) \
  _(Pairs) _(Panel) _(Panels) _(Param) _(Parameters) _(Params) _(Part) _(Partials) _(Parts) _(Pending) _(PerThread) \
  _(Permute) _(Pieces) _(Pipeline) _(Pivots) _(Place) _(Plan) _(Planar) _(Plans) _(Position) _(Problem) _(Product) \
  _(Products) _(Put) _(Q) _(Question) _(Queued) _(R) _(Radix) _(Range) _(Rare) _(Read) _(Reader) _(Readers) _(Reads) \
  _(ReadsViews) _(Real) _(Register) _(Registers) _(Rest) _(Result) _(Reversed) _(Right) _(Role) _(Room) _(Row) \
  _(RowMap) _(Rows) _(RowsOfB) _(RowsOfX) _(Run) _(S) _(Scalar) _(Scalars) _(Scale) _(ScaleAcross) _(ScaleBits) \
  _(ScaleK) _(Scaled) _(Scales) _(Scaling) _(Scatters) _(Scope) _(Second) _(Selector) _(Shape) _(Shared) _(Sharers) \
  _(Shares) _(Shuffle) _(Sides) _(Signal) _(Sink) _(Site) _(Size) _(Skews) _(Skipped) _(Slot) _(Sm) _(Solver) \
  _(Source) _(Stage) _(State) _(Static) _(Step) _(Steps) _(Store) _(Stored) _(Stride) _(Subtracts) _(Sum) _(Sums) \
  _(T) _(Tag) _(Take) _(Takes) _(TakesPlace) _(Target) _(Tensor) _(Tensors) _(Terms) _(Tests) _(Text) _(Third) \
  _(Threads) _(Tile) _(Tiles) _(To) _(ToStore) _(Together) _(Transpose) _(TransposeA) _(TransposeB) _(Transposed) \
  _(Triangle) _(Tuple) _(Type) _(Types) _(U) _(Unit) _(Unrolled) _(Use) _(V) _(Value) _(ValueBytes) _(Values) \
  _(Vector) _(Vectors) _(Verdict) _(View) _(Views) _(Visit) _(W) _(Walker) _(Wanted) _(Warpgroups) _(Warps) \
  _(Watches) _(Where) _(Which) _(Whole) _(Wide) _(Window) _(WithScale) _(WithZero) _(WithZeros) _(Word) _(Words) \
  _(Work) _(Wrap) _(Write) _(Written) _(X) _(Y) _(Z) _(Zero) _(ZeroBits) _(Zeros) _(a) _(alpha) _(b) _(batch) _(beta) \
  _(blocks) _(c) _(ceil_div) _(clear) _(cols) _(complex) _(conj) _(depth) _(half) _(height) _(imag) _(index) _(k) \
  _(ld) _(lda) _(ldb) _(ldc) _(m) _(max) _(min) _(move) _(n) _(offset) _(real) _(round_up) _(rows) _(size) _(step) \
  _(stride) _(swap) _(threads) _(tile) _(warps) _(width) _(x) _(y) _(z)
MATHDX_SHIELDED(MATHDX_SAVE)
#undef A
#undef Acc
#undef Accs
#undef Accumulated
#undef Accumulator
#undef Accumulators
#undef Across
#undef Action
#undef AddStage
#undef Adjoint
#undef Agree
#undef Ahead
#undef Alignment
#undef All
#undef Along
#undef AlongK
#undef Alpha
#undef Any
#undef Arg
#undef Args
#undef Asked
#undef Async
#undef At
#undef AtDiagonal
#undef Attribute
#undef Awaits
#undef Axis
#undef B
#undef B0
#undef B1
#undef BCount
#undef Batch
#undef Begin
#undef Beta
#undef Bits
#undef BlockWarps
#undef Body
#undef Boxes
#undef Buffer
#undef ByTma
#undef ByWarp
#undef Byte
#undef ByteAt
#undef Bytes
#undef C
#undef CUdeviceptr
#undef CUresult
#undef CUstream
#undef Call
#undef Callers
#undef Checked
#undef Claim
#undef Class
#undef Clears
#undef Code
#undef Codes
#undef Col
#undef ColMap
#undef Cols
#undef Columns
#undef Complex
#undef Conjugate
#undef Conjugated
#undef Const
#undef Consumers
#undef Copier
#undef Copies
#undef Count
#undef Create
#undef Current
#undef Cycles
#undef D
#undef Deferred
#undef Depth
#undef Descriptor
#undef Descriptors
#undef Digits
#undef Dim
#undef Down
#undef DownBlocks
#undef Ds
#undef E
#undef Eagerly
#undef Earlier
#undef EarlierPipelines
#undef Element
#undef End
#undef Entries
#undef Epilogue
#undef Exchanged
#undef Extent
#undef F
#undef Factor
#undef Factors
#undef Family
#undef Field
#undef Fifth
#undef Fill
#undef Filled
#undef Fillers
#undef Find
#undef First
#undef FirstBarrier
#undef Fits
#undef Flags
#undef ForC
#undef Form
#undef Format
#undef Fourth
#undef Fragment
#undef From
#undef Functor
#undef Functors
#undef G
#undef Given
#undef Grain
#undef Group
#undef Groups
#undef H
#undef Half
#undef HasColGroups
#undef Holder
#undef How
#undef I
#undef Id
#undef Imaginary
#undef In
#undef InPlace
#undef InRuns
#undef InSpans
#undef InStep
#undef Index
#undef Indices
#undef Inner
#undef Input
#undef Inputs
#undef Instead
#undef Inverse
#undef IsA
#undef IsRaw
#undef IsUnpacked
#undef IsWhole
#undef IsWritten
#undef J
#undef Job
#undef Join
#undef K
#undef KMajor
#undef Kernel
#undef Key
#undef Kind
#undef Kinds
#undef L
#undef Lanes
#undef Last
#undef LastRow
#undef Later
#undef Layout
#undef Ld
#undef LeavesScale
#undef Left
#undef Length
#undef Lines
#undef Listener
#undef Load
#undef LoadA
#undef LoadB
#undef Loading
#undef Longer
#undef Lower
#undef M
#undef MM
#undef Map
#undef Mapped
#undef Maps
#undef Math
#undef Matrices
#undef Matrix
#undef Max
#undef MayBeGlobal
#undef MayBeShared
#undef MayBeSubnormal
#undef MayFuse
#undef MayHaveGroups
#undef Meanwhile
#undef Memory
#undef Merge
#undef Method
#undef Middle
#undef Min
#undef More
#undef Most
#undef MovesAcross
#undef MovesK
#undef N
#undef Name
#undef Needed
#undef Next
#undef Nth
#undef O
#undef Object
#undef OfB
#undef OfRows
#undef OfX
#undef Offset
#undef OneByOne
#undef OnlyLower
#undef Op
#undef Operand
#undef Operations
#undef Order
#undef Other
#undef Others
#undef Out
#undef Output
#undef Own
#undef P
#undef Packed
#undef Pairs
#undef Panel
#undef Panels
#undef Param
#undef Parameters
#undef Params
#undef Part
#undef Partials
#undef Parts
#undef Pending
#undef PerThread
#undef Permute
#undef Pieces
#undef Pipeline
#undef Pivots
#undef Place
#undef Plan
#undef Planar
#undef Plans
#undef Position
#undef Problem
#undef Product
#undef Products
#undef Put
#undef Q
#undef Question
#undef Queued
#undef R
#undef Radix
#undef Range
#undef Rare
#undef Read
#undef Reader
#undef Readers
#undef Reads
#undef ReadsViews
#undef Real
#undef Register
#undef Registers
#undef Rest
#undef Result
#undef Reversed
#undef Right
#undef Role
#undef Room
#undef Row
#undef RowMap
#undef Rows
#undef RowsOfB
#undef RowsOfX
#undef Run
#undef S
#undef Scalar
#undef Scalars
#undef Scale
#undef ScaleAcross
#undef ScaleBits
#undef ScaleK
#undef Scaled
#undef Scales
#undef Scaling
#undef Scatters
#undef Scope
#undef Second
#undef Selector
#undef Shape
#undef Shared
#undef Sharers
#undef Shares
#undef Shuffle
#undef Sides
#undef Signal
#undef Sink
#undef Site
#undef Size
#undef Skews
#undef Skipped
#undef Slot
#undef Sm
#undef Solver
#undef Source
#undef Stage
#undef State
#undef Static
#undef Step
#undef Steps
#undef Store
#undef Stored
#undef Stride
#undef Subtracts
#undef Sum
#undef Sums
#undef T
#undef Tag
#undef Take
#undef Takes
#undef TakesPlace
#undef Target
#undef Tensor
#undef Tensors
#undef Terms
#undef Tests
#undef Text
#undef Third
#undef Threads
#undef Tile
#undef Tiles
#undef To
#undef ToStore
#undef Together
#undef Transpose
#undef TransposeA
#undef TransposeB
#undef Transposed
#undef Triangle
#undef Tuple
#undef Type
#undef Types
#undef U
#undef Unit
#undef Unrolled
#undef Use
#undef V
#undef Value
#undef ValueBytes
#undef Values
#undef Vector
#undef Vectors
#undef Verdict
#undef View
#undef Views
#undef Visit
#undef W
#undef Walker
#undef Wanted
#undef Warpgroups
#undef Warps
#undef Watches
#undef Where
#undef Which
#undef Whole
#undef Wide
#undef Window
#undef WithScale
#undef WithZero
#undef WithZeros
#undef Word
#undef Words
#undef Work
#undef Wrap
#undef Write
#undef Written
#undef X
#undef Y
#undef Z
#undef Zero
#undef ZeroBits
#undef Zeros
#undef a
#undef alpha
#undef b
#undef batch
#undef beta
#undef blocks
#undef c
#undef ceil_div
#undef clear
#undef cols
#undef complex
#undef conj
#undef depth
#undef half
#undef height
#undef imag
#undef index
#undef k
#undef ld
#undef lda
#undef ldb
#undef ldc
#undef m
#undef max
#undef min
#undef move
#undef n
#undef offset
#undef real
#undef round_up
#undef rows
#undef size
#undef step
#undef stride
#undef swap
#undef threads
#undef tile
#undef warps
#undef width
#undef x
#undef y
#undef z
#else
MATHDX_SHIELDED(MATHDX_RESTORE)
#undef MATHDX_SHIELDED
#endif
