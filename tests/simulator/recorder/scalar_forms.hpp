// The instructions that scalar.cu records, each with the format of its operands.
// Register 0 of each width takes the result: p is a predicate, and h, r and d have 16, 32 and 64 bits.
#pragma once

// clang-format off
#define SCALAR_FORMS(F) \
  F(s32, "add.sat.s32 r0, r1, r2") \
  F(s32, "sub.sat.s32 r0, r1, r2") \
  F(s32, "mul.hi.s32 r0, r1, r2") \
  F(s32, "mul.hi.u32 r0, r1, r2") \
  F(s32, "mul24.lo.s32 r0, r1, r2") \
  F(s32, "mul24.hi.u32 r0, r1, r2") \
  F(s32, "min.s32 r0, r1, r2") \
  F(s32, "max.u32 r0, r1, r2") \
  F(s32, "shl.b32 r0, r1, r2") \
  F(s32, "shr.s32 r0, r1, r2") \
  F(s32, "shr.u32 r0, r1, r2") \
  F(s32, "bmsk.clamp.b32 r0, r1, r2") \
  F(s32, "bmsk.wrap.b32 r0, r1, r2") \
  F(s32, "szext.clamp.s32 r0, r1, r2") \
  F(s32, "szext.wrap.u32 r0, r1, r2") \
  F(s32, "add.s16x2 r0, r1, r2") \
  F(s32, "max.s16x2.relu r0, r1, r2") \
  F(s32, "set.lt.u32.s32 r0, r1, r2") \
  F(s32, "set.hs.f32.u32 r0, r1, r2") \
  F(s32, "mad.lo.s32 r0, r1, r2, r3") \
  F(s32, "mad.hi.s32 r0, r1, r2, r3") \
  F(s32, "mad24.lo.u32 r0, r1, r2, r3") \
  F(s32, "sad.s32 r0, r1, r2, r3") \
  F(s32, "shf.l.wrap.b32 r0, r1, r2, r3") \
  F(s32, "shf.r.clamp.b32 r0, r1, r2, r3") \
  F(s32, "prmt.b32 r0, r1, r2, r3") \
  F(s32, "prmt.b32.f4e r0, r1, r2, r3") \
  F(s32, "prmt.b32.b4e r0, r1, r2, r3") \
  F(s32, "prmt.b32.ecl r0, r1, r2, r3") \
  F(s32, "dp4a.s32.u32 r0, r1, r2, r3") \
  F(s32, "dp2a.hi.s32.s32 r0, r1, r2, r3") \
  F(s32, "abs.s32 r0, r1") \
  F(s32, "popc.b32 r0, r1") \
  F(s32, "clz.b32 r0, r1") \
  F(s32, "brev.b32 r0, r1") \
  F(s32, "bfind.s32 r0, r1") \
  F(s32, "bfind.shiftamt.u32 r0, r1") \
  F(s32, "cnot.b32 r0, r1") \
  F(s32, "cvt.s32.s8 r0, r1") \
  F(s32, "cvt.sat.u32.s32 r0, r1") \
  F(s32, "cvt.rn.f32.s32 r0, r1") \
  F(s32, "cvt.rz.f32.u32 r0, r1") \
  F(s32, "cvt.rp.f32.s32 r0, r1") \
  F(s32, "or.b32 r2, r2, 2; div.s32 r0, r1, r2") \
  F(s32, "or.b32 r2, r2, 2; rem.s32 r0, r1, r2") \
  F(s32, "or.b32 r2, r2, 2; div.u32 r0, r1, r2") \
  F(s32, "bfe.s32 r0, r1, r2, r3") \
  F(s32, "bfe.u32 r0, r1, r2, r3") \
  F(s32, "bfi.b32 r0, r1, r3, r2, 9") \
  F(s32, "lop3.b32 r0, r1, r2, r3, 0xca") \
  F(s32, "mul.wide.s32 d0, r1, r2") \
  F(s32, "mad.wide.u32 d0, r1, r2, d3") \
  F(s32, "mul.wide.s16 r0, h1, h2") \
  F(s32, "mul.hi.u16 h0, h1, h2") \
  F(s32, "min.s16 h0, h1, h2") \
  F(s32, "shr.s16 h0, h1, r2") \
  F(s32, "cvt.sat.s16.s32 h0, r1") \
  F(s32, "cvt.u16.u32 h0, r1") \
  F(s32, "cvt.s16.s8 h0, h1") \
  F(s32, "cvt.s64.s16 d0, h1") \
  F(s32, "cvt.rn.f16.s32 h0, r1") \
  F(s32, "cvt.rn.bf16.u32 h0, r1") \
  F(s32, "setp.le.s16 p0, h1, h2") \
  F(s32, "add.cc.u32 r0, r1, r2; addc.u32 r0, r0, r3") \
  F(s32, "sub.cc.u32 r0, r1, r2; subc.u32 r0, r0, r3") \
  F(s32, "mad.lo.cc.u32 r0, r1, r2, r3; madc.hi.u32 r0, r1, r2, r0") \
  F(s32, "cvt.pack.sat.s8.s32.b32 r0, r1, r2, r3") \
  F(s32, "cvt.pack.sat.u16.s32 r0, r1, r2") \
  F(s32, "sub.cc.u32 r0, r1, r2; addc.u32 r0, r0, r3") \
  F(s32, "add.cc.u32 r0, r1, r2; subc.u32 r0, r0, r3") \
  F(s32, "vabsdiff4.u32.u32.u32 r0, r1, r2, r3") \
  F(s32, "vabsdiff4.s32.s32.s32.add r0, r1, r2, r3") \
  F(s32, "div.s32 r0, r1, r2") \
  F(s32, "rem.u32 r0, r1, r2") \
  F(s32, "slct.b32.s32 r0, r1, r2, r3") \
  F(s64, "mul.hi.s64 d0, d1, d2") \
  F(s64, "mul.hi.u64 d0, d1, d2") \
  F(s64, "min.s64 d0, d1, d2") \
  F(s64, "max.u64 d0, d1, d2") \
  F(s64, "shr.s64 d0, d1, r2") \
  F(s64, "shl.b64 d0, d1, r2") \
  F(s64, "and.b32 r2, r2, 63; bfe.s64 d0, d1, r2, 20") \
  F(s64, "clz.b64 r0, d1") \
  F(s64, "or.b64 d2, d2, 2; div.s64 d0, d1, d2") \
  F(s64, "or.b64 d2, d2, 2; rem.u64 d0, d1, d2") \
  F(s64, "cvt.rn.f32.s64 r0, d1") \
  F(s64, "cvt.rm.f32.u64 r0, d1") \
  F(s64, "cvt.rn.f64.u64 d0, d1") \
  F(s64, "cvt.rz.f64.s64 d0, d1") \
  F(s64, "cvt.sat.s32.s64 r0, d1") \
  F(f32, "add.rn.f32 r0, r1, r2") \
  F(f32, "add.rz.f32 r0, r1, r2") \
  F(f32, "sub.rm.f32 r0, r1, r2") \
  F(f32, "add.rp.ftz.f32 r0, r1, r2") \
  F(f32, "mul.rn.f32 r0, r1, r2") \
  F(f32, "mul.rz.ftz.f32 r0, r1, r2") \
  F(f32, "mul.rn.sat.f32 r0, r1, r2") \
  F(f32, "div.rn.f32 r0, r1, r2") \
  F(f32, "div.rp.f32 r0, r1, r2") \
  F(f32, "min.f32 r0, r1, r2") \
  F(f32, "max.ftz.f32 r0, r1, r2") \
  F(f32, "max.NaN.f32 r0, r1, r2") \
  F(f32, "copysign.f32 r0, r1, r2") \
  F(f32, "cvt.rn.f16x2.f32 r0, r1, r2") \
  F(f32, "cvt.rn.relu.bf16x2.f32 r0, r1, r2") \
  F(f32, "cvt.rn.satfinite.f16x2.f32 r0, r1, r2") \
  F(f32, "fma.rn.f32 r0, r1, r2, r3") \
  F(f32, "fma.rm.f32 r0, r1, r2, r3") \
  F(f32, "fma.rn.ftz.sat.f32 r0, r1, r2, r3") \
  F(f32, "sqrt.rn.f32 r0, r1") \
  F(f32, "rcp.rn.f32 r0, r1") \
  F(f32, "cvt.rni.f32.f32 r0, r1") \
  F(f32, "cvt.rmi.f32.f32 r0, r1") \
  F(f32, "cvt.sat.f32.f32 r0, r1") \
  F(f32, "cvt.rzi.s32.f32 r0, r1") \
  F(f32, "cvt.rni.u32.f32 r0, r1") \
  F(f32, "cvt.rna.tf32.f32 r0, r1") \
  F(f32, "cvt.rn.tf32.f32 r0, r1") \
  F(f32, "cvt.rn.f16.f32 h0, r1") \
  F(f32, "cvt.rz.f16.f32 h0, r1") \
  F(f32, "cvt.rp.f16.f32 h0, r1") \
  F(f32, "cvt.rn.bf16.f32 h0, r1") \
  F(f32, "cvt.rz.bf16.f32 h0, r1") \
  F(f32, "cvt.rzi.s16.f32 h0, r1") \
  F(f32, "cvt.rn.satfinite.e4m3x2.f32 h0, r1, r2") \
  F(f32, "cvt.rn.satfinite.e5m2x2.f32 h0, r1, r2") \
  F(f32, "setp.ltu.f32 p0, r1, r2") \
  F(f32, "setp.ne.f32 p0, r1, r2") \
  F(f32, "setp.nan.f32 p0, r1, r2") \
  F(f32, "setp.eq.ftz.f32 p0, r1, r2") \
  F(f32, "testp.normal.f32 p0, r1") \
  F(f32, "cvt.f64.f32 d0, r1") \
  F(f32, "cvt.rzi.s64.f32 d0, r1") \
  F(f64, "add.rn.f64 d0, d1, d2") \
  F(f64, "mul.rz.f64 d0, d1, d2") \
  F(f64, "div.rn.f64 d0, d1, d2") \
  F(f64, "min.f64 d0, d1, d2") \
  F(f64, "fma.rn.f64 d0, d1, d2, d3") \
  F(f64, "fma.rp.f64 d0, d1, d2, d3") \
  F(f64, "sqrt.rn.f64 d0, d1") \
  F(f64, "cvt.rn.f32.f64 r0, d1") \
  F(f64, "cvt.rn.f16.f64 h0, d1") \
  F(f64, "cvt.rzi.s32.f64 r0, d1") \
  F(f64, "cvt.rpi.u64.f64 d0, d1") \
  F(f64, "cvt.rni.f64.f64 d0, d1") \
  F(f16, "add.rn.f16x2 r0, r1, r2") \
  F(f16, "mul.rn.ftz.f16x2 r0, r1, r2") \
  F(f16, "sub.rn.sat.f16x2 r0, r1, r2") \
  F(f16, "min.f16x2 r0, r1, r2") \
  F(f16, "max.NaN.f16x2 r0, r1, r2") \
  F(f16, "set.gt.f16x2.f16x2 r0, r1, r2") \
  F(f16, "set.equ.u32.f16x2 r0, r1, r2") \
  F(f16, "fma.rn.f16x2 r0, r1, r2, r3") \
  F(f16, "and.b32 r1, r1, 0x83ff83ff; and.b32 r3, r3, 0x83ff83ff; fma.rn.f16x2 r0, r1, r2, r3") \
  F(s32, "and.b32 r1, r1, 0x87ff87ff; mov.b32 r2, 0x78007800; and.b32 r3, r3, 0x80008000; fma.rn.f16x2 r0, r1, r2, r3") \
  F(f16, "fma.rn.relu.f16x2 r0, r1, r2, r3") \
  F(f16, "neg.f16x2 r0, r1") \
  F(f16, "abs.f16 h0, h1") \
  F(f16, "cvt.f32.f16 r0, h1") \
  F(f16, "cvt.rzi.s32.f16 r0, h1") \
  F(f16, "cvt.rn.satfinite.e4m3x2.f16x2 h0, r1") \
  F(f16, "setp.lt.f16 p0, h1, h2") \
  F(bf16, "add.rn.bf16x2 r0, r1, r2") \
  F(bf16, "mul.rn.bf16x2 r0, r1, r2") \
  F(bf16, "max.bf16x2 r0, r1, r2") \
  F(bf16, "fma.rn.bf16x2 r0, r1, r2, r3") \
  F(bf16, "and.b32 r1, r1, 0x807f807f; and.b32 r3, r3, 0x807f807f; fma.rn.bf16x2 r0, r1, r2, r3") \
  F(bf16, "and.b32 r1, r1, 0x807f807f; mov.b32 r2, 0x7f007f00; fma.rn.bf16x2 r0, r1, r2, r3") \
  F(s32, "and.b32 r1, r1, 0x81ff81ff; mov.b32 r2, 0x7f007f00; and.b32 r3, r3, 0x80008000; fma.rn.bf16x2 r0, r1, r2, r3") \
  F(bf16, "cvt.f32.bf16 r0, h1") \
  F(bf16, "cvt.rn.f16.bf16 h0, h1") \
  F(e4m3, "cvt.rn.f16x2.e4m3x2 r0, h1") \
  F(e5m2, "cvt.rn.f16x2.e5m2x2 r0, h1") \
  F(s32, "shfl.sync.up.b32 r0|p0, r1, r2, 0x1800, -1") \
  F(s32, "shfl.sync.down.b32 r0|p0, r1, r2, 0x101f, -1") \
  F(s32, "shfl.sync.bfly.b32 r0|p0, r1, r2, 31, -1") \
  F(s32, "shfl.sync.idx.b32 r0|p0, r1, r2, 0x181f, -1") \
  F(s32, "setp.lt.s32 p0, r1, r2; vote.sync.ballot.b32 r0, p0, -1") \
  F(s32, "and.b32 r1, r1, 3; match.any.sync.b32 r0, r1, -1") \
  F(s32, "redux.sync.min.s32 r0, r1, -1") \
  F(s32, "redux.sync.add.u32 r0, r1, -1") \
  F(s32, "elect.sync r0|p0, -1")
// clang-format on
