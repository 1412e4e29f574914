//! Resolves the passages of a text independently, so that threads can share one document.
//!
//! A passage needs the analyser's output for the previous one, but not its final links: it decodes the end of that
//! passage again to restore the entities' salience. Results therefore do not depend on the number of threads.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{Scope, ScopedJoinHandle};

use renso_doc::{Document, Passage, PassageOffsets};
use renso_parse::{Given, SplitPassage};

use crate::{Error, Settings, Worker};

/// The sentences within this many base phrases of a passage's start are decoded again, which costs about 2%.
const WARM_UP_LENGTH: usize = 512;
/// Each helper thread has a copy of the text. Beyond two helpers, the copies take at most this many bytes.
const MAX_COPIED_BYTES: usize = 256 << 20;

/// The input of one passage.
struct Task {
    bytes: Range<usize>,
    sentences: SplitPassage,
    /// Receives the analyser's output for the previous passage. It is disconnected for the first.
    context: Receiver<Document>,
    successor: Sender<Document>,
}

/// Splits a text into tasks.
struct TaskReader {
    /// The byte offset of the next passage, and the channel of its context.
    next: Option<(usize, Receiver<Document>)>,
}

impl TaskReader {
    fn read_task(&mut self, document: &Document) -> Option<Task> {
        let ((start, context), mut sentences) = (self.next.take()?, SplitPassage::default());
        let (end, (successor, next_context)) = (sentences.read(document, start), mpsc::channel());
        self.next = (end < document.text.len()).then_some((end, next_context));
        Some(Task { bytes: start..end, sentences, context, successor })
    }
}

struct DecodedPassage {
    bytes: Range<usize>,
    /// The analysis of the previous passage and of this one, without the text.
    analysis: Document,
    first_sentence: usize,
}

/// The state of a helper thread, which later passages reuse.
struct Helper<'a> {
    worker: Worker<'a>,
    document: Document,
}

/// Runs tasks on as many threads as the worker's budget allows, and returns their results in order.
struct Scheduler<'scope, 'a> {
    tasks: TaskReader,
    running: VecDeque<ScopedJoinHandle<'scope, (Helper<'a>, Result<DecodedPassage, Error>)>>,
    idle_helpers: Vec<Helper<'a>>,
    settings: Settings,
}

impl<'scope, 'a: 'scope> Scheduler<'scope, 'a> {
    fn decode_next(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        worker: &mut Worker<'a>,
        document: &mut Document,
    ) -> Result<Option<DecodedPassage>, Error> {
        self.spawn_tasks(scope, worker, document)?;
        let Some(thread) = self.running.pop_front() else {
            let task = self.tasks.read_task(document);
            return task.map(|task| worker.decode_passage(document, task, self.settings)).transpose();
        };
        let (helper, result) = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let passage = result?;
        self.idle_helpers.push(helper);
        // The helpers continue while the caller writes this passage.
        self.spawn_tasks(scope, worker, document).map(|()| Some(passage))
    }

    fn spawn_tasks(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        worker: &Worker<'a>,
        document: &Document,
    ) -> Result<(), Error> {
        let thread_count = worker.get_thread_count().min((MAX_COPIED_BYTES / document.text.len()).max(2));
        while thread_count > 1
            && self.running.len() < thread_count
            && let Some(task) = self.tasks.read_task(document)
        {
            let mut helper = self.idle_helpers.pop().unwrap_or_else(|| {
                let mut copy = Document::new("", document.text.as_str());
                copy.metadata = document.metadata.clone();
                Helper { worker: worker.create_helper(), document: copy }
            });
            let settings = self.settings;
            let run_task = move || {
                let result = helper.worker.run(|worker| worker.decode_passage(&mut helper.document, task, settings));
                (helper, result)
            };
            self.running.push_back(std::thread::Builder::new().spawn_scoped(scope, run_task).map_err(Error::Thread)?);
        }
        Ok(())
    }
}

impl Worker<'_> {
    /// Implements [`resolve_passages`](Self::resolve_passages) for raw text of more than one passage.
    pub(crate) fn resolve_long_text<E: From<Error>>(
        &mut self,
        document: &mut Document,
        settings: Settings,
        mut on_passage: impl FnMut(&Passage) -> Result<(), E>,
    ) -> Result<(), E> {
        std::thread::scope(|scope| {
            let tasks = TaskReader { next: Some((0, mpsc::channel().1)) };
            let mut scheduler = Scheduler { tasks, running: VecDeque::new(), idle_helpers: Vec::new(), settings };
            let (mut offsets, mut context_links) = (PassageOffsets::default(), Vec::new());
            while let Some(DecodedPassage { bytes, analysis, first_sentence }) =
                scheduler.decode_next(scope, self, document)?
            {
                document.replace_analysis(analysis);
                // The final links of the context replace those of the warm-up.
                let start = document.ranges_from_sentence(first_sentence).base_phrases.start;
                document.links.splice(..document.links.partition_point(|link| link.anaphor < start), context_links);
                document.demonstratives.retain(|demonstrative| demonstrative.anaphor >= start);
                context_links =
                    Passage { document, first_sentence, bytes: bytes.clone(), offsets }.copy_internal_links();
                document.filter_by_probability(settings.min_probability);
                let passage = Passage { document, first_sentence, bytes, offsets };
                on_passage(&passage)?;
                offsets = passage.next_offsets();
                // Only the last passage's analysis is returned, and the next is decoded without it.
                if !passage.is_last() {
                    document.take_analysis();
                }
            }
            Ok(())
        })
    }

    /// `document` supplies the text and the metadata, and has no analysis afterwards.
    fn decode_passage(
        &mut self,
        document: &mut Document,
        task: Task,
        settings: Settings,
    ) -> Result<DecodedPassage, Error> {
        let Task { bytes, mut sentences, context, successor } = task;
        let mut parsed = Document::default();
        self.analyser.parse_split_passage(&mut sentences, &mut parsed);
        drop(sentences);
        // The previous task started earlier, so the wait is short.
        document.replace_analysis(context.recv().unwrap_or_default());
        let (first_sentence, context_length) = (document.sentences.len(), document.base_phrases.len());
        Passage::from(&parsed).append_to(document);
        self.analyser.resolve_coreference(document, first_sentence);
        parsed.links = Passage { first_sentence, ..Passage::from(&*document) }.copy_internal_links();
        _ = successor.send(parsed);

        let first_decoded = document
            .sentences
            .partition_point(|sentence| sentence.base_phrases.start + WARM_UP_LENGTH < context_length);
        let start = document.ranges_from_sentence(first_decoded).base_phrases.start;
        let coreference = document.links.split_off(document.links.partition_point(|link| link.anaphor < start));
        if settings.explain {
            document.salience.resize(first_decoded, Vec::new());
        }
        self.session.clear_cache();
        self.link_sentences(first_decoded, document, Given::Text, &coreference, settings)?;
        Ok(DecodedPassage { bytes, analysis: document.take_analysis(), first_sentence })
    }
}
