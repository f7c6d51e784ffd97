; A run: the GIL, polling, calls into Python, and the way out.
;
; engine.py expands two shorthands, over the offsets and constants that layout.py defines: a dollar
; sign names one, and `get` and `put` load and store a field.

declare ptr @PyEval_SaveThread()
declare void @PyEval_RestoreThread(ptr)
declare i32 @PyErr_CheckSignals()
declare ptr @PyErr_Occurred()
declare i32 @PyErr_GivenExceptionMatches(ptr, ptr)
declare void @PyErr_Fetch(ptr, ptr, ptr)
declare void @PyErr_SetObject(ptr, ptr)
declare void @PyErr_NormalizeException(ptr, ptr, ptr)
declare i32 @PyException_SetTraceback(ptr, ptr)
declare void @Py_IncRef(ptr)
declare void @Py_DecRef(ptr)
declare i32 @PyList_Append(ptr, ptr)
declare ptr @PyTuple_GetItem(ptr, i64)
declare i64 @PyLong_AsLongLong(ptr)
declare ptr @PyLong_FromLongLong(i64)
declare ptr @PyLong_FromUnsignedLongLong(i64)
declare ptr @PyFloat_FromDouble(double)
declare ptr @PyBool_FromLong(i32)
declare ptr @PyBytes_FromStringAndSize(ptr, i64)
declare ptr @PyObject_Vectorcall(ptr, ptr, i64, ptr)
declare i64 @jj.clock()
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
@jj.None = external global i8
@jj.True = external global i8

; Zeroes a frame of `size` bytes, and lays out its tables behind its fields.
define void @jj_open_frame(ptr %frame, i64 %size, ptr %run, i64 %role, i64 %objects, i64 %handles, i64 %flags) {
  call void @llvm.memset.p0.i64(ptr %frame, i8 0, i64 %size, i1 false)
  put ptr %run, %frame, frame.run
  put i64 %role, %frame, frame.role
  put i64 %objects, %frame, frame.objects
  put i64 %handles, %frame, frame.handles
  put i64 %flags, %frame, frame.flags
  put i64 $BUDGET, %frame, frame.budget
  ret void
}

define void @jj_open_run(ptr %run, ptr %arguments, i64 %may_release) {
  call void @llvm.memset.p0.i64(ptr %run, i8 0, i64 $run.size, i1 false)
  %table = call ptr @PyTuple_GetItem(ptr %arguments, i64 0)
  %sources = call ptr @PyTuple_GetItem(ptr %arguments, i64 1)
  %functions = getelementptr i8, ptr %table, i64 $tuple.items
  put ptr %functions, %run, run.functions
  put ptr %sources, %run, run.sources
  put i64 %may_release, %run, run.may_release
  %now = call i64 @jj.clock()
  put i64 %now, %run, run.started
  put i64 %now, %run, run.ticked
  ret void
}

define void @jj_take_gil(ptr %run) {
  %thread = get ptr %run, run.thread
  %held = icmp eq ptr %thread, null
  br i1 %held, label %done, label %take
take:
  call void @PyEval_RestoreThread(ptr %thread)
  put ptr null, %run, run.thread
  br label %done
done:
  ret void
}

define void @jj_drop_gil(ptr %run) {
  %thread = get ptr %run, run.thread
  %held = icmp eq ptr %thread, null
  br i1 %held, label %drop, label %done
drop:
  %saved = call ptr @PyEval_SaveThread()
  put ptr %saved, %run, run.thread
  br label %done
done:
  ret void
}

; Moves Python's pending exception into the run.
define void @jj_keep_error(ptr %run) {
  %class = alloca ptr
  %value = alloca ptr
  %trace = alloca ptr
  call void @PyErr_Fetch(ptr %class, ptr %value, ptr %trace)
  call void @PyErr_NormalizeException(ptr %class, ptr %value, ptr %trace)
  %c = load ptr, ptr %class
  %error = load ptr, ptr %value
  %t = load ptr, ptr %trace
  %untraced = icmp eq ptr %t, null
  %traceback = select i1 %untraced, ptr @jj.None, ptr %t
  call i32 @PyException_SetTraceback(ptr %error, ptr %traceback)
  call void @Py_DecRef(ptr %c)
  call void @Py_DecRef(ptr %t)
  %earlier = get ptr %run, run.error
  call void @Py_DecRef(ptr %earlier)
  put ptr %error, %run, run.error
  ret void
}

