//! One thread's use of a resolver: parsing, then decoding, a passage at a time.

use std::sync::atomic::AtomicBool;

use renso_doc::{Document, Gold, Link, MAX_DOCUMENT_BYTES, Passage};
use renso_parse::{Given, MAX_PASSAGE_BYTES};

use crate::case_frames::{FrameCache, FrameLookup};
use crate::context::DocumentContext;
use crate::decoder::{Decoder, DecoderOutput, SlotObserver};
use crate::demonstrative::{self, LexicalResources, Typing};
use crate::encoder::Session;
use crate::engine::{self, EngineInputs};
use crate::mention::collect_mentions;
use crate::topic::TitledDocument;
use crate::{Error, Resolver, Settings, Weights};

impl Resolver {
    /// Creates the scratch space for one thread.
    pub fn worker(&self) -> Worker<'_> {
        Worker {
            resolver: self,
            analyser: self.analyser.worker(),
            session: Session::default(),
            frame_cache: FrameCache::new(&self.frames),
            cancellation_flag: None,
            thread_budget: &|| 1,
        }
    }

    /// Loads now what these settings would load on first use.
    pub fn prepare(&self, settings: Settings) -> Result<(), Error> {
        self.worker().resolve(&mut Document::new("", "この本だ。"), Given::Text, settings)
    }
}

/// A resolver with scratch space. Nothing that it keeps affects the next document.
pub struct Worker<'a> {
    pub(crate) resolver: &'a Resolver,
    pub(crate) analyser: renso_parse::Worker<'a>,
    pub(crate) session: Session,
    frame_cache: FrameCache<'a>,
    cancellation_flag: Option<&'a AtomicBool>,
    thread_budget: &'a (dyn Fn() -> usize + Sync),
}

/// The arguments of one run of the decoder.
pub(crate) struct DecodeRequest<'a> {
    pub document: &'a Document,
    /// The links of earlier sentences are final, and are only replayed.
    pub first_sentence: usize,
    pub given: Given,
    /// The parser's or the given coreference, and any given arguments, sorted by anaphor.
    pub input_links: &'a [Link],
    pub settings: Settings,
    /// Replaces the resolver's weights, during training.
    pub weights: Option<&'a Weights>,
    /// By base phrase, whether its word is hidden from the encoder. Empty outside training.
    pub masked: &'a [bool],
}

impl<'a> DecodeRequest<'a> {
    pub fn new(document: &'a Document, given: Given, input_links: &'a [Link], settings: Settings) -> Self {
        Self { document, first_sentence: 0, given, input_links, settings, weights: None, masked: &[] }
    }
}

impl<'a> Worker<'a> {
    /// Once `flag` is set, the current document ends with [`Error::Stopped`].
    pub fn with_cancellation_flag(self, flag: &'a AtomicBool) -> Self {
        Self { cancellation_flag: Some(flag), ..self }
    }

    /// Resolves the passages of a long text on as many threads as `thread_budget` returns, which is called before each
    /// passage. The default is one. The result does not depend on it.
    pub fn with_thread_budget(self, thread_budget: &'a (dyn Fn() -> usize + Sync)) -> Self {
        Self { thread_budget, ..self }
    }

    pub(crate) fn get_thread_count(&self) -> usize {
        (self.thread_budget)()
    }

    /// Creates a worker for another thread, which is cancelled with this one.
    pub(crate) fn create_helper(&self) -> Self {
        Self { cancellation_flag: self.cancellation_flag, ..self.resolver.worker() }
    }

    /// Runs a job on the encoder's own thread, which saves two context switches for each document.
    pub fn run<T: Send>(&mut self, job: impl FnOnce(&mut Self) -> T + Send) -> T {
        match self.session.get_pool() {
            Ok(pool) => pool.install(|| job(self)),
            // Only the hybrid engine needs the thread, and it will report the failure.
            Err(_) => job(self),
        }
    }

    /// Analyses a document from what is given of it, and finds its links.
    pub fn resolve(&mut self, document: &mut Document, given: Given, settings: Settings) -> Result<(), Error> {
        let mut joined = None;
        self.resolve_passages(document, given, settings, |passage| {
            if !(passage.is_first() && passage.is_last()) {
                passage.append_to(joined.get_or_insert_default());
            }
            Ok::<_, Error>(())
        })?;
        joined.into_iter().for_each(|joined| document.replace_analysis(joined));
        Ok(())
    }

