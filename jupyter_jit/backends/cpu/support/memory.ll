; Making and freeing arrays. One that dies before Python has seen it becomes a *spare* of its frame,
; and serves for the next array of its shape and type, with no allocator and no GIL. Spares never
; add more than a little to the most memory that the frame's arrays have needed at once.

declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare void @PyErr_Clear()
declare ptr @jj.PyArray_Zeros(i32, ptr, ptr, i32)
declare {i64, i1} @llvm.umul.with.overflow.i64(i64, i64)

; Returns a handle for a new array, or null if there can be none. If it is `dirty`, it is not zeroed.
define ptr @jj_allocate(ptr %frame, i64 %number, i64 %itemsize, i64 %rank, ptr %shape, i64 %fortran, i1 %zeroed, i1 %shared) {
start:
  br label %head
head:
  %axis = phi i64 [0, %start], [%next, %measure]
  %bytes = phi i64 [%itemsize, %start], [%product, %measure]
  %more = icmp slt i64 %axis, %rank
  br i1 %more, label %measure, label %measured
measure:
  %extent.at = getelementptr i64, ptr %shape, i64 %axis
  %extent = load i64, ptr %extent.at
  %pair = call {i64, i1} @llvm.umul.with.overflow.i64(i64 %bytes, i64 %extent)
  %product = extractvalue {i64, i1} %pair, 0
  %overflows = extractvalue {i64, i1} %pair, 1
  %largest = or i64 %product, %extent
  %absurd = icmp uge i64 %largest, $MAX_EXTENT
  %bad = or i1 %overflows, %absurd
  %next = add i64 %axis, 1
  br i1 %bad, label %none, label %head
measured:
  %typed = shl i64 %number, 8
  %ordered = or i64 %typed, %fortran
  %ranked = shl i64 %rank, 1
  %kind = or i64 %ordered, %ranked
  %before = get i64 %frame, frame.live
  %live = add i64 %before, %bytes
  ; New zeros on this scale cost nothing until they are touched.
  %vast = icmp sgt i64 %bytes, $LAZY_ZEROS
  %lazy = and i1 %zeroed, %vast
  br i1 %lazy, label %make, label %search
search:
  %spare = call ptr @jj_take_spare(ptr %frame, i64 %kind, i64 %rank, ptr %shape, i1 %shared)
  %missing = icmp eq ptr %spare, null
  br i1 %missing, label %make, label %reuse
reuse:
  put i64 1, %spare, handle.count
  put i64 1, %spare, handle.dirty
  br label %done
make:
  %peak.before = get i64 %frame, frame.peak
  %peak.needed = call i64 @llvm.smax.i64(i64 %peak.before, i64 %live)
  %margin = lshr i64 %peak.needed, 4
  %limit = add i64 %peak.needed, %margin
  %unused = sub i64 %limit, %live
  %room = add i64 %unused, $FEW_BYTES
  call void @jj_keep_spares(ptr %frame, i64 %room)
  ; NumPy asks for large pages, and what it has made needs no copy at an exit.
  %role = get i64 %frame, frame.role
  %serial = icmp eq i64 %role, $SERIAL
  %large = icmp sge i64 %bytes, $LARGE_PAGES
  %better = and i1 %serial, %large
  %public = or i1 %shared, %better
  br i1 %public, label %by_numpy, label %by_us
by_numpy:
  %theirs = call ptr @jj_make_shared(ptr %frame, i64 %number, i64 %rank, ptr %shape, i64 %fortran, i1 %zeroed)
  br label %made
by_us:
  %ours = call ptr @jj_make_private(i64 %rank, i64 %bytes, i1 %zeroed)
  br label %made
made:
  %new = phi ptr [%theirs, %by_numpy], [%ours, %by_us]
  %refused = icmp eq ptr %new, null
  br i1 %refused, label %none, label %describe
describe:
  put i64 %kind, %new, handle.kind
  put i64 %rank, %new, handle.rank
  put i64 %fortran, %new, handle.fortran
  put i64 %bytes, %new, handle.bytes
  put i64 1, %new, handle.unseen
  put i64 0, %new, handle.dirty
  %its_shape = getelementptr i8, ptr %new, i64 $handle.size
  %shape.bytes = shl i64 %rank, 3
  call void @llvm.memcpy.p0.p0.i64(ptr %its_shape, ptr %shape, i64 %shape.bytes, i1 false)
  br label %done
done:
  %handle = phi ptr [%spare, %reuse], [%new, %describe]
  %most = get i64 %frame, frame.peak
  %peak = call i64 @llvm.smax.i64(i64 %most, i64 %live)
  put i64 %peak, %frame, frame.peak
  put i64 %live, %frame, frame.live
  ret ptr %handle
none:
  ret ptr null
}