; After an operation on objects has declined: forgets an error of the classes that Python will
; raise again, and keeps any other.
define void @jj_settle_error(ptr %frame, ptr %redone) cold {
  %pending = call ptr @PyErr_Occurred()
  %none = icmp eq ptr %pending, null
  br i1 %none, label %done, label %judge
judge:
  %matches = call i32 @PyErr_GivenExceptionMatches(ptr %pending, ptr %redone)
  %is_redone = icmp ne i32 %matches, 0
  br i1 %is_redone, label %forget, label %keep
forget:
  call void @PyErr_Clear()
  br label %done
keep:
  %run = get ptr %frame, frame.run
  call void @jj_keep_error(ptr %run)
  br label %done
done:
  ret void
}

; Asks Python whether an assumption has changed, which also lets signals and other threads in.
define i1 @jj_changed(ptr %frame) {
  %run = get ptr %frame, frame.run
  %answer = call ptr @jj_call(ptr %frame, i64 $table.changed, ptr null, i64 0, ptr null)
  %failed = icmp eq ptr %answer, null
  %yes = icmp eq ptr %answer, @jj.True
  call void @Py_DecRef(ptr %answer)
  %changed = or i1 %failed, %yes
  ret i1 %changed
}

; Called when a loop's budget is spent. True means: exit, and it stays true.
define i1 @jj_poll(ptr %frame) cold {
  %run = get ptr %frame, frame.run
  %role = get i64 %frame, frame.role
  %stop.at = getelementptr i8, ptr %run, i64 $run.stop
  %stop = load atomic i64, ptr %stop.at monotonic, align 8
  %stopped = icmp ne i64 %stop, 0
  br i1 %stopped, label %yes, label %by_role
by_role:
  %serial = icmp eq i64 %role, $SERIAL
  br i1 %serial, label %let_go, label %in_job
in_job:
  %job = get ptr %frame, frame.job
  %failed.at = getelementptr i8, ptr %job, i64 $job.failed
  %failed = load atomic i64, ptr %failed.at monotonic, align 8
  %doomed = icmp ne i64 %failed, 0
  br i1 %doomed, label %yes, label %leader
leader:
  %leads = icmp eq i64 %role, $LEADER
  br i1 %leads, label %time, label %no
let_go:
  %may = get i64 %run, run.may_release
  %may_release = icmp ne i64 %may, 0
  br i1 %may_release, label %release, label %time
release:
  call void @jj_drop_gil(ptr %run)
  br label %time
time:
  %now = call i64 @jj.clock()
  %ticked = get i64 %run, run.ticked
  %since = sub i64 %now, %ticked
  %due = icmp sgt i64 %since, $TICK
  br i1 %due, label %tick, label %no
tick:
  %thread = get ptr %run, run.thread
  %released = icmp ne ptr %thread, null
  %may_switch = or i1 %released, %serial
  br i1 %may_switch, label %ask, label %signals
ask:
  call void @jj_take_gil(ptr %run)
  %changed = call i1 @jj_changed(ptr %frame)
  %after = call i64 @jj.clock()
  put i64 %after, %run, run.ticked
  br i1 %released, label %release_again, label %asked
release_again:
  call void @jj_drop_gil(ptr %run)
  br label %asked
asked:
  br i1 %changed, label %halt, label %no
signals:
  ; Helpers are reading objects under our GIL, so no other thread may have it.
  %status = call i32 @PyErr_CheckSignals()
  %raised = icmp slt i32 %status, 0
  br i1 %raised, label %keep, label %no
keep:
  call void @jj_keep_error(ptr %run)
  br label %halt
halt:
  store atomic i64 1, ptr %stop.at monotonic, align 8
  br label %yes
yes:
  ret i1 true
no:
  ret i1 false
}

; Returns a new reference to the value at `words`, of the kind that a letter names.
define ptr @jj_box(i8 %kind, ptr %words) {
  %word = load i64, ptr %words
  switch i8 %kind, label %object [
    i8 105, label %signed    ; i
    i8 117, label %unsigned  ; u
    i8 102, label %float     ; f
    i8 98, label %bool       ; b
    i8 97, label %array      ; a
  ]
signed:
  %i = call ptr @PyLong_FromLongLong(i64 %word)
  ret ptr %i
unsigned:
  %u = call ptr @PyLong_FromUnsignedLongLong(i64 %word)
  ret ptr %u
float:
  %double = bitcast i64 %word to double
  %f = call ptr @PyFloat_FromDouble(double %double)
  ret ptr %f
bool:
  %flag = trunc i64 %word to i32
  %b = call ptr @PyBool_FromLong(i32 %flag)
  ret ptr %b
array:
  %a = call ptr @jj_box_array(ptr %words)
  ret ptr %a
object:
  %pointer = inttoptr i64 %word to ptr
  %absent = icmp eq i64 %word, 0
  %o = select i1 %absent, ptr @jj.None, ptr %pointer
  call void @Py_IncRef(ptr %o)
  ret ptr %o
}

