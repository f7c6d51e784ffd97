; Jobs: one parallel loop on several threads. See parallel.py and pool.py.

declare i32 @jj.yield()
declare i32 @PyThread_acquire_lock(ptr, i32)
declare void @PyThread_release_lock(ptr)
declare ptr @realloc(ptr, i64)
@jj.pool = external global i8

; A helper thread's whole life. It spins for a while after each job, since another often follows.
define void @jj_serve(ptr %seat) {
start:
  %lock = get ptr %seat, seat.lock
  br label %rested
rested:
  %since = call i64 @jj.clock()
  br label %look
look:
  %state = load atomic i64, ptr %seat monotonic, align 8
  %called = icmp eq i64 %state, $CALLED
  br i1 %called, label %answer, label %wait
answer:
  %claim = cmpxchg ptr %seat, i64 $CALLED, i64 $WORKING acq_rel monotonic
  %claimed = extractvalue {i64, i1} %claim, 1
  br i1 %claimed, label %work, label %rested
work:
  %job = get ptr @jj.pool, pool.job
  %worker = get ptr %job, job.worker
  call void %worker(ptr %job, i64 $HELPER)
  store atomic i64 $IDLE, ptr %seat release, align 8
  br label %rested
wait:
  %waited = call i64 @jj_pause(i64 %since)
  %bored = icmp sgt i64 %waited, $SPIN
  br i1 %bored, label %lie_down, label %look
lie_down:
  %doze = cmpxchg ptr %seat, i64 $IDLE, i64 $ASLEEP acq_rel monotonic
  %dozing = extractvalue {i64, i1} %doze, 1
  br i1 %dozing, label %sleep, label %look
sleep:
  call i32 @PyThread_acquire_lock(ptr %lock, i32 1)
  br label %rested
}

; One turn of a waiting loop. Returns how long it has waited, and gives way if that is long.
define internal i64 @jj_pause(i64 %since) {
  %now = call i64 @jj.clock()
  %waited = sub i64 %now, %since
  %long = icmp sgt i64 %waited, $PATIENCE
  br i1 %long, label %give_way, label %done
give_way:
  call i32 @jj.yield()
  br label %done
done:
  ret i64 %waited
}

; Runs a job from its first uncommitted iteration. If another run has the pool, it runs alone.
define void @jj_fork(ptr %frame, ptr %job, i64 %threads, i1 %reads_objects) {
start:
  %run = get ptr %frame, frame.run
  %done = get i64 %job, job.committed
  put i64 %done, %job, job.first
  put i64 0, %job, job.claimed
  put i64 0, %job, job.failed
  put i64 0, %job, job.threads
  put ptr %frame, %job, job.parent
  put i64 0, %job, job.led
  put i64 0, %job, job.waited
  ; Stop now and then, to see whether threads pay, and to give up the GIL if reading objects kept it.
  %now = call i64 @jj.clock()
  %deadline = add i64 %now, $WAVE
  put i64 %deadline, %job, job.deadline
  br i1 %reads_objects, label %hire, label %release
release:
  call void @jj_drop_gil(ptr %run)
  br label %hire
hire:
  %lease = cmpxchg ptr @jj.pool, i64 0, i64 1 acq_rel monotonic
  %leased = extractvalue {i64, i1} %lease, 1
  br i1 %leased, label %post, label %call
post:
  put ptr %job, @jj.pool, pool.job
  %seated = get i64 @jj.pool, pool.seats
  %wanted = sub i64 %threads, 1
  %enough = icmp slt i64 %wanted, %seated
  %available = select i1 %enough, i64 %wanted, i64 %seated
  %shy_until = get i64 @jj.pool, pool.shy_until
  %shy = icmp slt i64 %now, %shy_until
  %hired = select i1 %shy, i64 0, i64 %available
  br label %call
call:
  %helpers = phi i64 [0, %hire], [%hired, %post]
  %seats = getelementptr i8, ptr @jj.pool, i64 $pool.size
  br label %call_next
call_next:
  %i = phi i64 [0, %call], [%i.next, %call_one], [%i.next, %wake]
  %i.next = add i64 %i, 1
  %uncalled = icmp slt i64 %i, %helpers
  br i1 %uncalled, label %call_one, label %lead
call_one:
  %seat = getelementptr [$seat.size x i8], ptr %seats, i64 %i
  %was = atomicrmw xchg ptr %seat, i64 $CALLED acq_rel
  %slept = icmp eq i64 %was, $ASLEEP
  br i1 %slept, label %wake, label %call_next
wake:
  %lock = get ptr %seat, seat.lock
  call void @PyThread_release_lock(ptr %lock)
  br label %call_next
lead:
  %worker = get ptr %job, job.worker
  call void %worker(ptr %job, i64 $LEADER)
  put i64 $LEADER, %frame, frame.role
  put ptr %job, %frame, frame.job
  %since = call i64 @jj.clock()
  br label %join_next
join_next:
  %j = phi i64 [0, %lead], [%j.next, %join_one], [%j, %wait]
  %j.next = add i64 %j, 1
  %unjoined = icmp slt i64 %j, %helpers
  br i1 %unjoined, label %join_one, label %joined
join_one:
  %its_seat = getelementptr [$seat.size x i8], ptr %seats, i64 %j
  %dismissal = cmpxchg ptr %its_seat, i64 $CALLED, i64 $IDLE acq_rel acquire
  %state = extractvalue {i64, i1} %dismissal, 0
  %working = icmp eq i64 %state, $WORKING
  br i1 %working, label %wait, label %join_next
wait:
  call i64 @jj_pause(i64 %since)
  call i1 @jj_poll(ptr %frame)
  br label %join_next
joined:
  put i64 $SERIAL, %frame, frame.role
  %used = get i64 %job, job.threads
  %before = get i64 %run, run.threads
  %record = icmp sgt i64 %used, %before
  %most = select i1 %record, i64 %used, i64 %before
  put i64 %most, %run, run.threads
  br i1 %leased, label %vacate, label %resume
vacate:
  %helped = icmp sgt i64 %helpers, 0
  br i1 %helped, label %review, label %unlease
review:
  call void @jj_review(ptr %job, i64 %now, i64 %since)
  br label %unlease
unlease:
  store atomic i64 0, ptr @jj.pool release, align 8
  br label %resume
resume:
  %may = get i64 %run, run.may_release
  %needs_gil = icmp eq i64 %may, 0
  br i1 %needs_gil, label %retake, label %finished
retake:
  call void @jj_take_gil(ptr %run)
  br label %finished
finished:
  ret void
}

