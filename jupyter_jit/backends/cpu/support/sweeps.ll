; Jobs whose parts may run in any order. See sweeps.py.

; Runs all of a sweep's parts. Returns what the loop's function did for one that failed, if any.
define i64 @jj_sweep(ptr %frame, ptr %job) {
start:
  %alone = alloca [$seat.size x i8], align 8
  %run = get ptr %frame, frame.run
  %parts = get i64 %job, job.parts
  %cycles = get double %job, job.cycles
  put ptr @jj_sweeper, %job, job.worker
  put ptr %frame, %job, job.parent
  put i64 0, %job, job.failed
  put i64 0, %job, job.waited
  put i64 %parts, %job, job.done
  put i64 $COMPLETED, %job, job.point
  put i64 0, %frame, frame.budget
  %long = fcmp ogt double %cycles, $LONG_SWEEP.0
  br i1 %long, label %release, label %hire
release:
  call void @jj_drop_gil(ptr %run)
  br label %hire
hire:
  %brief = fcmp olt double %cycles, $BRIEF_SWEEP.0
  br i1 %brief, label %ask, label %engage
ask:
  %contest = get ptr %job, job.contest
  %function = get ptr %job, job.function
  %favoured = call i1 @jj_favours_helpers(ptr %contest, ptr %function, double %cycles)
  br i1 %favoured, label %engage, label %staffed
engage:
  %now = call i64 @jj.clock()
  %most = sub i64 %parts, 1
  %vast = fcmp ogt double %cycles, $VAST_SWEEP.0
  %hired = call i64 @jj_hire(ptr %run, i64 %most, i64 %now, i1 %brief, i1 %vast)
  br label %staffed
staffed:
  %began = phi i64 [0, %ask], [%now, %engage]
  %helpers = phi i64 [0, %ask], [%hired, %engage]
  put i64 %helpers, %job, job.helpers
  %threads = add i64 %helpers, 1
  %helped = icmp ne i64 %helpers, 0
  %pooled = call ptr @jj_seat(i64 0)
  %seats = select i1 %helped, ptr %pooled, ptr %alone
  put ptr %seats, %job, job.seats
  br label %deal
deal:
  %i = phi i64 [0, %staffed], [%next, %deal]
  %front = phi i64 [0, %staffed], [%back, %deal]
  %next = add i64 %i, 1
  %scaled = mul i64 %next, %parts
  %back = udiv i64 %scaled, %threads
  %high = shl i64 %back, 32
  %share = or i64 %high, %front
  %seat = getelementptr [$seat.size x i8], ptr %seats, i64 %i
  put i64 %share, %seat, seat.share
  %more = icmp slt i64 %next, %threads
  br i1 %more, label %deal, label %go
go:
  call void @jj_lead(ptr %job, i64 %began)
  %led = get i64 %job, job.led
  %shared = icmp slt i64 %led, %parts
  %used = select i1 %shared, i64 %threads, i64 1
  put i64 %used, %job, job.threads
  call void @jj_resume(ptr %run, ptr %job)
  %point = get i64 %job, job.point
  ret i64 %point
}

; What each thread runs: its own share from the front, and then the others' from the back.
define internal void @jj_sweeper(ptr %job, i64 %role) {
start:
  %parent = get ptr %job, job.parent
  %frame.bytes = get i64 %job, job.frame_bytes
  %exit.bytes = get i64 %job, job.exit_bytes
  %frame = alloca i8, i64 %frame.bytes, align 16
  %words = alloca i8, i64 %exit.bytes, align 16
  %run = get ptr %parent, frame.run
  %objects = get i64 %parent, frame.objects
  %handles = get i64 %parent, frame.handles
  %flags = get i64 %parent, frame.flags
  call void @jj_open_frame(ptr %frame, i64 %frame.bytes, ptr %run, i64 %role, i64 %objects, i64 %handles, i64 %flags)
  ; No poll may end a part.
  put i64 4611686018427387904, %frame, frame.budget
  %helpers = get i64 %job, job.helpers
  %seats = get ptr %job, job.seats
  %own = sub i64 %role, $LEADER
  br label %take
take:
  %number = phi i64 [%own, %start], [%number, %work], [%neighbour, %move_on]
  %count = phi i64 [0, %start], [%counted, %work], [%count, %move_on]
  %seat = getelementptr [$seat.size x i8], ptr %seats, i64 %number
  %stealing = icmp ne i64 %number, %own
  %part = call i64 @jj_take(ptr %seat, i1 %stealing)
  %empty = icmp slt i64 %part, 0
  br i1 %empty, label %move_on, label %work
move_on:
  %following = add i64 %number, 1
  %last = icmp eq i64 %number, %helpers
  %neighbour = select i1 %last, i64 0, i64 %following
  %round = icmp eq i64 %neighbour, %own
  br i1 %round, label %done, label %take
work:
  %point = call i64 @jj_run_part(ptr %job, ptr %frame, ptr %words, i64 %part)
  %counted = add i64 %count, 1
  %completed = icmp eq i64 %point, $COMPLETED
  br i1 %completed, label %take, label %fail
fail:
  %failed.at = getelementptr i8, ptr %job, i64 $job.failed
  %earlier = atomicrmw xchg ptr %failed.at, i64 1 monotonic
  %first = icmp eq i64 %earlier, 0
  br i1 %first, label %report, label %done
report:
  %their_words = get ptr %job, job.words
  call void @llvm.memcpy.p0.p0.i64(ptr %their_words, ptr %words, i64 %exit.bytes, i1 false)
  %cause = get i64 %frame, frame.cause
  put i64 %cause, %parent, frame.cause
  put i64 %point, %job, job.point
  br label %done
done:
  call void @jj_merge_flags(ptr %frame, ptr %parent)
  call void @jj_close_frame(ptr %frame)
  %leads = icmp eq i64 %role, $LEADER
  br i1 %leads, label %account, label %finished
account:
  put i64 %count, %job, job.led
  br label %finished
finished:
  ret void
}

