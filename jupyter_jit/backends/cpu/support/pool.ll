; The pool: how helper threads wait, are called to a job, and are left out. See pool.py.

declare i32 @jj.yield()
declare i32 @PyThread_acquire_lock(ptr, i32)
declare void @PyThread_release_lock(ptr)
declare i64 @llvm.smin.i64(i64, i64)
declare double @llvm.minnum.f64(double, double)
declare i64 @llvm.smax.i64(i64, i64)
@jj.pool = external global i8

; The leader of a job has seat 0.
define internal ptr @jj_seat(i64 %number) {
  %seats = getelementptr i8, ptr @jj.pool, i64 $pool.size
  %seat = getelementptr [$seat.size x i8], ptr %seats, i64 %number
  ret ptr %seat
}

; A helper thread's whole life. It spins for a while after each job, since another often follows.
define void @jj_serve(i64 %number) {
start:
  %seat = call ptr @jj_seat(i64 %number)
  %lock = get ptr %seat, seat.lock
  %role = add i64 %number, $LEADER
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
  %job = get ptr %seat, seat.job
  %worker = get ptr %job, job.worker
  call void %worker(ptr %job, i64 %role)
  store atomic i64 $IDLE, ptr %seat release, align 8
  br label %rested
wait:
  %waited = call i64 @jj_pause(i64 %since, i64 $COURTESY)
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

; One turn of a waiting loop. Returns how long it has waited, and gives way if that is too long.
define internal i64 @jj_pause(i64 %since, i64 %limit) {
  %now = call i64 @jj.clock()
  %waited = sub i64 %now, %since
  %long = icmp sgt i64 %waited, %limit
  br i1 %long, label %give_way, label %done
give_way:
  call i32 @jj.yield()
  br label %done
done:
  ret i64 %waited
}

; Returns how many helpers a job gets, and leases the pool unless that is none. If another run has
; it, there are none. A `brief` job is not worth waking them for, unless it is one of a series.
; A `vast` one gets them even if they have been a hindrance.
define internal i64 @jj_hire(ptr %run, i64 %most, i64 %now, i1 %brief, i1 %vast) {
start:
  %table = get ptr %run, run.functions
  %threads.at = getelementptr ptr, ptr %table, i64 $table.threads
  %threads.boxed = load ptr, ptr %threads.at
  %threads = call i64 @PyLong_AsLongLong(ptr %threads.boxed)
  %allowed = sub i64 %threads, 1
  %seated = get i64 @jj.pool, pool.helpers
  %wanted = call i64 @llvm.smin.i64(i64 %most, i64 %allowed)
  %helpers = call i64 @llvm.smin.i64(i64 %wanted, i64 %seated)
  %some = icmp sgt i64 %helpers, 0
  br i1 %some, label %lease, label %none
lease:
  %claim = cmpxchg ptr @jj.pool, i64 0, i64 1 acq_rel monotonic
  %leased = extractvalue {i64, i1} %claim, 1
  br i1 %leased, label %consider, label %none
consider:
  %shy_until = get i64 @jj.pool, pool.shy_until
  %early = icmp slt i64 %now, %shy_until
  %shy = select i1 %vast, i1 false, i1 %early
  %latest = get i64 @jj.pool, pool.latest
  put i64 %now, @jj.pool, pool.latest
  %gap = sub i64 %now, %latest
  %dormant = icmp sgt i64 %gap, $SPIN
  %needless = and i1 %brief, %dormant
  %alone = or i1 %shy, %needless
  br i1 %alone, label %unlease, label %hired
hired:
  ret i64 %helpers
unlease:
  store atomic i64 0, ptr @jj.pool release, align 8
  br label %none
none:
  ret i64 0
}

; Runs a job's worker on this thread and on the helpers that it has hired, and waits for them.
; The job's `led`, `waited` and `done` then say how well that went.
define internal void @jj_lead(ptr %job, i64 %began) {
start:
  %helpers = get i64 %job, job.helpers
  %frame = get ptr %job, job.parent
  %worker = get ptr %job, job.worker
  %alone = icmp eq i64 %helpers, 0
  br i1 %alone, label %solo, label %call_next
solo:
  call void %worker(ptr %job, i64 $LEADER)
  ret void
call_next:
  %i = phi i64 [1, %start], [%i.next, %call_one], [%i.next, %wake]
  %i.next = add i64 %i, 1
  %uncalled = icmp sle i64 %i, %helpers
  br i1 %uncalled, label %call_one, label %lead
call_one:
  %seat = call ptr @jj_seat(i64 %i)
  put ptr %job, %seat, seat.job
  %was = atomicrmw xchg ptr %seat, i64 $CALLED acq_rel
  %slept = icmp eq i64 %was, $ASLEEP
  br i1 %slept, label %wake, label %call_next
wake:
  %lock = get ptr %seat, seat.lock
  call void @PyThread_release_lock(ptr %lock)
  br label %call_next
lead:
  %led_from = call i64 @jj.clock()
  call void %worker(ptr %job, i64 $LEADER)
  %led_until = call i64 @jj.clock()
  put i64 $LEADER, %frame, frame.role
  put ptr %job, %frame, frame.job
  br label %join_next
join_next:
  %j = phi i64 [1, %lead], [%j.next, %join_one], [%j.next, %dismiss], [%j, %wait]
  %j.next = add i64 %j, 1
  %unjoined = icmp sle i64 %j, %helpers
  br i1 %unjoined, label %join_one, label %joined
join_one:
  %its_seat = call ptr @jj_seat(i64 %j)
  %state = load atomic i64, ptr %its_seat acquire, align 8
  switch i64 %state, label %join_next [i64 $CALLED, label %dismiss
                                       i64 $WORKING, label %wait]
dismiss:
  %dismissal = cmpxchg ptr %its_seat, i64 $CALLED, i64 $IDLE acq_rel acquire
  %dismissed = extractvalue {i64, i1} %dismissal, 1
  br i1 %dismissed, label %join_next, label %wait
wait:
  call i64 @jj_pause(i64 %led_until, i64 $PATIENCE)
  call i1 @jj_poll(ptr %frame)
  br label %join_next
joined:
  put i64 $SERIAL, %frame, frame.role
  %leading = sub i64 %led_until, %led_from
  call void @jj_review(ptr %job, i64 %began, i64 %leading)
  store atomic i64 0, ptr @jj.pool release, align 8
  ret void
}

; On a busy machine a helper that loses its core holds up the rest, and one that waits for a core
; crowds the leader's. The pool has as credit the time that helpers have lately saved. When they
; have lost more, jobs go without them for a while, which doubles if it soon happens again.
define internal void @jj_review(ptr %job, i64 %began, i64 %leading) {
  %now = call i64 @jj.clock()
  put i64 %now, @jj.pool, pool.latest
  %waited = get i64 %job, job.waited
  %led = get i64 %job, job.led
  %done = get i64 %job, job.done
  %took = sub i64 %now, %began
  %busy = sub i64 %leading, %waited
  ; A job that overran may have had a few long chunks, which say nothing of each other.
  %brief = icmp slt i64 %took, $LONG_WAVE
  %some = icmp sgt i64 %done, 0
  %telling = and i1 %brief, %some
  br i1 %telling, label %account, label %fine
account:
  %busy.f = sitofp i64 %busy to double
  %done.f = sitofp i64 %done to double
  %led.f = sitofp i64 %led to double
  %pace = fdiv double %busy.f, %led.f
  %alone.f = fmul double %pace, %done.f
  %took.f = sitofp i64 %took to double
  %seeming = fsub double %alone.f, %took.f
  ; A leader that lost its core seems to have a slow pace, and so to have gained a lot.
  %cycles = get double %job, job.cycles
  %plausible = fdiv double %cycles, $CYCLES_PER_GAIN.0
  %gained.f = call double @llvm.minnum.f64(double %seeming, double %plausible)
  %gained = fptosi double %gained.f to i64
  %crowding = sdiv i64 %took, -$CROWDING
  %began_some = icmp sgt i64 %led, 0
  %left_some = icmp slt i64 %led, %done
  %together = and i1 %began_some, %left_some
  %saved = select i1 %together, i64 %gained, i64 %crowding
  %before = get i64 @jj.pool, pool.credit
  %sum = add i64 %before, %saved
  %credit = call i64 @llvm.smin.i64(i64 %sum, i64 $CREDIT)
  put i64 %credit, @jj.pool, pool.credit
  %earlier = get i64 @jj.pool, pool.shyness
  %hindered = icmp slt i64 %credit, -$PATIENCE
  br i1 %hindered, label %withdraw, label %fine
withdraw:
  %returned = get i64 @jj.pool, pool.shy_until
  %since = sub i64 %now, %returned
  %relapse = icmp slt i64 %since, $SHYNESS
  %twice = shl i64 %earlier, 1
  %doubled = select i1 %relapse, i64 %twice, i64 0
  %grown = sub i64 %doubled, %credit
  %pause = call i64 @llvm.smin.i64(i64 %grown, i64 $SHYNESS)
  %until = add i64 %now, %pause
  put i64 %pause, @jj.pool, pool.shyness
  put i64 %until, @jj.pool, pool.shy_until
  put i64 0, @jj.pool, pool.credit
  br label %fine
fine:
  ret void
}

; Ends a job, for which the GIL may have been dropped.
define internal void @jj_resume(ptr %run, ptr %job) {
  %used = get i64 %job, job.threads
  %before = get i64 %run, run.threads
  %most = call i64 @llvm.smax.i64(i64 %used, i64 %before)
  put i64 %most, %run, run.threads
  %may = get i64 %run, run.may_release
  %needs_gil = icmp eq i64 %may, 0
  br i1 %needs_gil, label %retake, label %finished
retake:
  call void @jj_take_gil(ptr %run)
  br label %finished
finished:
  ret void
}

; Adds a thread's warning flags to those of the frame that started the job.
define internal void @jj_merge_flags(ptr %frame, ptr %parent) {
start:
  %ours = call ptr @jj_flags(ptr %frame)
  %theirs = call ptr @jj_flags(ptr %parent)
  %flags = get i64 %frame, frame.flags
  br label %head
head:
  %i = phi i64 [0, %start], [%next, %look], [%next, %merge]
  %next = add i64 %i, 8
  %more = icmp slt i64 %i, %flags
  br i1 %more, label %look, label %done
look:
  %our.at = getelementptr i8, ptr %ours, i64 %i
  %our = load i64, ptr %our.at
  %clear = icmp eq i64 %our, 0
  br i1 %clear, label %head, label %merge
merge:
  %their.at = getelementptr i8, ptr %theirs, i64 %i
  atomicrmw or ptr %their.at, i64 %our monotonic
  br label %head
done:
  ret void
}
