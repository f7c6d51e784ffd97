; Arrays. Every array value refers to a counted handle, which owns either a NumPy array or the
; memory that follows it. Only the second kind can be made and freed without the GIL.

declare ptr @malloc(i64)
declare ptr @jj.PyArray_DescrFromType(i32)
declare ptr @jj.PyArray_Empty(i32, ptr, ptr, i32)
declare ptr @jj.PyArray_NewFromDescr(ptr, ptr, i32, ptr, ptr, ptr, i32, ptr)
declare i32 @jj.PyArray_SetBaseObject(ptr, ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
@jj.ndarray = external global i8

; A digest of all that native code assumes of an array that it has opened.
define internal i64 @jj_geometry(ptr %array) {
start:
  %data = get i64 %array, array.data
  %dtype = get i64 %array, array.dtype
  %rank32 = get i32 %array, array.rank
  %flags32 = get i32 %array, array.flags
  %shape = get ptr %array, array.shape
  %strides = get ptr %array, array.strides
  %rank = zext i32 %rank32 to i64
  %flags = zext i32 %flags32 to i64
  %scaled = mul i64 %dtype, 1000003
  %both = add i64 %scaled, %data
  %shifted = shl i64 %flags, 48
  %seed = xor i64 %both, %shifted
  br label %head
head:
  %axis = phi i64 [0, %start], [%next, %body]
  %digest = phi i64 [%seed, %start], [%d4, %body]
  %more = icmp slt i64 %axis, %rank
  br i1 %more, label %body, label %done
body:
  %extent.at = getelementptr i64, ptr %shape, i64 %axis
  %stride.at = getelementptr i64, ptr %strides, i64 %axis
  %extent = load i64, ptr %extent.at
  %stride = load i64, ptr %stride.at
  %d1 = mul i64 %digest, 1099511628211
  %d2 = add i64 %d1, %extent
  %d3 = mul i64 %d2, 1099511628211
  %d4 = add i64 %d3, %stride
  %next = add i64 %axis, 1
  br label %head
done:
  ret i64 %digest
}

; Sets up a handle for a NumPy array. If it `owns` the array, a reference has been handed over.
define void @jj_open_handle(ptr %handle, ptr %array, i64 %count, i64 %owns) {
  put i64 %count, %handle, handle.count
  put ptr %array, %handle, handle.array
  put i64 %owns, %handle, handle.owns
  put i64 0, %handle, handle.bytes
  put i64 0, %handle, handle.unseen
  %data = get ptr %array, array.data
  put ptr %data, %handle, handle.data
  %geometry = call i64 @jj_geometry(ptr %array)
  put i64 %geometry, %handle, handle.geometry
  ret void
}

define ptr @jj_unbox_array(ptr %frame, ptr %array) {
  %handle = call ptr @malloc(i64 $handle.size)
  %role = get i64 %frame, frame.role
  %serial = icmp eq i64 %role, $SERIAL
  %owns = zext i1 %serial to i64
  call void @jj_retain_object(ptr %frame, ptr %array)
  call void @jj_open_handle(ptr %handle, ptr %array, i64 1, i64 %owns)
  ret ptr %handle
}

; Whether no array of the frame has been reshaped, moved or locked by Python code.
define i1 @jj_intact(ptr %frame) {
start:
  %objects = get i64 %frame, frame.objects
  %count = get i64 %frame, frame.handles
  %slots = getelementptr i8, ptr %frame, i64 $frame.size
  %handles = getelementptr ptr, ptr %slots, i64 %objects
  br label %head
head:
  %i = phi i64 [0, %start], [%next, %body], [%next, %held], [%next, %compare]
  %next = add i64 %i, 1
  %more = icmp slt i64 %i, %count
  br i1 %more, label %body, label %yes
body:
  %slot = getelementptr ptr, ptr %handles, i64 %i
  %handle = load ptr, ptr %slot
  %empty = icmp eq ptr %handle, null
  br i1 %empty, label %head, label %held
held:
  %array = get ptr %handle, handle.array
  %private = icmp eq ptr %array, null
  br i1 %private, label %head, label %compare
compare:
  %before = get i64 %handle, handle.geometry
  %now = call i64 @jj_geometry(ptr %array)
  %same = icmp eq i64 %before, %now
  br i1 %same, label %head, label %no
yes:
  ret i1 true
no:
  ret i1 false
}

; `row` is the stride that the last axis must have unless the array is contiguous, or zero.
define i1 @jj_is_array(ptr %object, ptr %class, i32 %rank, i32 %wanted, i64 %row) {
  %type = get ptr %object, object.class
  %exact = icmp eq ptr %type, @jj.ndarray
  br i1 %exact, label %look, label %no
look:
  %dtype = get ptr %object, array.dtype
  %elements = get ptr %dtype, dtype.class
  %order = get i8 %dtype, dtype.order
  %its_rank = get i32 %object, array.rank
  %flags = get i32 %object, array.flags
  %kept = and i32 %flags, %wanted
  %c1 = icmp eq ptr %elements, %class
  %c2 = icmp ne i8 %order, $SWAPPED
  %c3 = icmp eq i32 %its_rank, %rank
  %c4 = icmp eq i32 %kept, %wanted
  %c12 = and i1 %c1, %c2
  %c34 = and i1 %c3, %c4
  %fits = and i1 %c12, %c34
  br i1 %fits, label %rows, label %no
rows:
  %strides = get ptr %object, array.strides
  %last = sub i32 %rank, 1
  %stride.at = getelementptr i64, ptr %strides, i32 %last
  %stride = load i64, ptr %stride.at
  %any = icmp eq i64 %row, 0
  %adjacent = icmp eq i64 %stride, %row
  %contiguous = trunc i32 %flags to i1
  %either = or i1 %any, %adjacent
  %ok = or i1 %either, %contiguous
  ret i1 %ok
no:
  ret i1 false
}

define internal ptr @jj_new_array(ptr %make, i64 %number, i64 %rank, ptr %shape, i64 %fortran) {
  %number32 = trunc i64 %number to i32
  %rank32 = trunc i64 %rank to i32
  %fortran32 = trunc i64 %fortran to i32
  %dtype = call ptr @jj.PyArray_DescrFromType(i32 %number32)
  %array = call ptr %make(i32 %rank32, ptr %shape, ptr %dtype, i32 %fortran32)
  ret ptr %array
}

; Returns the NumPy array for a view. Private memory is copied, once, which only an exit may ask for.
define ptr @jj_box_array(ptr %view) {
start:
  %handle = get ptr %view, view.handle
  %absent = icmp eq ptr %handle, null
  br i1 %absent, label %placeholder, label %present
placeholder:
  call void @Py_IncRef(ptr @jj.None)
  ret ptr @jj.None
present:
  put i64 0, %handle, handle.unseen
  %number = get i64 %view, view.number
  %origin = get ptr %handle, handle.data
  %known = get ptr %handle, handle.array
  %private = icmp eq ptr %known, null
  br i1 %private, label %publish, label %public
publish:
  %its_rank = get i64 %handle, handle.rank
  %fortran = get i64 %handle, handle.fortran
  %its_shape = getelementptr i8, ptr %handle, i64 $handle.size
  %copy = call ptr @jj_new_array(ptr @jj.PyArray_Empty, i64 %number, i64 %its_rank, ptr %its_shape, i64 %fortran)
  %refused = icmp eq ptr %copy, null
  br i1 %refused, label %none, label %fill
fill:
  %target = get ptr %copy, array.data
  %bytes = get i64 %handle, handle.bytes
  call void @llvm.memcpy.p0.p0.i64(ptr %target, ptr %origin, i64 %bytes, i1 false)
  put ptr %copy, %handle, handle.array
  put i64 1, %handle, handle.owns
  br label %public
public:
  %array = phi ptr [%known, %present], [%copy, %fill]
  %whole = get i64 %view, view.whole
  %is_whole = icmp ne i64 %whole, 0
  br i1 %is_whole, label %itself, label %part
itself:
  call void @Py_IncRef(ptr %array)
  ret ptr %array
part:
  %from = ptrtoint ptr %origin to i64
  %to = get i64 %view, view.data
  %offset = sub i64 %to, %from
  %base = get ptr %array, array.data
  %data = getelementptr i8, ptr %base, i64 %offset
  %rank = get i64 %view, view.rank
  %rank32 = trunc i64 %rank to i32
  %shape = getelementptr i8, ptr %view, i64 $view.size
  %strides = getelementptr i64, ptr %shape, i64 %rank
  %flags = get i32 %array, array.flags
  %writable = and i32 %flags, $WRITEABLE
  %number32 = trunc i64 %number to i32
  %dtype = call ptr @jj.PyArray_DescrFromType(i32 %number32)
  %new = call ptr @jj.PyArray_NewFromDescr(ptr @jj.ndarray, ptr %dtype, i32 %rank32, ptr %shape, ptr %strides, ptr %data, i32 %writable, ptr null)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %none, label %link
link:
  call void @Py_IncRef(ptr %array)
  call i32 @jj.PyArray_SetBaseObject(ptr %new, ptr %array)
  ret ptr %new
none:
  ret ptr null
}

; Writes to each page that starts in this range, and changes nothing. A page of new zeros that is read
; first faults twice, and the second time interrupts every other thread.
define internal void @jj_claim_pages(ptr %data, i64 %bytes) alwaysinline {
start:
  %address = ptrtoint ptr %data to i64
  %negated = sub i64 0, %address
  %first = and i64 %negated, 4095
  br label %head
head:
  %offset = phi i64 [%first, %start], [%next, %touch]
  %more = icmp slt i64 %offset, %bytes
  br i1 %more, label %touch, label %done
touch:
  %page = getelementptr i8, ptr %data, i64 %offset
  cmpxchg volatile ptr %page, i8 0, i8 0 monotonic monotonic
  %next = add i64 %offset, 4096
  br label %head
done:
  ret void
}

; Copies strided elements to a packed buffer, or back. Returns the end of what it used of the buffer.
define ptr @jj_pack(ptr %buffer, ptr %data, i64 %rank, ptr %shape, ptr %strides, i64 %itemsize, i1 %back) {
start:
  %extent = load i64, ptr %shape
  %stride = load i64, ptr %strides
  %last = icmp eq i64 %rank, 1
  %adjacent = icmp eq i64 %stride, %itemsize
  %at_once = and i1 %last, %adjacent
  %row = mul i64 %extent, %itemsize
  %bytes = select i1 %at_once, i64 %row, i64 %itemsize
  %pieces = select i1 %at_once, i64 1, i64 %extent
  %inner.rank = sub i64 %rank, 1
  %inner.shape = getelementptr i64, ptr %shape, i64 1
  %inner.strides = getelementptr i64, ptr %strides, i64 1
  br label %head
head:
  %i = phi i64 [0, %start], [%next, %copy], [%next, %descend]
  %packed = phi ptr [%buffer, %start], [%after, %copy], [%below, %descend]
  %offset = mul i64 %i, %stride
  %spread = getelementptr i8, ptr %data, i64 %offset
  %next = add i64 %i, 1
  %more = icmp slt i64 %i, %pieces
  br i1 %more, label %body, label %done
body:
  br i1 %last, label %copy, label %descend
copy:
  %target = select i1 %back, ptr %spread, ptr %packed
  %source = select i1 %back, ptr %packed, ptr %spread
  call void @jj_claim_pages(ptr %spread, i64 %bytes)
  call void @llvm.memcpy.p0.p0.i64(ptr %target, ptr %source, i64 %bytes, i1 false)
  %after = getelementptr i8, ptr %packed, i64 %bytes
  br label %head
descend:
  %below = call ptr @jj_pack(ptr %packed, ptr %spread, i64 %inner.rank, ptr %inner.shape, ptr %inner.strides, i64 %itemsize, i1 %back)
  br label %head
done:
  ret ptr %packed
}