; Calls a function of the run's table with the sources and `count` boxed values.
; If it fails, the run keeps the error and the result is null.
define ptr @jj_call(ptr %frame, i64 %number, ptr %kinds, i64 %count, ptr %words) {
start:
  %run = get ptr %frame, frame.run
  %total = add i64 %count, 1
  %arguments = alloca ptr, i64 %total
  %sources = get ptr %run, run.sources
  store ptr %sources, ptr %arguments
  %boxes = getelementptr ptr, ptr %arguments, i64 1
  br label %box
box:
  %boxed = phi i64 [0, %start], [%next, %boxed_one]
  %at = phi ptr [%words, %start], [%after, %boxed_one]
  %all = icmp eq i64 %boxed, %count
  br i1 %all, label %call, label %box_one
box_one:
  %kind.at = getelementptr i8, ptr %kinds, i64 %boxed
  %kind = load i8, ptr %kind.at
  %object = call ptr @jj_box(i8 %kind, ptr %at)
  %no_memory = icmp eq ptr %object, null
  br i1 %no_memory, label %called, label %boxed_one
boxed_one:
  %slot = getelementptr ptr, ptr %boxes, i64 %boxed
  store ptr %object, ptr %slot
  %next = add i64 %boxed, 1
  %after = call ptr @jj_skip(i8 %kind, ptr %at)
  br label %box
call:
  %functions = get ptr %run, run.functions
  %function.at = getelementptr ptr, ptr %functions, i64 %number
  %function = load ptr, ptr %function.at
  %returned = call ptr @PyObject_Vectorcall(ptr %function, ptr %arguments, i64 %total, ptr null)
  br label %called
called:
  %result = phi ptr [null, %box_one], [%returned, %call]
  %failed = icmp eq ptr %result, null
  br i1 %failed, label %keep, label %done
keep:
  call void @jj_keep_error(ptr %run)
  br label %done
done:
  call void @jj_release_objects(ptr %boxes, i64 %boxed)
  ret ptr %result
}

; Appends the values of an exit from a routine to the run's sources, and then its point.
define void @jj_unwind(ptr %frame, i64 %point, ptr %kinds, i64 %count, ptr %words) cold {
start:
  %run = get ptr %frame, frame.run
  call void @jj_take_gil(ptr %run)
  %first = getelementptr i8, ptr %words, i64 $exit.size
  br label %head
head:
  %i = phi i64 [$EXIT_FIELDS, %start], [%next, %value]
  %at = phi ptr [%first, %start], [%after, %value]
  %more = icmp slt i64 %i, %count
  br i1 %more, label %value, label %done
value:
  %kind.at = getelementptr i8, ptr %kinds, i64 %i
  %kind = load i8, ptr %kind.at
  %object = call ptr @jj_box(i8 %kind, ptr %at)
  call void @jj_note(ptr %run, ptr %object)
  %next = add i64 %i, 1
  %after = call ptr @jj_skip(i8 %kind, ptr %at)
  br label %head
done:
  %number = call ptr @PyLong_FromLongLong(i64 %point)
  call void @jj_note(ptr %run, ptr %number)
  ret void
}

; Takes a new reference, or null if there was no memory for the object.
define internal void @jj_note(ptr %run, ptr %object) {
  %sources = get ptr %run, run.sources
  %absent = icmp eq ptr %object, null
  br i1 %absent, label %keep, label %append
append:
  %status = call i32 @PyList_Append(ptr %sources, ptr %object)
  call void @Py_DecRef(ptr %object)
  %failed = icmp ne i32 %status, 0
  br i1 %failed, label %keep, label %done
keep:
  call void @jj_keep_error(ptr %run)
  call i32 @PyList_Append(ptr %sources, ptr @jj.None)
  br label %done
done:
  ret void
}

define internal ptr @jj_skip(i8 %kind, ptr %words) {
  %is_array = icmp eq i8 %kind, 97
  br i1 %is_array, label %array, label %word
array:
  %rank = get i64 %words, view.rank
  %extents = shl i64 %rank, 4
  %size = add i64 %extents, $view.size
  %after_array = getelementptr i8, ptr %words, i64 %size
  ret ptr %after_array
word:
  %after = getelementptr i64, ptr %words, i64 1
  ret ptr %after
}

define internal void @jj_release_objects(ptr %slots, i64 %count) {
start:
  br label %head
head:
  %i = phi i64 [0, %start], [%next, %body]
  %more = icmp slt i64 %i, %count
  br i1 %more, label %body, label %done
body:
  %slot = getelementptr ptr, ptr %slots, i64 %i
  %object = load ptr, ptr %slot
  call void @Py_DecRef(ptr %object)
  %next = add i64 %i, 1
  br label %head
done:
  ret void
}