; Chunks commit in order, so on a busy machine a helper that loses its core holds up all the rest.
; If twice running the leader would have been faster alone, jobs go without helpers for a while.
define internal void @jj_review(ptr %job, i64 %began, i64 %led_until) {
  %now = call i64 @jj.clock()
  %waited = get i64 %job, job.waited
  %led = get i64 %job, job.led
  %first = get i64 %job, job.first
  %committed = get i64 %job, job.committed
  %took = sub i64 %now, %began
  %leading = sub i64 %led_until, %began
  %busy = sub i64 %leading, %waited
  %done = sub i64 %committed, %first
  %busy.f = sitofp i64 %busy to double
  %done.f = sitofp i64 %done to double
  %led.f = sitofp i64 %led to double
  %took.f = sitofp i64 %took to double
  %pace = fdiv double %busy.f, %led.f
  %alone = fmul double %pace, %done.f
  %lost = fsub double %took.f, %alone
  %notable = fcmp ogt double %lost, $PATIENCE.0
  ; A wave that overran had a few long chunks, which say nothing of each other.
  %brief = icmp slt i64 %took, $LONG_WAVE
  %hindered = and i1 %notable, %brief
  %before = get i1 @jj.pool, pool.hindered
  put i1 %hindered, @jj.pool, pool.hindered
  %again = and i1 %hindered, %before
  br i1 %again, label %withdraw, label %fine
withdraw:
  %lost.i = fptosi double %lost to i64
  %pause = mul i64 %lost.i, $SHYNESS
  %until = add i64 %now, %pause
  put i64 %until, @jj.pool, pool.shy_until
  br label %fine
fine:
  ret void
}

; Returns the first iteration of the next chunk, or the job's end if this thread should take none.
define i64 @jj_claim(ptr %frame, ptr %job) {
  %end = get i64 %job, job.end
  %stopping = call i1 @jj_poll(ptr %frame)
  %now = call i64 @jj.clock()
  %deadline = get i64 %job, job.deadline
  %late = icmp sgt i64 %now, %deadline
  %quit = or i1 %stopping, %late
  br i1 %quit, label %none, label %claim
claim:
  %chunk = get i64 %job, job.chunk
  %first = get i64 %job, job.first
  %claimed.at = getelementptr i8, ptr %job, i64 $job.claimed
  %offset = atomicrmw add ptr %claimed.at, i64 %chunk monotonic
  %trips = sub i64 %end, %first
  %left = icmp ult i64 %offset, %trips
  %start = add i64 %first, %offset
  %result = select i1 %left, i64 %start, i64 %end
  ret i64 %result
none:
  ret i64 %end
}

