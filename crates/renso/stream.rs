//! Documents are processed in parallel, and their results are received in input order, in bounded memory.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use renso_parse::MAX_PASSAGE_BYTES;

use crate::{Pool, Worker};

/// The number of chunks that a document may buffer, so that threads can process several long documents at once.
const MAX_BUFFERED_CHUNKS: usize = 16;
/// A document occupies one queue slot per passage, up to this number.
const MAX_SLOTS_PER_DOCUMENT: usize = 8;
/// The maximum wait for the last document of a batch.
const BATCH_TIMEOUT: Duration = Duration::from_millis(10);

/// What a [`DocumentStream`] receives: for each document, any number of chunks and then its result.
pub enum StreamItem<T> {
    /// Output that the job sent before it returned.
    Chunk(Vec<u8>),
    /// The job's return value.
    Result(T),
}

/// Why [`DocumentStream::receive`] has no item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StreamError {
    /// The timeout expired.
    #[error("no output arrived within the timeout")]
    Timeout,
    /// The other end of the stream was dropped, and no document is pending.
    #[error("the document stream is closed")]
    Closed,
    /// The job of the next document panicked.
    #[error("a worker thread stopped")]
    WorkerStopped,
}

/// Sends part of a document's output before its job returns.
pub struct ChunkSender<T>(SyncSender<StreamItem<T>>);

impl<T> ChunkSender<T> {
    /// Blocks while the document's buffer is full.
    pub fn send(&self, bytes: Vec<u8>) -> Result<(), StreamError> {
        self.0.send(StreamItem::Chunk(bytes)).map_err(|_| StreamError::Closed)
    }
}

/// The total size of the pending documents.
#[derive(Default)]
struct Load {
    slot_count: usize,
    byte_count: usize,
    is_closed: bool,
}

struct Shared {
    pool: Pool,
    max_pending_bytes: usize,
    load: Mutex<Load>,
    load_decreased: Condvar,
}

impl Shared {
    fn lock_load(&self) -> MutexGuard<'_, Load> {
        self.load.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_at_capacity(&self, load: &Load) -> bool {
        load.slot_count >= self.pool.backlog() || load.byte_count > self.max_pending_bytes
    }
}

struct PendingDocument<T> {
    items: Receiver<StreamItem<T>>,
    prefetched_item: Option<StreamItem<T>>,
    byte_count: usize,
}

fn count_slots(byte_count: usize) -> usize {
    (byte_count / MAX_PASSAGE_BYTES + 1).min(MAX_SLOTS_PER_DOCUMENT)
}

/// The input end of a [`DocumentStream`]. Dropping it ends the stream after the pending documents.
pub struct DocumentSender<T> {
    shared: Arc<Shared>,
    documents: Sender<PendingDocument<T>>,
}

impl<T: Send + 'static> DocumentSender<T> {
    /// Queues the job of a document of `byte_count` bytes. Blocks while the stream [is full](DocumentStream::is_full).
    pub fn submit(
        &self,
        byte_count: usize,
        job: impl FnOnce(&mut Worker, &ChunkSender<T>) -> T + Send + 'static,
    ) -> Result<(), StreamError> {
        let shared = &*self.shared;
        let must_wait = |load: &mut Load| !load.is_closed && shared.is_at_capacity(load);
        let load = shared.load_decreased.wait_while(shared.lock_load(), must_wait);
        let mut load = load.unwrap_or_else(PoisonError::into_inner);
        if load.is_closed {
            return Err(StreamError::Closed);
        }
        load.slot_count += count_slots(byte_count);
        load.byte_count += byte_count;
        drop(load);
        let (sender, items) = mpsc::sync_channel(MAX_BUFFERED_CHUNKS);
        let document = PendingDocument { items, prefetched_item: None, byte_count };
        self.documents.send(document).map_err(|_| StreamError::Closed)?;
        shared.pool.execute(move |worker| {
            let chunks = ChunkSender(sender);
            _ = chunks.0.send(StreamItem::Result(job(worker, &chunks)));
        });
        Ok(())
    }
}