    /// As [`resolve`](Self::resolve), in bounded memory: `on_passage` receives each passage in turn, and `document`
    /// keeps only the analysis of the last two. A text of up to 256 KiB, or one that comes analysed, is one passage.
    pub fn resolve_passages<E: From<Error>>(
        &mut self,
        document: &mut Document,
        given: Given,
        settings: Settings,
        mut on_passage: impl FnMut(&Passage) -> Result<(), E>,
    ) -> Result<(), E> {
        if document.text.len() > MAX_DOCUMENT_BYTES {
            return Err(Error::TooLong.into());
        }
        if given == Given::Text {
            document.take_analysis();
            if document.text.len() > MAX_PASSAGE_BYTES {
                return self.resolve_long_text(document, settings, on_passage);
            }
        }
        let coreference = self.parse(document, given);
        self.link(document, given, &coreference, settings)?;
        on_passage(&(&*document).into())
    }

    /// The part of [`resolve`](Self::resolve) that no setting affects. Returns the analyser's coreference links, or
    /// the given ones.
    pub fn parse(&mut self, document: &mut Document, given: Given) -> Vec<Link> {
        self.session.clear_cache();
        self.analyser.parse(document, given);
        if given < Given::Coreference {
            self.analyser.resolve_coreference(document, 0);
            return std::mem::take(&mut document.links);
        }
        let links = Gold::new(document).links().collect();
        document.annotations.clear();
        links
    }

    /// Parses only the passage that starts at byte `start` of the text. Returns the offset of its end.
    pub fn parse_passage(&mut self, document: &mut Document, start: usize) -> usize {
        document.replace_analysis(Document::default());
        self.analyser.parse_passage(document, start)
    }

    /// The rest of [`resolve`](Self::resolve): replaces the links of a parsed document, as one passage.
    ///
    /// `input_links` are the result of [`parse`](Self::parse), and any given arguments, sorted by anaphor.
    pub fn link(
        &mut self,
        document: &mut Document,
        given: Given,
        input_links: &[Link],
        settings: Settings,
    ) -> Result<(), Error> {
        document.clear_links();
        self.link_sentences(0, document, given, input_links, settings)?;
        document.filter_by_probability(settings.min_probability);
        Ok(())
    }

    pub(crate) fn link_sentences(
        &mut self,
        first_sentence: usize,
        document: &mut Document,
        given: Given,
        input_links: &[Link],
        settings: Settings,
    ) -> Result<(), Error> {
        if let Some(mut titled) = TitledDocument::new(document, &mut self.analyser) {
            let (first, input_links) = (first_sentence + titled.title_sentence_count, titled.import_links(input_links));
            self.decode_and_classify(first, &mut titled.document, given, &input_links, settings)?;
            titled.export_results(document, first_sentence);
        } else {
            self.decode_and_classify(first_sentence, document, given, input_links, settings)?;
        }
        if given < Given::Coreference {
            document.resolve_persons(first_sentence);
            document.link_writer_to_pronoun(first_sentence);
        }
        Ok(())
    }

    fn decode_and_classify(
        &mut self,
        first_sentence: usize,
        document: &mut Document,
        given: Given,
        input_links: &[Link],
        settings: Settings,
    ) -> Result<(), Error> {
        let request = DecodeRequest { first_sentence, ..DecodeRequest::new(document, given, input_links, settings) };
        let DecoderOutput { mut links, posteriors, mentions, salience } = self.decode(request, None)?;
        links.retain(|link| link.referent.phrase().is_none_or(|index| document.can_be_antecedent(index)));
        document.links.append(&mut links);
        document.salience.truncate(first_sentence);
        document.salience.extend(salience);
        let resources = LexicalResources { lexicon: self.resolver.lexicon, bunrui: None };
        // A type classifier could contradict the given coreference.
        let typing = if given == Given::Coreference { Typing::Links } else { settings.typing };
        demonstrative::classify(document, &mentions, &posteriors, resources, typing)
    }

    pub(crate) fn decode(
        &mut self,
        request: DecodeRequest,
        observer: Option<&mut dyn SlotObserver>,
    ) -> Result<DecoderOutput, Error> {
        let DecodeRequest { document, first_sentence, given, input_links, settings, weights, masked } = request;
        let (settings, mentions) = (settings.validate()?, collect_mentions(document));
        let frame_lookup =
            FrameLookup::new(&mut self.frame_cache, document, &mentions, settings.ablation.get_enabled_classes())?;
        let weights = weights.unwrap_or(&self.resolver.weights);
        let adaptation = &weights.adaptation;
        let context =
            DocumentContext { document, mentions: &mentions, frame_lookup, input_links, given, settings, adaptation };
        let inputs = EngineInputs {
            weights,
            lexicon: self.resolver.lexicon,
            session: &mut self.session,
            masked,
            is_observed: observer.as_ref().is_some_and(|observer| observer.needs_traces()),
        };
        let engine = engine::create_engine(&context, inputs);
        let output = Decoder::new(&context, engine, observer).decode(first_sentence, self.cancellation_flag)?;
        Ok(DecoderOutput { mentions, ..output })
    }
}