define internal ptr @jj_make_shared(ptr %frame, i64 %number, i64 %rank, ptr %shape, i64 %fortran, i1 %zeroed) {
  %run = get ptr %frame, frame.run
  call void @jj_take_gil(ptr %run)
  %make = select i1 %zeroed, ptr @jj.PyArray_Zeros, ptr @jj.PyArray_Empty
  %array = call ptr @jj_new_array(ptr %make, i64 %number, i64 %rank, ptr %shape, i64 %fortran)
  %refused = icmp eq ptr %array, null
  br i1 %refused, label %clear, label %hold
clear:
  call void @PyErr_Clear()
  ret ptr null
hold:
  %shape.bytes = shl i64 %rank, 3
  %header = add i64 %shape.bytes, $handle.size
  %handle = call ptr @malloc(i64 %header)
  call void @jj_open_handle(ptr %handle, ptr %array, i64 1, i64 1)
  ret ptr %handle
}

define internal ptr @jj_make_private(i64 %rank, i64 %bytes, i1 %zeroed) {
  %shape.bytes = shl i64 %rank, 3
  %header = add i64 %shape.bytes, $handle.size
  %padded = add i64 %header, 64
  %total = add i64 %padded, %bytes
  br i1 %zeroed, label %zeros, label %empty
zeros:
  %z = call ptr @calloc(i64 %total, i64 1)
  br label %got
empty:
  %e = call ptr @malloc(i64 %total)
  br label %got
got:
  %handle = phi ptr [%z, %zeros], [%e, %empty]
  %exhausted = icmp eq ptr %handle, null
  br i1 %exhausted, label %done, label %describe
describe:
  %end = getelementptr i8, ptr %handle, i64 %padded
  %address = ptrtoint ptr %end to i64
  %aligned = and i64 %address, -64
  put i64 1, %handle, handle.count
  put ptr null, %handle, handle.array
  put i64 0, %handle, handle.owns
  put i64 %aligned, %handle, handle.data
  br label %done
done:
  ret ptr %handle
}

; Removes and returns the latest spare that will do, which is the likeliest to be in the cache.
define internal ptr @jj_take_spare(ptr %frame, i64 %kind, i64 %rank, ptr %shape, i1 %shared) alwaysinline {
start:
  %first = getelementptr i8, ptr %frame, i64 $frame.spares
  br label %follow
follow:
  %link = phi ptr [%first, %start], [%onward, %inspect], [%onward, %compare]
  %spare = load ptr, ptr %link
  %end = icmp eq ptr %spare, null
  br i1 %end, label %done, label %inspect
inspect:
  %onward = getelementptr i8, ptr %spare, i64 $handle.next
  %its_shape = getelementptr i8, ptr %spare, i64 $handle.size
  %its_kind = get i64 %spare, handle.kind
  %array = get ptr %spare, handle.array
  %private = icmp eq ptr %array, null
  %hidden = and i1 %private, %shared
  %other = icmp ne i64 %its_kind, %kind
  %unfit = or i1 %hidden, %other
  br i1 %unfit, label %follow, label %axes
axes:
  %axis = phi i64 [0, %inspect], [%next, %compare]
  %more = icmp slt i64 %axis, %rank
  br i1 %more, label %compare, label %remove
compare:
  %wanted.at = getelementptr i64, ptr %shape, i64 %axis
  %extent.at = getelementptr i64, ptr %its_shape, i64 %axis
  %wanted = load i64, ptr %wanted.at
  %extent = load i64, ptr %extent.at
  %next = add i64 %axis, 1
  %same = icmp eq i64 %wanted, %extent
  br i1 %same, label %axes, label %follow
remove:
  %rest = load ptr, ptr %onward
  store ptr %rest, ptr %link
  br label %done
done:
  ret ptr %spare
}

