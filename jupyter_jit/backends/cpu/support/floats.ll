; The slow half of NumPy's floating-point warnings. See warnings.py.

declare double @llvm.fabs.f64(double)

; Runs `count` steps of five i32s (operation, result, left, right, site) over an array of doubles,
; and sets each site's flags. Operation 0 finds its result there; 1 to 4 are + - * /, and 5 to 8
; the same in single precision, for which rounding a double's result is exact. No code that
; calls it reads the flags, so LLVM is told that they are out of reach, and keeps arrays in registers.
define void @jj_replay(ptr %frame, ptr %steps, i64 %count, ptr %values) cold willreturn memory(argmem: read, inaccessiblemem: readwrite) {
start:
  %flags = call ptr @jj_flags(ptr %frame)
  br label %head
head:
  %i = phi i64 [0, %start], [%next, %body]
  %more = icmp slt i64 %i, %count
  br i1 %more, label %body, label %done
body:
  %step.at = getelementptr [5 x i32], ptr %steps, i64 %i
  %step = load [5 x i32], ptr %step.at
  %operation = extractvalue [5 x i32] %step, 0
  %r.index = extractvalue [5 x i32] %step, 1
  %a.index = extractvalue [5 x i32] %step, 2
  %b.index = extractvalue [5 x i32] %step, 3
  %site = extractvalue [5 x i32] %step, 4
  %r.at = getelementptr double, ptr %values, i32 %r.index
  %a.at = getelementptr double, ptr %values, i32 %a.index
  %b.at = getelementptr double, ptr %values, i32 %b.index
  %a = load double, ptr %a.at
  %b = load double, ptr %b.at
  %given = load double, ptr %r.at
  %sum = fadd double %a, %b
  %difference = fsub double %a, %b
  %product = fmul double %a, %b
  %quotient = fdiv double %a, %b
  %which = and i32 %operation, 3
  %v0 = insertelement <4 x double> poison, double %quotient, i32 0
  %v1 = insertelement <4 x double> %v0, double %sum, i32 1
  %v2 = insertelement <4 x double> %v1, double %difference, i32 2
  %v3 = insertelement <4 x double> %v2, double %product, i32 3
  %double = extractelement <4 x double> %v3, i32 %which
  %narrow = fptrunc double %double to float
  %single = fpext float %narrow to double
  %is_single = icmp sgt i32 %operation, 4
  %computed = select i1 %is_single, double %single, double %double
  %is_given = icmp eq i32 %operation, 0
  %r = select i1 %is_given, double %given, double %computed
  store double %r, ptr %r.at

  %r.nan = fcmp uno double %r, %r
  %numbers = fcmp ord double %a, %b
  %invalid = and i1 %r.nan, %numbers
  %r.abs = call double @llvm.fabs.f64(double %r)
  %a.abs = call double @llvm.fabs.f64(double %a)
  %b.abs = call double @llvm.fabs.f64(double %b)
  %r.infinite = fcmp oeq double %r.abs, 0x7FF0000000000000
  %a.finite = fcmp olt double %a.abs, 0x7FF0000000000000
  %b.finite = fcmp olt double %b.abs, 0x7FF0000000000000
  %finite = and i1 %a.finite, %b.finite
  %blew_up = and i1 %r.infinite, %finite
  %a.zero = fcmp oeq double %a, 0.0
  %b.zero = fcmp oeq double %b, 0.0
  %zero = or i1 %a.zero, %b.zero
  %how = select i1 %zero, i8 2, i8 4
  %infinite = select i1 %blew_up, i8 %how, i8 0
  %raised = select i1 %invalid, i8 1, i8 %infinite
  %flag.at = getelementptr i8, ptr %flags, i32 %site
  %before = load i8, ptr %flag.at
  %after = or i8 %before, %raised
  store i8 %after, ptr %flag.at
  %next = add i64 %i, 1
  br label %head
done:
  ret void
}