; Takes a part from a seat's share, whose low half is its front. Returns -1 if there is none left.
define internal i64 @jj_take(ptr %seat, i1 %from_back) {
start:
  %share.at = getelementptr i8, ptr %seat, i64 $seat.share
  %step = select i1 %from_back, i64 -4294967296, i64 1
  br label %look
look:
  %share = load atomic i64, ptr %share.at monotonic, align 8
  %front = and i64 %share, 4294967295
  %back = lshr i64 %share, 32
  %some = icmp ult i64 %front, %back
  br i1 %some, label %claim, label %none
claim:
  %rest = add i64 %share, %step
  %swap = cmpxchg ptr %share.at, i64 %share, i64 %rest monotonic monotonic
  %swapped = extractvalue {i64, i1} %swap, 1
  br i1 %swapped, label %taken, label %look
taken:
  %last = sub i64 %back, 1
  %part = select i1 %from_back, i64 %last, i64 %front
  ret i64 %part
none:
  ret i64 -1
}

; A part is one of the `tiles` of a band of iterations.
define internal i64 @jj_run_part(ptr %job, ptr %frame, ptr %words, i64 %part) {
  %parts = get i64 %job, job.parts
  %tiles = get i64 %job, job.tiles
  %first = get i64 %job, job.first
  %end = get i64 %job, job.end
  %bands = udiv i64 %parts, %tiles
  %band = udiv i64 %part, %tiles
  %tile = urem i64 %part, %tiles
  %following = add i64 %band, 1
  %lo = call i64 @jj_boundary(i64 %first, i64 %end, i64 %band, i64 %bands)
  %hi = call i64 @jj_boundary(i64 %first, i64 %end, i64 %following, i64 %bands)
  %bytes = get i64 %job, job.carried_bytes
  %starts = get ptr %job, job.carried
  %results = get ptr %job, job.results
  %offset = mul i64 %part, %bytes
  %carried = getelementptr i8, ptr %results, i64 %offset
  call void @llvm.memcpy.p0.p0.i64(ptr %carried, ptr %starts, i64 %bytes, i1 false)
  %function = get ptr %job, job.function
  %captured = get ptr %job, job.captured
  %point = call i64 %function(ptr %frame, ptr %words, ptr %captured, ptr %carried, i64 %lo, i64 %hi, i64 %tile, i64 %tiles)
  ret i64 %point
}

; Returns where a piece of a range starts. Long pieces are whole vectors and whole cache lines.
define i64 @jj_boundary(i64 %first, i64 %end, i64 %piece, i64 %pieces) {
  %trips = sub i64 %end, %first
  %scaled = mul i64 %trips, %piece
  %offset = sdiv i64 %scaled, %pieces
  %plenty = shl i64 %pieces, 9
  %long = icmp sge i64 %trips, %plenty
  %inner = icmp slt i64 %piece, %pieces
  %rounds = and i1 %long, %inner
  %mask = select i1 %rounds, i64 -64, i64 -1
  %rounded = and i64 %offset, %mask
  %boundary = add i64 %first, %rounded
  ret i64 %boundary
}

; Loop functions over blocks of 64 bytes. They are given a target, and a source or a block.

define i64 @jj_copy_blocks(ptr %frame, ptr %words, ptr %captured, ptr %carried, i64 %lo, i64 %hi, i64 %tile, i64 %tiles) {
  %source.at = getelementptr ptr, ptr %captured, i64 1
  %target = load ptr, ptr %captured
  %source = load ptr, ptr %source.at
  %to = getelementptr [64 x i8], ptr %target, i64 %lo
  %from = getelementptr [64 x i8], ptr %source, i64 %lo
  %blocks = sub i64 %hi, %lo
  %bytes = shl i64 %blocks, 6
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false)
  ret i64 $COMPLETED
}

define i64 @jj_fill_blocks(ptr %frame, ptr %words, ptr %captured, ptr %carried, i64 %lo, i64 %hi, i64 %tile, i64 %tiles) {
start:
  %pattern.at = getelementptr ptr, ptr %captured, i64 1
  %target = load ptr, ptr %captured
  %source = load ptr, ptr %pattern.at
  %pattern = load <8 x i64>, ptr %source, align 1
  br label %head
head:
  %i = phi i64 [%lo, %start], [%next, %body]
  %more = icmp slt i64 %i, %hi
  br i1 %more, label %body, label %done
body:
  %block = getelementptr [64 x i8], ptr %target, i64 %i
  store <8 x i64> %pattern, ptr %block, align 1
  %next = add i64 %i, 1
  br label %head
done:
  ret i64 $COMPLETED
}