; Keeps the latest spares that fit into so many bytes, and frees the others.
define void @jj_keep_spares(ptr %frame, i64 %bytes) {
start:
  %first = getelementptr i8, ptr %frame, i64 $frame.spares
  br label %follow
follow:
  %link = phi ptr [%first, %start], [%onward, %keep], [%link, %drop]
  %room = phi i64 [%bytes, %start], [%left, %keep], [%room, %drop]
  %kept = phi i64 [0, %start], [%counted, %keep], [%kept, %drop]
  %spare = load ptr, ptr %link
  %end = icmp eq ptr %spare, null
  br i1 %end, label %done, label %weigh
weigh:
  %onward = getelementptr i8, ptr %spare, i64 $handle.next
  %size = get i64 %spare, handle.bytes
  %fits = icmp sle i64 %size, %room
  %few = icmp slt i64 %kept, $MOST_SPARES
  %stays = and i1 %fits, %few
  br i1 %stays, label %keep, label %drop
keep:
  %left = sub i64 %room, %size
  %counted = add i64 %kept, 1
  br label %follow
drop:
  %rest = load ptr, ptr %onward
  store ptr %rest, ptr %link
  call void @jj_destroy(ptr %frame, ptr %spare)
  br label %follow
done:
  ret void
}

define void @jj_retain_array(ptr %frame, ptr %handle) {
  %absent = icmp eq ptr %handle, null
  br i1 %absent, label %done, label %retain
retain:
  atomicrmw add ptr %handle, i64 1 monotonic
  br label %done
done:
  ret void
}

define void @jj_release_array(ptr %frame, ptr %slot) {
  %handle = load ptr, ptr %slot
  store ptr null, ptr %slot
  %absent = icmp eq ptr %handle, null
  br i1 %absent, label %done, label %release
release:
  %count = atomicrmw sub ptr %handle, i64 1 acq_rel
  %last = icmp eq i64 %count, 1
  br i1 %last, label %dead, label %done
dead:
  %bytes = get i64 %handle, handle.bytes
  %before = get i64 %frame, frame.live
  %live = sub i64 %before, %bytes
  put i64 %live, %frame, frame.live
  %unseen = get i64 %handle, handle.unseen
  %ours = icmp ne i64 %unseen, 0
  br i1 %ours, label %keep, label %destroy
keep:
  %others = get ptr %frame, frame.spares
  put ptr %others, %handle, handle.next
  put ptr %handle, %frame, frame.spares
  br label %done
destroy:
  call void @jj_destroy(ptr %frame, ptr %handle)
  br label %done
done:
  ret void
}

define internal void @jj_destroy(ptr %frame, ptr %handle) {
  %owns = get i64 %handle, handle.owns
  %owner = icmp ne i64 %owns, 0
  br i1 %owner, label %give_back, label %free
give_back:
  %run = get ptr %frame, frame.run
  call void @jj_take_gil(ptr %run)
  %array = get ptr %handle, handle.array
  call void @Py_DecRef(ptr %array)
  br label %free
free:
  call void @free(ptr %handle)
  ret void
}