; Waits until all before `start` is committed. False means that it never will be.
define i1 @jj_await_turn(ptr %frame, ptr %job, i64 %start) {
begin:
  %committed.at = getelementptr i8, ptr %job, i64 $job.committed
  %failed.at = getelementptr i8, ptr %job, i64 $job.failed
  %since = call i64 @jj.clock()
  br label %look
look:
  %committed = load atomic i64, ptr %committed.at acquire, align 8
  %ours = icmp eq i64 %committed, %start
  br i1 %ours, label %yes, label %wait
wait:
  call i64 @jj_pause(i64 %since)
  call i1 @jj_poll(ptr %frame)
  %failed = load atomic i64, ptr %failed.at monotonic, align 8
  %doomed = icmp ne i64 %failed, 0
  br i1 %doomed, label %no, label %look
yes:
  %role = get i64 %frame, frame.role
  %leads = icmp eq i64 %role, $LEADER
  br i1 %leads, label %account, label %go
account:
  %now = call i64 @jj.clock()
  %this = sub i64 %now, %since
  %before = get i64 %job, job.waited
  %waited = add i64 %before, %this
  put i64 %waited, %job, job.waited
  %chunk = get i64 %job, job.chunk
  %earlier = get i64 %job, job.led
  %led = add i64 %earlier, %chunk
  put i64 %led, %job, job.led
  br label %go
go:
  ret i1 true
no:
  ret i1 false
}

; Notes a store, to be made when its chunk is committed. False if there is no memory for that.
define i1 @jj_defer(ptr %frame, ptr %address, i64 %bits, i64 %size) {
start:
  %log = get ptr %frame, frame.log
  %used = get i64 %frame, frame.logged
  %room = get i64 %frame, frame.log_room
  %full = icmp eq i64 %used, %room
  br i1 %full, label %grow, label %note
grow:
  %doubled = shl i64 %room, 1
  %more = add i64 %doubled, 64
  %bytes = mul i64 %more, $deferred.size
  %grown = call ptr @realloc(ptr %log, i64 %bytes)
  %refused = icmp eq ptr %grown, null
  br i1 %refused, label %no, label %move
move:
  put ptr %grown, %frame, frame.log
  put i64 %more, %frame, frame.log_room
  br label %note
note:
  %entries = phi ptr [%log, %start], [%grown, %move]
  %entry = getelementptr [$deferred.size x i8], ptr %entries, i64 %used
  put ptr %address, %entry, deferred.address
  put i64 %bits, %entry, deferred.bits
  put i64 %size, %entry, deferred.bytes
  %next = add i64 %used, 1
  put i64 %next, %frame, frame.logged
  ret i1 true
no:
  ret i1 false
}

; Makes a chunk's deferred stores, hands its warnings to the run, and passes the turn on.
define void @jj_commit(ptr %frame, ptr %job, i64 %stop) {
start:
  %log = get ptr %frame, frame.log
  %logged = get i64 %frame, frame.logged
  %parent = get ptr %job, job.parent
  %ours = call ptr @jj_flags(ptr %frame)
  %theirs = call ptr @jj_flags(ptr %parent)
  %flags = get i64 %frame, frame.flags
  br label %stores
stores:
  %i = phi i64 [0, %start], [%i.next, %store]
  %unstored = icmp slt i64 %i, %logged
  br i1 %unstored, label %store, label %warnings
store:
  %entry = getelementptr [$deferred.size x i8], ptr %log, i64 %i
  %address = get ptr %entry, deferred.address
  %bytes = get i64 %entry, deferred.bytes
  %bits = getelementptr i8, ptr %entry, i64 $deferred.bits
  call void @llvm.memcpy.p0.p0.i64(ptr %address, ptr %bits, i64 %bytes, i1 false)
  %i.next = add i64 %i, 1
  br label %stores
warnings:
  %j = phi i64 [0, %stores], [%j.next, %warning]
  %unmerged = icmp slt i64 %j, %flags
  br i1 %unmerged, label %warning, label %done
warning:
  %our.at = getelementptr i8, ptr %ours, i64 %j
  %their.at = getelementptr i8, ptr %theirs, i64 %j
  %our = load i8, ptr %our.at
  %their = load i8, ptr %their.at
  %both = or i8 %our, %their
  store i8 %both, ptr %their.at
  %j.next = add i64 %j, 1
  br label %warnings
done:
  put i64 0, %frame, frame.logged
  put i64 1, %parent, frame.progress
  %seen = get i64 %frame, frame.contributed
  %new = xor i64 %seen, 1
  %threads = get i64 %job, job.threads
  %counted = add i64 %threads, %new
  put i64 %counted, %job, job.threads
  put i64 1, %frame, frame.contributed
  %committed.at = getelementptr i8, ptr %job, i64 $job.committed
  store atomic i64 %stop, ptr %committed.at release, align 8
  ret void
}
