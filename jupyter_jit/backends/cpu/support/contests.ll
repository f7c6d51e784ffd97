; Whether a region's brief sweeps get helpers. Nothing in a sweep itself tells: its data may be in
; another core's cache because of the code before it, or it may leave it there for the code after.
;
; So now and then there is a *contest*: some laps with helpers, and some without. A lap ends at the
; loop where it began, and its pace is the work of its sweeps over all the time that has passed. The
; best lap wins, for twice as long each time that it wins again. Runs that race here only mistime it.

declare double @llvm.maxnum.f64(double, double)

define internal i1 @jj_favours_helpers(ptr %contest, ptr %function, double %cycles) {
start:
  %sweeps = get i64 %contest, contest.sweeps
  %anchor = get ptr %contest, contest.anchor
  %round = icmp eq ptr %function, %anchor
  %needed = select i1 %round, i64 $LAP_SWEEPS, i64 $MOST_LAP_SWEEPS
  %enough = icmp sge i64 %sweeps, %needed
  %first = icmp eq ptr %anchor, null
  %due = or i1 %enough, %first
  br i1 %due, label %time, label %count
time:
  %now = call i64 @jj.clock()
  %since = get i64 %contest, contest.since
  %elapsed = sub i64 %now, %since
  %over = icmp sge i64 %elapsed, $LAP
  br i1 %over, label %finish, label %count
finish:
  call void @jj_finish_lap(ptr %contest, i64 %elapsed)
  put i64 %now, %contest, contest.since
  put ptr %function, %contest, contest.anchor
  put i64 0, %contest, contest.sweeps
  put double 0.0, %contest, contest.work
  br label %count
count:
  %earlier = get i64 %contest, contest.sweeps
  %counted = add i64 %earlier, 1
  put i64 %counted, %contest, contest.sweeps
  %work = get double %contest, contest.work
  %more = fadd double %work, %cycles
  put double %more, %contest, contest.work
  %lap = get i64 %contest, contest.lap
  %won = get i1 %contest, contest.helpers_won
  %helped = icmp slt i64 %lap, $HELPED_LAPS
  %decided = icmp sge i64 %lap, $CONTESTED_LAPS
  %answer = select i1 %decided, i1 %won, i1 %helped
  ret i1 %answer
}

define internal void @jj_finish_lap(ptr %contest, i64 %elapsed) {
start:
  %lap = get i64 %contest, contest.lap
  %next = add i64 %lap, 1
  put i64 %next, %contest, contest.lap
  %laps = get i64 %contest, contest.laps
  %contested = icmp slt i64 %lap, $CONTESTED_LAPS
  br i1 %contested, label %record, label %reign
record:
  %work = get double %contest, contest.work
  %time = sitofp i64 %elapsed to double
  %pace = fdiv double %work, %time
  %helped = icmp slt i64 %lap, $HELPED_LAPS
  %side = select i1 %helped, i64 $contest.helped, i64 $contest.alone
  %best.at = getelementptr i8, ptr %contest, i64 %side
  %before = load double, ptr %best.at
  %best = call double @llvm.maxnum.f64(double %before, double %pace)
  store double %best, ptr %best.at
  %last = icmp eq i64 %next, $CONTESTED_LAPS
  br i1 %last, label %judge, label %done
judge:
  %with = get double %contest, contest.helped
  %without = get double %contest, contest.alone
  %wins = fcmp ogt double %with, %without
  %won = get i1 %contest, contest.helpers_won
  %again = icmp eq i1 %wins, %won
  %doubled = shl i64 %laps, 1
  %longer = call i64 @llvm.smin.i64(i64 %doubled, i64 $MOST_LAPS)
  %earned = select i1 %again, i64 %longer, i64 0
  %term = call i64 @llvm.smax.i64(i64 %earned, i64 $FEWEST_LAPS)
  put i64 %term, %contest, contest.laps
  put i1 %wins, %contest, contest.helpers_won
  put double 0.0, %contest, contest.helped
  put double 0.0, %contest, contest.alone
  br label %done
reign:
  %ended = icmp sge i64 %next, %laps
  %onward = select i1 %ended, i64 0, i64 %next
  put i64 %onward, %contest, contest.lap
  br label %done
done:
  ret void
}
