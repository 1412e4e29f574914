//! The figures in the docs that `renso eval` does not give.

use std::path::{Path, PathBuf};

use renso_doc::{Document, Gold, Relation, knp};
use renso_eval::read_gold;
use renso_frames::{Classes, Draft, FrameDraft, Frames, Headword, Kind, SlotDraft, SlotType, Summary, Writer};
use renso_parse::{Analyser, Given};
use renso_resolve::{Engine, ModelSize, Resolver, Settings};

/// A class admits its members to a slot from this rate up.
const ADMITTING_RATE: f32 = 0.2;

#[derive(clap::Args)]
pub struct Arguments {
    gold: Vec<PathBuf>,
    #[arg(long)]
    frames: PathBuf,
}

fn format_percent([part, total]: [usize; 2]) -> String {
    format!("{:.1}% of {total}", 100.0 * part as f64 / total.max(1) as f64)
}

/// How many gold ノ links the frames admit, and how many other noun pairs.
pub fn measure_admission(arguments: &Arguments) -> anyhow::Result<()> {
    let (frames, analyser) = (Frames::open(&arguments.frames)?, Analyser::bundled()?);
    let mut counts = [[0; 2]; 2];
    for original in read_gold(&arguments.gold)? {
        let (gold, mut document) = (Gold::new(&original), original.clone());
        analyser.worker().parse(&mut document, Given::Syntax);
        let nouns = (0..document.base_phrases.len()).filter(|&index| document.is_nominal(index)).map(|index| {
            let mut word = String::new();
            renso_frames::append_noun_form(&document.base_phrase_view(index), &mut word);
            (index, word, Classes::of(&document.base_phrase_view(index)))
        });
        let nouns: Vec<_> = nouns.collect();
        for (anaphor, word, _) in &nouns {
            let entry = frames.get(Headword { kind: Kind::Noun, word })?;
            let (linked, accepted) = (gold.required(*anaphor, Relation::No), gold.accepted(*anaphor, Relation::No));
            for (other, word, classes) in nouns.iter().filter(|noun| noun.0 < *anaphor) {
                let referent = renso_doc::Referent::Phrase(*other);
                let by_class =
                    |slot: renso_frames::Slot| classes.iter().any(|class| slot.rate(class) >= ADMITTING_RATE);
                let admits =
                    entry.is_some_and(|entry| entry.counts(word).next().is_some() || entry.all_slots().any(by_class));
                if linked.contains(&referent) || !accepted.contains(&referent) {
                    let [admitted, all] = &mut counts[usize::from(linked.contains(&referent))];
                    (*admitted, *all) = (*admitted + usize::from(admits), *all + 1);
                }
            }
        }
    }
    println!("gold ノ links admitted: {}; other pairs: {}", format_percent(counts[1]), format_percent(counts[0]));
    Ok(())
}

/// Prints the precision of the default engine's implicit links, for each model size and minimum probability.
pub fn measure_calibration(arguments: &Arguments) -> anyhow::Result<()> {
    let (resolver, gold) = (Resolver::new(vec![Frames::open(&arguments.frames)?])?, read_gold(&arguments.gold)?);
    for model_size in ModelSize::ALL {
        let settings = Settings { model_size, ..Settings::new(Engine::Hybrid) };
        let mut judgements = Vec::new();
        for (gold, mut document) in gold.iter().zip(renso_eval::predict(&resolver, &gold, Given::Words, settings)?) {
            document.links = document.links.iter().filter(|link| document.is_implicit(link)).cloned().collect();
            judgements.extend(renso_eval::label_predictions(gold, &document));
        }
        for min_probability in [0.0, 0.5, 0.6, 0.7, 0.8, 0.9] {
            let selected = judgements.iter().filter(|(probability, _)| *probability >= min_probability);
            let counts = [selected.clone().filter(|(_, is_correct)| *is_correct).count(), selected.count()];
            println!("{}, from {min_probability}: {}", model_size.name(), format_percent(counts));
        }
    }
    Ok(())
}

/// Writes gold documents joined `count` at a time, as one long document each.
pub fn join_documents(gold: &[PathBuf], count: usize) -> anyhow::Result<()> {
    for (number, group) in read_gold(gold)?.chunks(count).enumerate() {
        let mut text = Vec::new();
        group.iter().try_for_each(|document| knp::write(document, "", &mut text))?;
        let mut joined: Document = knp::Source { first_line: 1, text: String::from_utf8(text)? }.parse()?;
        joined.sentences.iter_mut().for_each(|sentence| sentence.id = Default::default());
        knp::write(&joined, &format!("joined{number}"), &mut std::io::stdout().lock())?;
    }
    Ok(())
}

/// Fails unless every KNP file is written back byte for byte.
pub fn check_round_trip(directory: &Path) -> anyhow::Result<()> {
    let files = renso_input::files(directory)?;
    for path in &files {
        let (text, mut written) = (std::fs::read_to_string(path)?, Vec::new());
        knp::read(&text)?.iter().try_for_each(|document| knp::write(document, "", &mut written))?;
        anyhow::ensure!(written == text.as_bytes(), "{}: written back differently", path.display());
    }
    println!("{} files round-trip", files.len());
    Ok(())
}

/// Writes a frame file of about this many megabytes, with nouns named 語0, 語1 and so on, for timing look-ups.
pub fn write_synthetic_frames(megabytes: usize, output: &Path) -> anyhow::Result<()> {
    let mut words: Vec<_> = (0..megabytes * 1000).map(|number| format!("語{number}")).collect();
    words.sort_by_cached_key(|word| Headword { kind: Kind::Noun, word }.key());
    let mut writer = Writer::create(output, output.parent().unwrap_or(output))?;
    for word in &words {
        let examples = words.iter().take(50).map(|example| (example.as_str(), 1)).collect();
        let (kind, label) = (SlotType::Other, "<other>".into());
        let slots = vec![SlotDraft {
            implicit_rate: 0.0,
            relation: Relation::No,
            kind,
            label,
            total: 50,
            fill: 0.5,
            rates: Default::default(),
            examples,
        }];
        let frames = vec![FrameDraft { count: 100, definition: String::new(), slots: vec![0] }];
        writer.add(&Draft {
            headword: Headword { kind: Kind::Noun, word },
            frequency: 100,
            modified: 50,
            frames,
            slots,
        })?;
    }
    Ok(writer.finish(&Summary::default())?)
}

/// Draws the generative engine's associative score against the size of the corpus behind each frame file.
pub fn plot_corpus_size(gold: &Path, frames: &[PathBuf]) -> anyhow::Result<()> {
    let (gold, mut rows) = (read_gold(&[gold.to_owned()])?, Vec::new());
    for path in frames {
        let frames = Frames::open(path)?;
        let sentences = frames.summary().distinct_sentences;
        let metrics = renso_eval::evaluate(
            &Resolver::new(vec![frames])?,
            &gold,
            Given::Coreference,
            Settings::new(Engine::Generative),
        )?;
        eprintln!("{sentences} sentences: F1 {}", metrics.get_row("associative").f1());
        rows.push(((sentences as f64).log10(), metrics.get_row("associative")));
    }
    print!("{}", renso_eval::plot("log10 of the sentences behind the frames", "associative (%)", &rows)?);
    Ok(())
}