; In a job no object changes or dies, so threads only borrow.
define void @jj_retain_object(ptr %frame, ptr %object) {
  %role = get i64 %frame, frame.role
  %serial = icmp eq i64 %role, $SERIAL
  br i1 %serial, label %retain, label %done
retain:
  call void @Py_IncRef(ptr %object)
  br label %done
done:
  ret void
}

define void @jj_release_object(ptr %frame, ptr %slot) {
  %object = load ptr, ptr %slot
  store ptr null, ptr %slot
  %role = get i64 %frame, frame.role
  %serial = icmp eq i64 %role, $SERIAL
  br i1 %serial, label %release, label %done
release:
  call void @Py_DecRef(ptr %object)
  br label %done
done:
  ret void
}

; Releases whatever a frame's slots still hold.
define void @jj_close_frame(ptr %frame) {
start:
  %objects = get i64 %frame, frame.objects
  %handles = get i64 %frame, frame.handles
  %count = add i64 %objects, %handles
  %slots = getelementptr i8, ptr %frame, i64 $frame.size
  br label %head
head:
  %i = phi i64 [0, %start], [%next, %object], [%next, %handle]
  %slot = getelementptr ptr, ptr %slots, i64 %i
  %next = add i64 %i, 1
  %more = icmp slt i64 %i, %count
  br i1 %more, label %body, label %done
body:
  %is_object = icmp slt i64 %i, %objects
  br i1 %is_object, label %object, label %handle
object:
  call void @jj_release_object(ptr %frame, ptr %slot)
  br label %head
handle:
  call void @jj_release_array(ptr %frame, ptr %slot)
  br label %head
done:
  call void @jj_keep_spares(ptr %frame, i64 -1)
  ret void
}

define ptr @jj_flags(ptr %frame) {
  %objects = get i64 %frame, frame.objects
  %handles = get i64 %frame, frame.handles
  %count = add i64 %objects, %handles
  %slots = getelementptr i8, ptr %frame, i64 $frame.size
  %flags = getelementptr ptr, ptr %slots, i64 %count
  ret ptr %flags
}

; Returns the length of some bytes without their trailing zeros.
define internal i64 @jj_trim(ptr %bytes, i64 %count) {
start:
  br label %head
head:
  %length = phi i64 [%count, %start], [%shorter, %look]
  %empty = icmp eq i64 %length, 0
  br i1 %empty, label %done, label %look
look:
  %shorter = sub i64 %length, 1
  %last.at = getelementptr i8, ptr %bytes, i64 %shorter
  %last = load i8, ptr %last.at
  %zero = icmp eq i8 %last, 0
  br i1 %zero, label %head, label %done
done:
  ret i64 %length
}

; Ends a run through the table's `finish`. The exit's values are in `words`, after a gap for the
; run's own. A signal may strike inside `finish`; then it is called again, with that error.
define ptr @jj_leave(ptr %frame, i64 %point, ptr %kinds, i64 %count, ptr %words) {
start:
  %run = get ptr %frame, frame.run
  %now = call i64 @jj.clock()
  call void @jj_take_gil(ptr %run)
  call void @jj_keep_spares(ptr %frame, i64 -1)
  %started = get i64 %run, run.started
  %elapsed = sub i64 %now, %started
  %cause = get i64 %frame, frame.cause
  %progress = get i64 %frame, frame.progress
  %threads = get i64 %run, run.threads
  %flags.at = call ptr @jj_flags(ptr %frame)
  %flags.count = get i64 %frame, frame.flags
  %flags.set = call i64 @jj_trim(ptr %flags.at, i64 %flags.count)
  %flags = call ptr @PyBytes_FromStringAndSize(ptr %flags.at, i64 %flags.set)
  put i64 %point, %words, exit.point
  put i64 %cause, %words, exit.cause
  put i64 %progress, %words, exit.progress
  put i64 %elapsed, %words, exit.elapsed
  put i64 %threads, %words, exit.threads
  put ptr %flags, %words, exit.flags
  br label %attempt
attempt:
  %tries = phi i64 [1, %start], [%next, %failed]
  %error = get ptr %run, run.error
  put ptr %error, %words, exit.error
  %payload = call ptr @jj_call(ptr %frame, i64 $table.finish, ptr %kinds, i64 %count, ptr %words)
  %lost = icmp eq ptr %payload, null
  br i1 %lost, label %failed, label %done
failed:
  %next = add i64 %tries, 1
  %again = icmp slt i64 %tries, 3
  br i1 %again, label %attempt, label %done
done:
  call void @Py_DecRef(ptr %flags)
  call void @jj_close_frame(ptr %frame)
  %last = get ptr %run, run.error
  br i1 %lost, label %raise, label %return
raise:
  %class = get ptr %last, object.class
  call void @PyErr_SetObject(ptr %class, ptr %last)
  br label %return
return:
  call void @Py_DecRef(ptr %last)
  ret ptr %payload
}