/// Receives the output of a [`Pool`]'s jobs in the order of their submission.
///
/// ```
/// use std::time::Duration;
/// use renso::{Document, DocumentStream, Engine, Files, Given, Pool, Settings, StreamItem};
///
/// let pool = Pool::new(&Files::default().resolver()?.into(), 2)?;
/// let (sender, mut stream) = DocumentStream::new(pool, usize::MAX);
/// std::thread::spawn(move || {
///     ["本を借りた。", "雨が降った。"].into_iter().try_for_each(|text| {
///         sender.submit(text.len(), move |worker, _| {
///             let mut document = Document::new("note", text);
///             worker.resolve(&mut document, Given::Text, Settings::new(Engine::Hybrid)).map(|()| document)
///         })
///     })
/// });
/// let mut texts = Vec::new();
/// while let Ok(StreamItem::Result(document)) = stream.receive(Duration::MAX) {
///     texts.push(document?.text);
/// }
/// assert_eq!(texts, ["本を借りた。", "雨が降った。"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct DocumentStream<T> {
    shared: Arc<Shared>,
    documents: Receiver<PendingDocument<T>>,
    /// The first pending documents.
    batch: VecDeque<PendingDocument<T>>,
}

impl<T> DocumentStream<T> {
    /// Creates both ends. The stream is full at [`Pool::backlog`] short documents, or above `max_pending_bytes` of text.
    pub fn new(pool: Pool, max_pending_bytes: usize) -> (DocumentSender<T>, Self) {
        let shared =
            Arc::new(Shared { pool, max_pending_bytes, load: Mutex::default(), load_decreased: Condvar::new() });
        let (sender, documents) = mpsc::channel();
        (
            DocumentSender { shared: shared.clone(), documents: sender },
            Self { shared, documents, batch: VecDeque::new() },
        )
    }

    /// Whether the result of every submitted document has been received.
    pub fn is_empty(&self) -> bool {
        self.batch.is_empty() && self.shared.lock_load().slot_count == 0
    }

    /// Whether [`DocumentSender::submit`] would block.
    pub fn is_full(&self) -> bool {
        self.shared.is_at_capacity(&self.shared.lock_load())
    }

    /// Returns the next item of the first pending document.
    pub fn receive(&mut self, timeout: Duration) -> Result<StreamItem<T>, StreamError> {
        let mut document = match self.batch.pop_front() {
            Some(document) => document,
            None => return self.fill_batch(timeout).and_then(|()| self.receive(timeout)),
        };
        let item = document.prefetched_item.take().map_or_else(|| document.items.recv_timeout(timeout), Ok);
        match item {
            Ok(StreamItem::Chunk(_)) | Err(RecvTimeoutError::Timeout) => self.batch.push_front(document),
            Ok(StreamItem::Result(_)) | Err(RecvTimeoutError::Disconnected) => self.release(document.byte_count),
        }
        item.map_err(|error| convert_error(error, StreamError::WorkerStopped))
    }

    /// Waiting for the last document of a batch costs one context switch per batch instead of one per document.
    fn fill_batch(&mut self, timeout: Duration) -> Result<(), StreamError> {
        let first = self.documents.recv_timeout(timeout).map_err(|error| convert_error(error, StreamError::Closed))?;
        self.batch.extend(std::iter::once(first).chain(self.documents.try_iter()).take(self.shared.pool.backlog() / 2));
        if let Some(last) = self.batch.back_mut() {
            last.prefetched_item = last.items.recv_timeout(timeout.min(BATCH_TIMEOUT)).ok();
        }
        Ok(())
    }

    fn release(&self, byte_count: usize) {
        let mut load = self.shared.lock_load();
        load.slot_count -= count_slots(byte_count);
        load.byte_count -= byte_count;
        drop(load);
        if self.batch.is_empty() || count_slots(byte_count) > 1 {
            self.shared.load_decreased.notify_all();
        }
    }
}

fn convert_error(error: RecvTimeoutError, if_disconnected: StreamError) -> StreamError {
    match error {
        RecvTimeoutError::Timeout => StreamError::Timeout,
        RecvTimeoutError::Disconnected => if_disconnected,
    }
}

impl<T> Drop for DocumentStream<T> {
    fn drop(&mut self) {
        self.shared.lock_load().is_closed = true;
        self.shared.load_decreased.notify_all();
    }
}
