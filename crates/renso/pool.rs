//! Threads that share a resolver.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Resolver, Worker};

type Job = Box<dyn FnOnce(&mut Worker) + Send>;

/// The maximum thread count that the command line and the Python package accept.
const MAX_THREAD_COUNT: usize = 1024;

/// A requested thread count is out of range.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("threads must be from 1 to {MAX_THREAD_COUNT}, got {0}")]
pub struct InvalidThreadCount(pub i64);

/// Returns `count` if it is from 1 to 1,024.
pub fn validate_thread_count(count: i64) -> Result<usize, InvalidThreadCount> {
    usize::try_from(count).ok().filter(|count| (1..=MAX_THREAD_COUNT).contains(count)).ok_or(InvalidThreadCount(count))
}

/// Runs jobs on threads that each have a [`Worker`]. Idle threads help with long texts. Dropping the pool
/// cancels the running jobs.
///
/// ```
/// use renso::{Document, Engine, Files, Given, Pool, Settings};
///
/// let pool = Pool::new(&Files::default().resolver()?.into(), 2)?;
/// let results = ["本を借りた。", "雨が降った。"].map(|text| {
///     pool.submit(move |worker| {
///         let mut document = Document::new("note", text);
///         worker.resolve(&mut document, Given::Text, Settings::new(Engine::Hybrid)).map(|()| document)
///     })
/// });
/// assert_eq!(results[1].recv()??.text, "雨が降った。");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pool {
    queue: Sender<Job>,
    shared: Arc<Shared>,
    thread_count: usize,
    submitted_count: AtomicUsize,
}

struct Shared {
    resolver: Arc<Resolver>,
    jobs: Mutex<Receiver<Job>>,
    is_cancelled: AtomicBool,
    running_job_count: AtomicUsize,
}

impl Pool {
    /// Creates a pool of at most `thread_count` threads; 0 means one per core.
    pub fn new(resolver: &Arc<Resolver>, thread_count: usize) -> std::io::Result<Self> {
        let thread_count =
            if thread_count > 0 { thread_count } else { std::thread::available_parallelism().map_or(1, usize::from) };
        let (queue, jobs) = mpsc::channel();
        let shared = Arc::new(Shared {
            resolver: resolver.clone(),
            jobs: jobs.into(),
            is_cancelled: false.into(),
            running_job_count: 0.into(),
        });
        let pool = Self { queue, shared, thread_count, submitted_count: 0.into() };
        pool.spawn_thread().map(|()| pool)
    }

    fn spawn_thread(&self) -> std::io::Result<()> {
        let (shared, thread_count) = (self.shared.clone(), self.thread_count);
        let run_jobs = move || {
            let Shared { resolver, jobs, is_cancelled, running_job_count } = &*shared;
            // The running jobs divide the idle threads among their long texts.
            let thread_budget = || thread_count / running_job_count.load(Ordering::Relaxed).max(1);
            resolver.worker().with_cancellation_flag(is_cancelled).with_thread_budget(&thread_budget).run(|worker| {
                let receive_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
                std::iter::from_fn(receive_job).take_while(|_| !is_cancelled.load(Ordering::Relaxed)).for_each(|job| {
                    running_job_count.fetch_add(1, Ordering::Relaxed);
                    job(worker);
                    running_job_count.fetch_sub(1, Ordering::Relaxed);
                });
            });
        };
        std::thread::Builder::new().spawn(run_jobs).map(drop)
    }

    /// Queues a job, and returns the receiver of its result.
    pub fn submit<T: Send + 'static>(&self, job: impl FnOnce(&mut Worker) -> T + Send + 'static) -> Receiver<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.execute(move |worker| _ = sender.send(job(worker)));
        receiver
    }

    pub(crate) fn execute(&self, job: impl FnOnce(&mut Worker) + Send + 'static) {
        // Threads start on demand, because each reserves much address space. If one fails to start, the others continue.
        if (1..self.thread_count).contains(&self.submitted_count.fetch_add(1, Ordering::Relaxed)) {
            _ = self.spawn_thread();
        }
        _ = self.queue.send(Box::new(job));
    }

    /// The number of pending jobs that keeps every thread busy.
    pub fn backlog(&self) -> usize {
        16 * self.thread_count
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.is_cancelled.store(true, Ordering::Relaxed);
    }
}
