; Jobs whose chunks are committed in order. See parallel.py.

declare ptr @realloc(ptr, i64)

; Runs a job from its first uncommitted iteration.
define void @jj_fork(ptr %frame, ptr %job, i1 %reads_objects) {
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
  put i64 0, %job, job.done
  ; Stop now and then, to see whether threads pay, and to give up the GIL if reading objects kept it.
  %now = call i64 @jj.clock()
  %deadline = add i64 %now, $WAVE
  put i64 %deadline, %job, job.deadline
  br i1 %reads_objects, label %hire, label %release
release:
  call void @jj_drop_gil(ptr %run)
  br label %hire
hire:
  %helpers = call i64 @jj_hire(ptr %run, i64 $MOST_THREADS, i64 %now, i1 false, i1 false)
  put i64 %helpers, %job, job.helpers
  call void @jj_lead(ptr %job, i64 %now)
  call void @jj_resume(ptr %run, ptr %job)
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
  call i64 @jj_pause(i64 %since, i64 $PATIENCE)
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
  br label %stores
stores:
  %i = phi i64 [0, %start], [%i.next, %store]
  %unstored = icmp slt i64 %i, %logged
  br i1 %unstored, label %store, label %done
store:
  %entry = getelementptr [$deferred.size x i8], ptr %log, i64 %i
  %address = get ptr %entry, deferred.address
  %bytes = get i64 %entry, deferred.bytes
  %bits = getelementptr i8, ptr %entry, i64 $deferred.bits
  call void @llvm.memcpy.p0.p0.i64(ptr %address, ptr %bits, i64 %bytes, i1 false)
  %i.next = add i64 %i, 1
  br label %stores
done:
  call void @jj_merge_flags(ptr %frame, ptr %parent)
  put i64 0, %frame, frame.logged
  put i64 1, %parent, frame.progress
  %seen = get i64 %frame, frame.contributed
  %new = xor i64 %seen, 1
  %threads = get i64 %job, job.threads
  %counted = add i64 %threads, %new
  put i64 %counted, %job, job.threads
  put i64 1, %frame, frame.contributed
  %first = get i64 %job, job.first
  %finished = sub i64 %stop, %first
  put i64 %finished, %job, job.done
  %committed.at = getelementptr i8, ptr %job, i64 $job.committed
  store atomic i64 %stop, ptr %committed.at release, align 8
  ret void
}
