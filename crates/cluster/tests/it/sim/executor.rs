//! Runs the tasks of all simulated processes on one thread, in an order that follows from the seed.
//!
//! tokio lends only its paused clock, which jumps to the next timer whenever no task can run.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use futures::task::AtomicWaker;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tracing_subscriber::EnvFilter;

/// Far more steps than any run needs at one instant of simulated time.
const MAX_STEPS_AT_ONCE: u32 = 1_000_000;

pub(super) fn chance(probability: f64) -> bool {
    fastrand::f64() < probability
}

pub(super) async fn sleep_ms(range: Range<u64>) {
    sleep(Duration::from_millis(fastrand::u64(range))).await;
}

#[derive(Default)]
struct Ready {
    tasks: Mutex<BTreeSet<u64>>,
    executor: AtomicWaker,
}

struct TaskWaker(u64, Arc<Ready>);

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.1.tasks.lock().insert(self.0);
        self.1.executor.wake();
    }
}

struct Task {
    process: Arc<Process>,
    future: BoxFuture<'static, ()>,
    waker: Waker,
}

pub(super) struct Executor {
    ready: Arc<Ready>,
    tasks: Mutex<(u64, BTreeMap<u64, Task>)>,
    started: Instant,
}

impl Executor {
    /// Runs a simulation until `main` returns.
    pub(super) fn run<T>(seed: u64, main: impl AsyncFnOnce(Arc<Self>) -> T) -> T {
        let logs = std::env::var("RUST_LOG").ok().map(|filter| {
            let filter = EnvFilter::new(filter).add_directive("tantivy=off".parse().unwrap());
            tracing_subscriber::fmt().with_env_filter(filter).without_time().with_test_writer().finish()
        });
        let _logs = logs.map(tracing::subscriber::set_default);
        fastrand::seed(seed);
        model::random::repeat_from(seed);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let _context = runtime.enter();
        let executor = Arc::new(Self { ready: Arc::default(), tasks: Mutex::default(), started: Instant::now() });
        let mut main = pin!(main(Arc::clone(&executor)));
        let waker = executor.waker(0);
        waker.wake_by_ref();
        let result = runtime.block_on(tokio::task::coop::unconstrained(std::future::poll_fn(|context| {
            executor.ready.executor.register(context.waker());
            for _ in 0..MAX_STEPS_AT_ONCE {
                match executor.pick() {
                    None => return Poll::Pending,
                    Some(0) if let Poll::Ready(result) = main.as_mut().poll(&mut Context::from_waker(&waker)) => {
                        return Poll::Ready(result);
                    }
                    Some(id) => executor.step(id),
                }
            }
            panic!("tasks keep running without time passing");
        })));
        executor.drop_tasks(|_| true);
        result
    }

    pub(super) fn process(self: &Arc<Self>) -> Arc<Process> {
        Arc::new(Process { executor: Arc::clone(self), state: Mutex::default(), slow: false.into() })
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub(super) fn now_ms(&self) -> u64 {
        1_700_000_000_000 + self.elapsed().as_millis() as u64
    }

    fn waker(&self, id: u64) -> Waker {
        Arc::new(TaskWaker(id, Arc::clone(&self.ready))).into()
    }

    fn pick(&self) -> Option<u64> {
        let mut ready = self.ready.tasks.lock();
        let id = *fastrand::choice(ready.iter())?;
        ready.take(&id)
    }

    fn step(&self, id: u64) {
        let Some(mut task) = self.tasks.lock().1.remove(&id) else { return };
        let process = Arc::clone(&task.process);
        let is_held = match &mut *process.state.lock() {
            State::Paused(woken) => {
                woken.push(task.waker.clone());
                true
            }
            State::Running | State::Dead => false,
        };
        if is_held || (process.is_alive() && task.future.poll_unpin(&mut Context::from_waker(&task.waker)).is_pending())
        {
            self.tasks.lock().1.insert(id, task);
        }
        if !process.is_alive() {
            self.drop_tasks(|task| !task.process.is_alive());
        }
    }

    fn drop_tasks(&self, is_doomed: impl Fn(&Task) -> bool) {
        // Outside the lock, since dropping a task may spawn another.
        let doomed: Vec<_> = self.tasks.lock().1.extract_if(.., |_, task| is_doomed(task)).collect();
        drop(doomed);
    }
}

#[derive(Default)]
enum State {
    #[default]
    Running,
    Paused(Vec<Waker>),
    Dead,
}

pub(super) struct Process {
    executor: Arc<Executor>,
    state: Mutex<State>,
    /// Whether its blocking work, and so its disk, takes much longer than usual.
    pub(super) slow: Mutex<bool>,
}

impl Process {
    pub(super) fn spawn(self: &Arc<Self>, future: impl Future<Output = ()> + Send + 'static) {
        if self.is_alive() {
            let mut tasks = self.executor.tasks.lock();
            tasks.0 += 1;
            let (id, waker) = (tasks.0, self.executor.waker(tasks.0));
            waker.wake_by_ref();
            tasks.1.insert(id, Task { process: Arc::clone(self), future: future.boxed(), waker });
        }
    }

    /// Runs `work` in this process. `None` if the process dies first.
    pub(super) fn run<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        self: &Arc<Self>,
        work: F,
    ) -> impl Future<Output = Option<T>> + use<T, F> {
        let (done, result) = tokio::sync::oneshot::channel();
        let process = Arc::clone(self);
        self.spawn(work.map(move |output| drop(process.is_alive().then(|| done.send(output)))));
        result.map(Result::ok)
    }

    pub(super) fn is_alive(&self) -> bool {
        !matches!(*self.state.lock(), State::Dead)
    }

    /// Ends it from within one of its own steps, whose remainder must then have no effect.
    pub(super) fn doom(&self) {
        *self.state.lock() = State::Dead;
    }

    pub(super) fn kill(&self) {
        self.doom();
        self.executor.drop_tasks(|task| !task.process.is_alive());
    }

    /// As SIGSTOP and SIGCONT do.
    pub(super) fn pause(&self, is_paused: bool) {
        let mut state = self.state.lock();
        match &mut *state {
            State::Running if is_paused => *state = State::Paused(Vec::new()),
            State::Paused(woken) if !is_paused => {
                woken.drain(..).for_each(Waker::wake);
                *state = State::Running;
            }
            _ => {}
        }
    }
}

pub(super) struct Scheduler(pub(super) Arc<Process>);

impl ostraca_cluster::Scheduler for Scheduler {
    fn spawn(&self, task: BoxFuture<'static, ()>) {
        self.0.spawn(task);
    }

    fn spawn_blocking(&self, work: Box<dyn FnOnce() + Send>) {
        let longest = if *self.0.slow.lock() { 300 } else { 4 };
        self.0.spawn(sleep_ms(0..longest).map(|()| work()));
    }

    fn now_ms(&self) -> u64 {
        self.0.executor.now_ms()
    }
}
